// A request with one partition's defaults and limits applied.
#pragma once

#include <optional>

#include "core/job/catalog.hpp"
#include "core/job/request.hpp"

namespace snugjob {

struct EffectiveRequest {
  const Request& request;
  const Partition& partition;
  const NodeConstraint* choice = nullptr;  // the element of request.matching_or_constraints being evaluated

  std::int64_t min_nodes = 1;
  std::int64_t max_nodes = unbounded;
  std::int64_t requested_max_nodes = unbounded;  // before the partition's limit
  std::int64_t task_count = 1;
  std::int64_t min_tasks_per_node = 1;
  std::int64_t min_gres_tasks_per_node = 1;  // also counts overcommitted tasks
  Cpus cpus_per_task{1};
  Cpus min_cpus_per_node{1};  // MaxCPUsPerNode applies only to the CPUs that the tasks need
  std::optional<std::int64_t> tasks_per_core;
  std::optional<Cpus> cpus_per_gpu;
  std::optional<MemoryRequest> memory;
  bool exclusive = false;
  bool requires_whole_tasks = true;  // a node's CPUs count only in multiples of cpus_per_task
};

// The requested memory, else the partition's default.
std::optional<MemoryRequest> get_effective_memory(const Request& request, const Partition& partition);

// The requested CPUs per GPU, else the partition's default if that applies.
std::optional<Cpus> get_effective_cpus_per_gpu(const Request& request, const Partition& partition);

// The partition's MinNodes and MaxNodes narrow the node range, unless `overrides` disables them.
EffectiveRequest apply_partition_defaults(const Request& request, const Partition& partition, LimitOverrides overrides);

// The memory that Slurm compares with the partition's `max_memory`. An unset or zero amount means a whole node's.
MemoryRequest get_memory_for_limit_check(const EffectiveRequest& effective);

// The minimum count of the `requested` GRES that each of the job's nodes must have.
std::int64_t get_min_gres_per_node(const EffectiveRequest& effective, const GresRequest& requested);

}  // namespace snugjob
