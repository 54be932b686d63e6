#include "core/fit/partition_match.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/fit/node_match.hpp"
#include "core/fit/site_policy.hpp"

namespace snugjob {
namespace {

using MismatchKind = PartitionMismatch::Kind;

// Suitable nodes of one type.
struct NodePool {
  const NodeType* type;
  std::int64_t required_count;  // nodes in request.required_nodes
  std::int64_t optional_count;
};

std::optional<PartitionMismatch> check_available(MismatchKind kind, std::int64_t available, std::int64_t required,
                                                 std::string_view name = {}) {
  if (available >= required) return {};
  return PartitionMismatch{kind, available, required, name};
}

// The amount that Slurm compares with MaxMemPerNode.
MiB compute_memory_per_node(const EffectiveRequest& effective, const Catalog& catalog) {
  const auto [amount, per] = get_memory_for_limit_check(effective);
  // Slurm 22.05 overlooks --mem-per-gpu, and takes the job to have no memory request.
  if (per == Per::gpu && catalog.is_slurm_22_05 && !effective.partition.default_memory && effective.request.memory)
    return effective.partition.first_node_memory;
  if (per != Per::cpu) return per == Per::node ? amount : MiB{0};
  if (effective.exclusive) return amount * effective.partition.first_node_cpus.value;
  // Only the job's own options count, and not the partition's MaxNodes.
  const Request& request = effective.request;
  const std::int64_t tasks_per_node =
      std::max(std::min(effective.min_tasks_per_node, request.tasks_per_node.value_or(1)),
               ceil_divide(effective.task_count, std::max<std::int64_t>(1, request.max_nodes.value_or(unbounded))));
  return amount * std::max(request.min_cpus_per_node.value_or(Cpus{1}), effective.cpus_per_task * tasks_per_node).value;
}

// The maximum sum of `get_capacity` over `max_nodes` nodes: the required nodes plus the largest optional ones.
template <typename GetCapacity>
std::int64_t compute_max_total(const std::vector<NodePool>& pools, std::int64_t max_nodes,
                               const GetCapacity& get_capacity) {
  if (const NodePool& only_pool = pools.front(); pools.size() == 1 && only_pool.required_count == 0)
    return saturating_multiply(get_capacity(*only_pool.type),
                               std::clamp<std::int64_t>(max_nodes, 0, only_pool.optional_count));
  std::int64_t total = 0;
  std::vector<std::pair<std::int64_t, std::int64_t>> optional_nodes;
  optional_nodes.reserve(pools.size());
  for (const NodePool& pool : pools) {
    optional_nodes.emplace_back(get_capacity(*pool.type), pool.optional_count);
    total = std::min(unbounded, total + saturating_multiply(optional_nodes.back().first, pool.required_count));
    max_nodes -= pool.required_count;
  }
  std::ranges::sort(optional_nodes, std::greater{});
  for (const auto& [capacity, count] : optional_nodes) {
    total = std::min(unbounded, total + saturating_multiply(capacity, std::clamp<std::int64_t>(max_nodes, 0, count)));
    max_nodes = std::max<std::int64_t>(0, max_nodes - count);
  }
  return total;
}

std::optional<PartitionMismatch> find_capacity_mismatch(const std::vector<NodePool>& pools,
                                                        const EffectiveRequest& effective) {
  if (pools.empty()) return PartitionMismatch{MismatchKind::no_suitable_node};
  const auto check_total = [&](MismatchKind kind, std::int64_t required, const auto& get_capacity,
                               std::string_view name = {}) {
    return check_available(kind, compute_max_total(pools, effective.max_nodes, get_capacity), required, name);
  };
  if (auto mismatch = check_total(MismatchKind::nodes, effective.min_nodes, [](const NodeType&) { return 1; }))
    return mismatch;
  const auto get_task_cpus = [&](const NodeType& type) { return count_allocatable_task_cpus(type, effective); };
  const std::int64_t max_tasks =
      compute_max_total(pools, effective.max_nodes, get_task_cpus) / effective.cpus_per_task.value;
  if (auto mismatch = check_available(MismatchKind::tasks, max_tasks, effective.task_count)) return mismatch;
  if (effective.memory && effective.memory->per == Per::job) {
    const auto get_memory = [](const NodeType& type) { return type.memory.value; };
    if (auto mismatch = check_total(MismatchKind::memory, effective.memory->amount.value, get_memory)) return mismatch;
  }
  for (const GresRequest& requested : effective.request.gres) {
    if (requested.per != Per::job) continue;
    const auto get_capacity = [&](const NodeType& type) {
      return count_allocatable_gres(type, effective, requested.gres);
    };
    if (auto mismatch = check_total(MismatchKind::gres, requested.gres.count, get_capacity, requested.gres.name))
      return mismatch;
  }
  for (const CountedConstraint& constraint : effective.request.counted_constraints) {
    const auto count_match = [&](const NodeType& type) { return constraint.constraint.may_match(type) ? 1 : 0; };
    if (auto mismatch = check_total(MismatchKind::counted_constraint, constraint.node_count, count_match,
                                    constraint.constraint.text))
      return mismatch;
  }
  return {};
}

// Counts the distinct `names` by type index. Names that are not in `catalog` are ignored.
std::map<std::size_t, std::int64_t> count_nodes_by_type(const std::vector<std::string>& names, const Catalog& catalog) {
  std::map<std::size_t, std::int64_t> counts;
  std::set<const std::string*> seen;
  for (const std::string& name : names) {
    const auto entry = catalog.type_index_by_node.find(name);
    if (entry != catalog.type_index_by_node.end() && seen.insert(&entry->first).second) ++counts[entry->second];
  }
  return counts;
}

std::int64_t get_type_count(const std::map<std::size_t, std::int64_t>& counts, std::size_t type_index) {
  const auto entry = counts.find(type_index);
  return entry == counts.end() ? 0 : entry->second;
}

std::optional<PartitionMismatch> find_unusable_required_node(const EffectiveRequest& effective,
                                                             const Catalog& catalog) {
  const std::set<std::size_t> partition_types(effective.partition.type_indices.begin(),
                                              effective.partition.type_indices.end());
  for (const std::string& name : effective.request.required_nodes) {
    const auto entry = catalog.type_index_by_node.find(name);
    if (entry == catalog.type_index_by_node.end()) continue;
    if (!partition_types.contains(entry->second) || !is_suitable(catalog.types[entry->second], effective)) {
      return PartitionMismatch{.kind = MismatchKind::required_node, .name = name};
    }
  }
  return {};
}

}  // namespace

std::optional<PartitionMismatch> find_exceeded_limit(const EffectiveRequest& effective, const Catalog& catalog,
                                                     LimitOverrides overrides) {
  const Request& request = effective.request;
  const Partition& partition = effective.partition;
  if (request.partial) return {};
  if (!overrides.time && partition.max_time && request.time > partition.max_time) {
    return PartitionMismatch{MismatchKind::time_limit, partition.max_time->value, request.time->value};
  }
  // Slurm also checks a node range's upper bound against MaxNodes, after capping it at the cluster's node count.
  const std::int64_t range_max =
      request.max_nodes ? std::min(effective.requested_max_nodes, std::ssize(catalog.type_index_by_node)) : 0;
  if (!overrides.max_nodes && partition.max_nodes && std::max(effective.min_nodes, range_max) > *partition.max_nodes) {
    return PartitionMismatch{MismatchKind::max_nodes, *partition.max_nodes, std::max(effective.min_nodes, range_max)};
  }
  if (!overrides.min_nodes && request.max_nodes && partition.min_nodes > request.max_nodes) {
    return PartitionMismatch{MismatchKind::min_nodes, *partition.min_nodes, *request.max_nodes};
  }
  if (!partition.max_memory || partition.max_memory->per != Per::node) return {};
  return check_available(MismatchKind::memory_limit, partition.max_memory->amount.value,
                         compute_memory_per_node(effective, catalog).value);
}

LimitOverrides get_limit_overrides(const Request& request, const Partition& partition, const Catalog& catalog) {
  const auto entry = catalog.overrides_by_qos.find(request.qos);
  LimitOverrides overrides = entry == catalog.overrides_by_qos.end() ? catalog.unlisted_qos_overrides : entry->second;
  if (request.qos.empty() && overrides != LimitOverrides{} && catalog.site_policy) {
    if (const auto job = find_job_accounting(request, partition.name, *catalog.site_policy))
      overrides = job->qos->overrides;
  }
  if (!request.reservation.empty()) overrides = {true, true, true};
  overrides.whole_tasks = request.pools_cpus && request.cpus_per_task > Cpus{1} && get_task_count(request) > 1;
  const bool may_spread = !request.max_nodes && has_gres_per(request, Per::job);
  const bool is_layout_binding = catalog.is_slurm_22_05 && !request.has_implicit_tasks;
  overrides.task_count = request.strict_tasks_per_node && !is_layout_binding && request.task_count &&
                         (may_spread || request.task_count < request.tasks_per_node);
  if (request.overcommitted_tasks) overrides.task_count = !catalog.is_slurm_22_05 || request.partial;
  return overrides;
}

std::optional<PartitionMismatch> find_partition_mismatch(const EffectiveRequest& effective, const Catalog& catalog,
                                                         LimitOverrides overrides) {
  if (auto mismatch = find_exceeded_limit(effective, catalog, overrides)) return mismatch;

  const Request& request = effective.request;
  // If --nodelist has more names than max_nodes, Slurm 23.02 and later selects a subset.
  const bool is_node_list_mandatory =
      !request.required_nodes.empty() && std::ssize(request.required_nodes) <= request.max_nodes.value_or(unbounded);
  if (auto mismatch = is_node_list_mandatory ? find_unusable_required_node(effective, catalog) : std::nullopt)
    return mismatch;
  const auto required_counts = is_node_list_mandatory ? count_nodes_by_type(request.required_nodes, catalog)
                                                      : std::map<std::size_t, std::int64_t>{};
  const auto excluded_counts = count_nodes_by_type(request.excluded_nodes, catalog);

  if (effective.min_cpus_per_node > effective.partition.max_type_cpus)
    return PartitionMismatch{MismatchKind::no_suitable_node};
  std::vector<NodePool> pools;
  for (const std::size_t index : effective.partition.type_indices) {
    const NodeType& type = catalog.types[index];
    if (!is_suitable(type, effective)) {
      if (type.memory < get_min_node_memory(effective)) break;  // types are sorted by descending memory
      continue;
    }
    const std::int64_t available = type.count.value_or(unbounded) - get_type_count(excluded_counts, index);
    if (available <= 0) continue;
    const std::int64_t required_count = std::min(available, get_type_count(required_counts, index));
    pools.push_back({&type, required_count, available - required_count});
    // Capacity only grows with more pools, so checking at each power of two lets most jobs return early.
    const bool is_power_of_two = (pools.size() & (pools.size() - 1)) == 0;
    if (!is_node_list_mandatory && is_power_of_two && !find_capacity_mismatch(pools, effective)) return {};
  }
  return find_capacity_mismatch(pools, effective);
}

}  // namespace snugjob
