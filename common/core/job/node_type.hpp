// A node type: the configured resources that jobs may use, not those currently free.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"

namespace snugjob {

// Gres::type of a node's resource whose type is unknown. Matches any requested type.
inline constexpr std::string_view unknown_gres_type = "*";

// A countable resource of a node, such as {"gpu", "t4", 2}.
struct Gres {
  std::string name;
  std::string type;
  std::int64_t count = 0;
  // For a node's shards or MPS: the most that one job can be allocated. Unset if unknown.
  std::optional<std::int64_t> max_count_per_job;

  bool operator==(const Gres&) const = default;
};

// The properties of a node's GPUs, or a job's requirements on them. An empty member is unknown or not required.
struct GpuTraits {
  std::string stack;                 // "cuda" or "rocm"
  std::optional<MiB> memory;         // per GPU
  std::string driver;                // a dotted version; a minimum in a request
  std::vector<std::string> targets;  // "8.6", "gfx1100"; a request's single CUDA target is a minimum

  bool operator==(const GpuTraits&) const = default;
};

struct NodeType {
  std::string name;
  std::optional<std::int64_t> count;  // unset: unlimited
  Cpus cpus;                          // excluding cores reserved for the system; slots in LSF
  MiB memory;                         // excluding memory reserved for the system; `unbounded` if unknown
  MiB system_reserved_memory;         // non-zero only if the scheduler does not count memory; then included in `memory`
  std::optional<MiB> scratch;
  std::optional<std::int64_t> sockets;
  std::optional<std::int64_t> cores_per_socket;
  std::optional<std::int64_t> threads_per_core;
  std::int64_t cpus_per_core = 1;  // 1 on an SMT node where cores, not threads, count as CPUs
  std::vector<std::string> features;
  std::vector<Gres> gres;
  bool gres_known = true;  // false: the source does not list the type's GRES
  GpuTraits gpu;
  bool preemptible = false;
  std::optional<double> price;
  std::string provider_type;                      // the cloud provider's name, if `name` is an alias
  std::optional<MiB> advertised_memory;           // set if `memory` was derated from it
  std::map<std::string, std::string> attributes;  // scheduler-specific, such as LSF's model and maxswp
  std::vector<std::string> nodes;                 // host names, if known
};

inline std::int64_t get_gpu_count(const NodeType& type) {
  std::int64_t count = 0;
  for (const Gres& gres : type.gres) count += gres.name == "gpu" ? gres.count : 0;
  return count;
}

}  // namespace snugjob
