// Derives the node types of a cluster on premises from the output of `slurmd -C` on its hosts.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/job/node_type.hpp"

namespace snugjob::provision {

// The NodeType attribute with the "FILE:LINE" at which `slurmd -C` reported the type's memory.
inline constexpr const char* slurmd_location_attribute = "slurmd_location";

// Such a type lists its host names in `nodes`.
inline bool is_on_premises(const NodeType& type) { return type.attributes.contains(slurmd_location_attribute); }

// Returns `line` from "NodeName=" on, if that follows at most the "HOST:" of pdsh or clush, or the "TASK:" of
// `srun --label`. Otherwise returns an empty view.
std::string_view find_node_definition(std::string_view line);

class SlurmdHardware {
 public:
  // Returns false if `text` has no node definition. A host that is listed again keeps its lowest memory.
  bool add_output(const std::string& file, std::string_view text);

  // Hosts share a type if they have the same topology and GRES, and at most 1% more memory than the smallest of them.
  // The type has that host's memory, and the name of its first host.
  [[nodiscard]] std::vector<NodeType> make_types() const;

 private:
  std::map<std::string, NodeType> hardware_by_host_;
};

}  // namespace snugjob::provision
