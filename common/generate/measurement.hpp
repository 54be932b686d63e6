// Parses the memory sizes that the site's nodes reported, and assigns each to an instance type.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/input_stream.hpp"
#include "generate/catalog_sources.hpp"

namespace snugjob::provision {

struct Topology {
  std::int64_t sockets = 1;
  std::int64_t cores_per_socket = 1;
  std::int64_t threads_per_core = 1;

  [[nodiscard]] Cpus get_cpu_count() const { return {sockets * cores_per_socket * threads_per_core}; }
};

struct Measurement {
  // In order of decreasing reliability. `scontrol show node` prints the configured RealMemory, not the measured size.
  enum class Kind {
    reported,    // measured by the node
    registered,  // configured, and a node has registered with at least this size
    unverified,  // configured on a CLOUD node, which may register with less
  };

  MiB memory;
  Kind kind = Kind::reported;
  std::optional<Topology> topology;
  std::vector<std::string> labels;  // may contain the type name: instance type, features, host name
  std::string location;             // "FILE:LINE"
};

// `input` may mix the output of `slurmd -C` and `scontrol show node`, /proc/meminfo and slurmctld.log.
std::vector<Measurement> read_measurements(InputStream& input);

// Keyed by type name. Each of `sources` is "TYPE=FILE", or "FILE" if its host names or features contain the type names
// or only one type is `selected`.
using Measurements = std::map<std::string, std::vector<Measurement>>;
Measurements assign_measurements(const std::vector<std::string>& sources, const std::vector<NodeType>& catalog,
                                 const std::vector<NodeType>& selected, const WarningCallback& report_warning);

}  // namespace snugjob::provision
