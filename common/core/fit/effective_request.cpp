#include "core/fit/effective_request.hpp"

#include <algorithm>

namespace snugjob {
namespace {

void resolve_node_range(EffectiveRequest& effective, LimitOverrides overrides) {
  const Request& request = effective.request;
  effective.max_nodes = request.max_nodes.value_or(unbounded);
  effective.min_nodes = request.min_nodes.value_or(1);
  if (!overrides.min_nodes)
    effective.min_nodes = std::max(effective.min_nodes, effective.partition.min_nodes.value_or(1));
  for (const CountedConstraint& constraint : request.counted_constraints)
    effective.min_nodes = std::max(effective.min_nodes, constraint.node_count);
  effective.min_nodes = std::max<std::int64_t>(effective.min_nodes, 1);

  // Each node gets at least one task. Slurm also caps an explicit node range at the job's GPU count.
  if (request.task_count && !overrides.task_count)
    effective.max_nodes = std::min(effective.max_nodes, std::max(effective.min_nodes, *request.task_count));
  for (const GresRequest& requested : request.gres) {
    if (requested.per == Per::job && requested.gres.count > 0 && request.gres.size() == 1 && request.max_nodes) {
      effective.max_nodes = std::min(effective.max_nodes, std::max(effective.min_nodes, requested.gres.count));
    }
  }
  effective.requested_max_nodes = effective.max_nodes;
  if (!overrides.max_nodes)
    effective.max_nodes = std::min(effective.max_nodes, effective.partition.max_nodes.value_or(unbounded));
}

// Slurm 22.05 puts at most tasks_per_node on a node, and selects only nodes that could run as many without overcommit.
void add_overcommitted_tasks(EffectiveRequest& effective, const OvercommittedTasks& tasks) {
  const auto& gres = effective.request.gres;
  if (tasks.tasks_per_node) {
    effective.min_cpus_per_node =
        std::max(effective.min_cpus_per_node, effective.cpus_per_task * *tasks.tasks_per_node);
    effective.min_gres_tasks_per_node = *tasks.tasks_per_node;
    // With GRES for the job or for each task, it may exceed tasks_per_node.
    if (std::ranges::all_of(gres, [](const GresRequest& requested) { return requested.per == Per::node; }))
      effective.min_nodes =
          std::max(effective.min_nodes, ceil_divide(tasks.task_count.value_or(1), *tasks.tasks_per_node));
  }
  effective.min_gres_tasks_per_node =
      std::max(effective.min_gres_tasks_per_node,
               ceil_divide(tasks.task_count.value_or(1), std::max<std::int64_t>(effective.max_nodes, 1)));
}

// Slurm satisfies a request above MaxMemPerCPU by allocating more CPUs.
void add_cpus_for_memory(EffectiveRequest& effective) {
  const auto& max_memory = effective.partition.max_memory;
  if (!max_memory || max_memory->per != Per::cpu) return;
  const auto [amount, per] = get_memory_for_limit_check(effective);
  const std::int64_t ratio = ceil_divide(amount.value, max_memory->amount.value);
  if (ratio > 1 && per == Per::cpu) {
    effective.cpus_per_task = effective.cpus_per_task * ratio;
    effective.min_cpus_per_node = Cpus{1};  // Slurm may overwrite --mincpus as it does so
    effective.memory = MemoryRequest{MiB{ceil_divide(amount.value, ratio)}, per};
  } else if (per == Per::node) {
    effective.min_cpus_per_node = std::max(effective.min_cpus_per_node, Cpus{ratio});
    // Slurm may assign the added CPUs to the tasks, which then use every thread of their cores.
    if (Cpus{ratio} > effective.cpus_per_task) effective.tasks_per_core.reset();
  }
}

}  // namespace

std::optional<MemoryRequest> get_effective_memory(const Request& request, const Partition& partition) {
  if (request.memory || request.partial) return request.memory;
  if (partition.default_memory_per_gpu && has_gpu_request(request))
    return MemoryRequest{*partition.default_memory_per_gpu, Per::gpu};
  return partition.default_memory;
}

std::optional<Cpus> get_effective_cpus_per_gpu(const Request& request, const Partition& partition) {
  if (request.cpus_per_gpu || request.cpus_per_task || request.partial) return request.cpus_per_gpu;
  return partition.default_cpus_per_gpu;
}

MemoryRequest get_memory_for_limit_check(const EffectiveRequest& effective) {
  return effective.memory && effective.memory->amount > MiB{0} ? *effective.memory
                                                               : MemoryRequest{effective.partition.first_node_memory};
}

EffectiveRequest apply_partition_defaults(const Request& request, const Partition& partition,
                                          LimitOverrides overrides) {
  EffectiveRequest effective{request, partition};
  resolve_node_range(effective, overrides);
  effective.task_count = get_task_count(request);
  effective.min_tasks_per_node = std::clamp<std::int64_t>(
      request.tasks_per_node.value_or(1), 1,
      request.strict_tasks_per_node && !overrides.task_count ? unbounded : effective.task_count);
  if (effective.max_nodes == 1)
    effective.min_tasks_per_node = std::max(effective.min_tasks_per_node, effective.task_count);
  effective.cpus_per_task = std::max(request.cpus_per_task.value_or(Cpus{1}), Cpus{1});
  effective.min_cpus_per_node = request.min_cpus_per_node.value_or(Cpus{1});
  effective.min_gres_tasks_per_node = effective.min_tasks_per_node;
  if (request.overcommitted_tasks && !overrides.task_count)
    add_overcommitted_tasks(effective, *request.overcommitted_tasks);
  effective.cpus_per_gpu = get_effective_cpus_per_gpu(request, partition);
  effective.tasks_per_core = request.tasks_per_core;
  effective.memory = get_effective_memory(request, partition);
  effective.exclusive = request.exclusive || partition.exclusive;
  // Slurm rounds a node's CPUs down to whole tasks only when it accounts for per-CPU memory.
  effective.requires_whole_tasks =
      !overrides.whole_tasks || (partition.counts_memory && effective.memory && effective.memory->per == Per::cpu &&
                                 effective.memory->amount > MiB{0});
  if (!request.partial) add_cpus_for_memory(effective);
  if (effective.cpus_per_gpu && has_gpu_request(request))
    effective.tasks_per_core.reset();  // the GPUs' CPUs go to the tasks too
  effective.min_cpus_per_node =
      std::max(effective.min_cpus_per_node, effective.cpus_per_task * effective.min_tasks_per_node);
  return effective;
}

std::int64_t get_min_gres_per_node(const EffectiveRequest& effective, const GresRequest& requested) {
  const std::int64_t count = requested.gres.count;
  if (requested.per == Per::task) return saturating_multiply(count, effective.min_gres_tasks_per_node);
  if (requested.per != Per::job || effective.max_nodes == 1) return count;
  return effective.request.gres.size() == 1 ? std::min<std::int64_t>(count, 1) : 0;
}

}  // namespace snugjob
