#include "core/fit/partition_fit.hpp"

#include <algorithm>
#include <format>

#include "base/strings.hpp"
#include "core/fit/node_match.hpp"
#include "core/fit/partition_match.hpp"
#include "core/fit/policy_match.hpp"

namespace snugjob {
namespace {

bool can_be_placed(const Request& request, const Partition& partition, const Catalog& catalog,
                   LimitOverrides overrides) {
  return is_true_for_any_choice(
      apply_partition_defaults(request, partition, overrides),
      [&](const EffectiveRequest& effective) { return !find_partition_mismatch(effective, catalog, overrides); });
}

// Whether the job exceeds a limit of the partition whatever nodes join it.
bool exceeds_fixed_limit(const Request& request, const Partition& partition, const Catalog& catalog,
                         LimitOverrides overrides) {
  const EffectiveRequest effective = apply_partition_defaults(request, partition, overrides);
  const auto mismatch = find_exceeded_limit(effective, catalog, overrides);
  const bool uses_node_size = effective.exclusive || effective.memory.value_or(MemoryRequest{}).amount == MiB{0};
  return mismatch && (mismatch->kind != PartitionMismatch::Kind::memory_limit || !uses_node_size);
}

// Shards and MPS come from one GPU, so a request above the mean share of a GPU needs their distribution.
bool needs_unknown_gres_distribution(const Request& request, const Partition& partition, const Catalog& catalog) {
  return std::ranges::any_of(request.gres, [&](const GresRequest& requested) {
    return is_shared_gres(requested.gres.name) && std::ranges::any_of(partition.type_indices, [&](std::size_t index) {
             const NodeType& type = catalog.types[index];
             return std::ranges::any_of(type.gres, [&](const Gres& gres) {
               return gres.name == requested.gres.name && !gres.max_count_per_job &&
                      saturating_multiply(requested.gres.count, get_gpu_count(type)) > gres.count;
             });
           });
  });
}

// Slurm may start a job with more tasks than its nodes times tasks_per_node: with GRES it drops tasks, and since 26.05
// it ignores tasks_per_node on an exclusive node. 22.05 does so only if the job has CPUs beyond those of its tasks.
// Returns the least that such a job needs, or nullopt if `request` is binding.
std::optional<Request> relax_surplus_tasks(const Request& request, const Partition& partition, const Catalog& catalog) {
  if (!request.strict_tasks_per_node || !request.tasks_per_node || (request.gres.empty() && !request.exclusive))
    return {};
  const EffectiveRequest effective =
      apply_partition_defaults(request, partition, {.max_nodes = true, .task_count = true});
  if (request.task_count <= saturating_multiply(effective.max_nodes, *request.tasks_per_node)) return {};
  const bool may_add_cpus =
      partition.max_memory || (effective.cpus_per_gpu && has_gres_per(request, Per::job)) ||
      (request.min_cpus_per_node && (has_gres_per(request, Per::job) || has_gres_per(request, Per::task)));
  if (catalog.is_slurm_22_05 && !may_add_cpus) return {};
  Request relaxed = request;
  relaxed.tasks_per_node.reset();
  relaxed.may_use_more_cpus = true;
  if (!request.gres.empty()) relaxed.task_count.reset();
  return relaxed;
}

// The checks are necessary conditions only, and Slurm often refuses these combinations of options although they pass.
bool has_unreliable_layout(const Request& request, const Partition& partition) {
  const bool has_gres = !request.gres.empty();
  if (has_gres && request.has_implicit_tasks) return true;
  if (!request.strict_tasks_per_node) return false;
  if (!request.counted_constraints.empty()) return has_gres || request.task_count > request.min_nodes.value_or(1);
  if (!has_gres) return false;
  if (has_gres_per(request, Per::task) && request.task_count && request.task_count < request.tasks_per_node)
    return true;
  if (has_gres_per(request, Per::job) && request.tasks_per_node && !request.task_count &&
      request.max_nodes > request.min_nodes)
    return true;
  const auto cpus_per_gpu = get_effective_cpus_per_gpu(request, partition);
  const bool may_add_cpus_for_memory = partition.max_memory && request.memory && request.memory->per == Per::cpu;
  return cpus_per_gpu &&
         (request.threads_per_core || request.tasks_per_core || partition.exclusive || may_add_cpus_for_memory ||
          get_cpu_count(request) > *cpus_per_gpu * get_unit_count(request, Per::gpu));
}

bool requests_features_or_gres(const Request& request) {
  return !request.gres.empty() || !request.constraints.empty() || !request.matching_or_constraints.empty() ||
         !request.counted_constraints.empty();
}

std::string describe_unknown_node_fit(const Request& request, const Partition& partition, const Catalog& catalog) {
  if (can_be_placed(request, partition, catalog, {})) {
    return has_unreliable_layout(request, partition)
               ? "the nodes are large enough, but Slurm refuses some jobs with this combination of options"
               : "a job's shards or MPS come from one GPU, and gres.conf does not show how many each has";
  }
  if (partition.may_redirect_jobs)
    return "it does not fit as submitted, but a later plugin, an alternate partition or a sibling cluster may take it";
  if (partition.may_gain_nodes) return "it fits no known node, but nodes of other sizes may join";
  return "it fits only if a QOS or reservation lifts a limit, or if Slurm departs from the task layout";
}

}  // namespace

Fit check_node_fit(const Request& request, const Partition& partition, const Catalog& catalog) {
  if (const auto relaxed = relax_surplus_tasks(request, partition, catalog))
    return std::min(Fit::unknown, check_node_fit(*relaxed, partition, catalog));
  if (can_be_placed(request, partition, catalog, {}))
    return has_unreliable_layout(request, partition) || needs_unknown_gres_distribution(request, partition, catalog)
               ? Fit::unknown
               : Fit::fits;
  if (partition.may_redirect_jobs) return Fit::unknown;
  const LimitOverrides overrides = get_limit_overrides(request, partition, catalog);
  if (partition.may_gain_nodes)
    return exceeds_fixed_limit(request, partition, catalog, overrides) ? Fit::never : Fit::unknown;
  return overrides != LimitOverrides{} && can_be_placed(request, partition, catalog, overrides) ? Fit::unknown
                                                                                                : Fit::never;
}

Fit check_partition_fit(const Request& request, const Partition& partition, const Catalog& catalog) {
  if (const auto relaxed = relax_surplus_tasks(request, partition, catalog))
    return std::min(Fit::unknown, check_partition_fit(*relaxed, partition, catalog));
  const Fit node_fit = check_node_fit(request, partition, catalog);
  if (node_fit == Fit::never) return node_fit;
  const PolicyVerdict::Outcome outcome = check_site_policy(request, partition, catalog).outcome;
  if (outcome == PolicyVerdict::Outcome::satisfied) return node_fit;
  return outcome == PolicyVerdict::Outcome::violated && !partition.may_redirect_jobs ? Fit::never : Fit::unknown;
}

bool depends_on_node_state(const Request& request, const Catalog& catalog) {
  if (!requests_features_or_gres(request)) return false;
  const auto may_fit_other_nodes = [&](const Partition* partition) {
    Partition open_partition = *partition;
    open_partition.may_gain_nodes = true;
    return check_partition_fit(request, open_partition, catalog) != Fit::never;
  };
  return std::ranges::any_of(catalog.find_partitions(request).value_or(std::vector<const Partition*>{}),
                             may_fit_other_nodes);
}

bool depends_on_accounting(const Request& request, const Catalog& catalog) {
  // depends_on_node_state() may be false only because of site policy.
  if (requests_features_or_gres(request) || has_surplus_tasks(request)) return true;
  const auto may_fit_with_any_qos = [&](const Partition* partition) {
    LimitOverrides overrides = get_limit_overrides(request, *partition, catalog);
    overrides.time = overrides.max_nodes = overrides.min_nodes = true;
    return partition->may_gain_nodes || can_be_placed(request, *partition, catalog, overrides);
  };
  return std::ranges::any_of(catalog.find_partitions(request).value_or(std::vector<const Partition*>{}),
                             may_fit_with_any_qos);
}

std::vector<std::string> describe_unknown_fit(const Request& request, const Catalog& catalog) {
  if (request.partially_parsed) return {"it has an option whose effect snugjob does not model"};
  const auto partitions = catalog.find_partitions(request);
  if (!partitions) return {catalog.types.empty() ? "no nodes are known" : "its partition or queue is not known"};
  std::vector<std::string> reasons;
  for (const Partition* partition : *partitions) {
    if (check_partition_fit(request, *partition, catalog) != Fit::unknown) continue;
    const std::string prefix = partition->name.empty() ? "" : std::format("in {}, ", sanitize_text(partition->name));
    if (check_node_fit(request, *partition, catalog) == Fit::unknown)
      reasons.push_back(prefix + describe_unknown_node_fit(request, *partition, catalog));
    if (const PolicyVerdict verdict = check_site_policy(request, *partition, catalog); !verdict.reason.empty())
      reasons.push_back(prefix + verdict.reason);
  }
  return reasons;
}

}  // namespace snugjob
