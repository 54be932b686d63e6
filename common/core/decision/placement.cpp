#include "core/decision/placement.hpp"

#include <algorithm>

#include "core/decision/lending_evidence.hpp"

namespace snugjob {
namespace {

// The memory of the largest node that may host the job and has less than `requested`; 0 if there is none.
MiB find_largest_insufficient_memory(const SizingContext& context, MiB requested) {
  MiB largest;
  for (const Partition* partition : context.classified.partitions) {
    const std::vector<NodeType>& types = context.catalog.types;
    const auto holds_request = [&](std::size_t index) { return types[index].memory >= requested; };
    const auto may_host = [&](std::size_t index) { return may_host_job(types[index], context.classified.job.request); };
    const auto end = partition->type_indices.end();
    const auto match =
        std::find_if(std::ranges::partition_point(partition->type_indices, holds_request), end, may_host);
    if (match != end) largest = std::max(largest, types[*match].memory);
  }
  return largest;
}

// The CPUs per node, or for per-CPU memory the factor, that Slurm gives the job in `partition` to satisfy MaxMemPerCPU.
// Returns nullopt if the job's own CPUs suffice.
std::optional<Cpus> compute_implied_cpus(const Request& request, const MemoryRequest& memory,
                                         const Partition& partition) {
  const auto& max_memory = partition.max_memory;
  if (!max_memory || max_memory->per != Per::cpu) return {};
  const Cpus implied{ceil_divide(memory.amount.value, max_memory->amount.value)};
  const Cpus task_cpus = is_single_node(request)
                             ? get_cpu_count(request)
                             : request.cpus_per_task.value_or(Cpus{1}) * request.tasks_per_node.value_or(1);
  const Cpus own = memory.per == Per::cpu ? Cpus{1} : std::max(task_cpus, request.min_cpus_per_node.value_or(Cpus{1}));
  return implied > own ? std::optional(implied) : std::nullopt;
}

// For these forms Slurm only raises --mincpus. For the others it also rewrites the CPUs per task, in ways that differ
// between releases, after which the job no longer matches its stamp and `sync` could not restore it.
bool can_keep_cpus_with_mincpus(const Request& request, const MemoryRequest& memory) {
  return memory.per == Per::node && is_single_node(request) && !request.task_count && !request.tasks_per_node &&
         !request.cpus_per_task && !request.cpus_per_gpu;
}

}  // namespace

Reason preserve_placement(const SizingContext& context, Decision& decision) {
  Sizing<MiB>& memory = decision.memory;
  if (!memory.recommended || !memory.requested || !context.memory) return memory.reason;
  const auto keep_request = [&] {
    memory.recommended.reset();
    return Reason::no_gain;
  };
  const Request& request = context.classified.job.request;
  if (decision.limit_mode == LimitMode::lend) {
    const std::int64_t unit_count = get_unit_count(request, context.memory->per);
    const MiB min_memory =
        MiB{find_largest_insufficient_memory(context, *memory.requested).value / unit_count + 1} * unit_count;
    if (min_memory >= *memory.requested) return keep_request();
    memory.recommended = std::max(*memory.recommended, min_memory);
  }

  const auto& partitions = context.classified.partitions;
  if (partitions.empty()) return memory.reason;
  const auto implied_cpus = compute_implied_cpus(request, *context.memory, *partitions.front());
  const auto implies_other_cpus = [&](const Partition* partition) {
    return compute_implied_cpus(request, *context.memory, *partition) != implied_cpus;
  };
  if (std::ranges::any_of(partitions, implies_other_cpus) ||
      (implied_cpus && !can_keep_cpus_with_mincpus(request, *context.memory)))
    return keep_request();
  if (memory.is_lowered()) decision.new_min_cpus_per_node = implied_cpus;
  return memory.reason;
}

}  // namespace snugjob
