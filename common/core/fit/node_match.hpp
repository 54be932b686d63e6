// Matches a request against one idle node of a type.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/fit/effective_request.hpp"

namespace snugjob {

// One reason that a node type cannot host the job. `available` and `required` are zero for kinds without an amount.
struct NodeMismatch {
  enum class Kind {
    cpus,
    memory,
    whole_node,
    scratch,
    gres,
    gpu_traits,
    constraint,
    preemptible,
    sockets,
    cores,
    threads
  };

  Kind kind;
  std::int64_t available = 0;
  std::int64_t required = 0;
  const Gres* gres = nullptr;
  const NodeConstraint* constraint = nullptr;
};

// Whether `type` can be one of the job's nodes; and if not, all of its mismatches.
bool is_suitable(const NodeType& type, const EffectiveRequest& effective);
std::vector<NodeMismatch> find_node_mismatches(const NodeType& type, const EffectiveRequest& effective);

// A lower bound: no type with less memory is suitable.
MiB get_min_node_memory(const EffectiveRequest& effective);

// Shards and MPS are shares of a GPU.
inline bool is_shared_gres(std::string_view name) { return name == "shard" || name == "mps"; }

// Counts shards and MPS only as far as one job can be allocated them.
std::int64_t count_installed_gres(const NodeType& type, const Gres& requested);

// The maximum that one suitable node can allocate to the job.
std::int64_t count_allocatable_task_cpus(const NodeType& type, const EffectiveRequest& effective);
std::int64_t count_allocatable_gres(const NodeType& type, const EffectiveRequest& effective, const Gres& requested);

}  // namespace snugjob
