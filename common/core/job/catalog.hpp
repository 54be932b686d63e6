// The configured cluster: its node types, and the partitions or queues that contain them.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/job/node_type.hpp"
#include "core/job/request.hpp"

namespace snugjob {

struct SitePolicy;  // core/fit/site_policy.hpp

// Limits that a job may exceed, for example through its QOS or reservation.
struct LimitOverrides {
  bool time = false;
  bool max_nodes = false;
  bool min_nodes = false;
  bool whole_tasks = false;  // see Request::pools_cpus
  // Slurm 24.11 may allocate more nodes than tasks, or fewer tasks per node than requested.
  bool task_count = false;

  bool operator==(const LimitOverrides&) const = default;
};

struct Partition {
  std::string name;
  // Indices into Catalog::types, by descending memory; all nodes of each type are members.
  std::vector<std::size_t> type_indices;
  bool is_default = false;
  bool up = true;               // current state; ignored by the fit check, reported by `audit`
  bool restricted = false;      // not accessible to all users, so never suggested
  bool may_gain_nodes = false;  // nodes of unknown shape may join
  bool exclusive = false;       // every job is allocated whole nodes
  bool whole_cores = false;     // a job is allocated, and charged memory for, every thread of a core
  bool counts_memory = true;    // false: memory is not a scheduled resource, so lowering it frees nothing
  std::optional<Seconds> max_time;
  std::optional<std::int64_t> min_nodes;
  std::optional<std::int64_t> max_nodes;
  std::optional<Cpus> max_cpus_per_node;
  std::optional<Cpus> default_cpus_per_gpu;
  std::optional<MiB> default_memory_per_gpu;
  std::optional<MemoryRequest> default_memory;
  std::optional<MemoryRequest> max_memory;  // if per CPU, Slurm satisfies a larger request by adding CPUs
  // Slurm checks a whole-node job against `max_memory` using the size of the partition's first node.
  MiB first_node_memory;
  Cpus first_node_cpus;
  Cpus max_type_cpus{unbounded};       // CPU count of the largest type
  std::int64_t min_cpus_per_core = 1;  // over all types
  std::int64_t max_cpus_per_core = unbounded;
  // The job may be rewritten or run elsewhere, so not even the partition's limits are definitive.
  bool may_redirect_jobs = false;
  std::optional<MiB> min_memory;  // LSF's RESRSV_LIMIT: a smaller MemoryRequest::amount is rejected
};

struct Catalog {
  Catalog() = default;
  // If `node_partitions` is empty, every job may use every type, whichever partition it requests.
  explicit Catalog(std::vector<NodeType> node_types, std::vector<Partition> node_partitions = {});

  // Returns the partitions where `request` may run, or nullopt if they are unknown: it names a partition that is not in
  // the catalog, or names none and there is no default.
  [[nodiscard]] std::optional<std::vector<const Partition*>> find_partitions(const Request& request) const;

  std::vector<NodeType> types;
  std::vector<Partition> partitions;
  Partition all_types_partition;  // all types, with no limits
  std::unordered_map<std::string, std::size_t> type_index_by_node;

  bool unlisted_partitions_have_all_types = false;  // set if the list of queues may be incomplete

  std::map<std::string, LimitOverrides> overrides_by_qos;
  LimitOverrides unlisted_qos_overrides;  // for a QOS not in overrides_by_qos, and for the user's default QOS
  // Known of the controller. That release departs from no task layout; see LimitOverrides::task_count.
  bool is_slurm_22_05 = false;
  // From 24.11.4, Slurm gives the CPUs that MaxMemPerCPU adds to the job's one task, and not to the job as a whole.
  // That changes SLURM_TASKS_PER_NODE, by which mpirun starts its ranks.
  bool adds_cpus_to_task = false;

  std::shared_ptr<const SitePolicy> site_policy;  // null: no QOS, association, access list or licence applies
};

}  // namespace snugjob
