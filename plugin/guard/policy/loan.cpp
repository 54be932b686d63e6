#include "guard/policy/loan.hpp"

#include <algorithm>

#include "core/annotations/original_request.hpp"

namespace snugjob::guard {
namespace {

// Slurm enforces MaxMemPerCPU by multiplying the CPUs per task by cpu_factor and dividing the memory per CPU by it.
// Returns nullopt unless `allocation` matches that adjustment.
std::optional<MiB> compute_request_after_cpu_increase(const Stamp& stamp, const JobAllocation& allocation) {
  const std::int64_t cpu_factor =
      allocation.cpus_per_task.value / stamp.granted_cpus.value_or(stamp.requested_cpus).value;
  if (allocation.request.per != Per::cpu || !stamp.granted_memory || cpu_factor < 2 ||
      allocation.request.amount.value != ceil_divide(stamp.granted_memory->value, cpu_factor)) {
    return {};
  }
  return get_requested_node_memory(stamp, Cpus{allocation.cpus.value / cpu_factor});
}

}  // namespace

std::optional<MiB> compute_lending_limit(const Stamp& stamp, const JobAllocation& allocation) {
  if (!stamp.requested_memory || stamp.requested_memory->per != allocation.request.per || allocation.memory <= MiB{0})
    return {};
  const auto requested = was_edited_by_owner(allocation.request, stamp)
                             ? compute_request_after_cpu_increase(stamp, allocation)
                             : get_requested_node_memory(stamp, allocation.cpus);
  return requested > allocation.memory ? requested : std::nullopt;
}

Loan make_loan(const Stamp& stamp, const JobAllocation& allocation) {
  Loan loan{allocation.memory, compute_lending_limit(stamp, allocation).value_or(allocation.memory), allocation.cpus,
            allocation.cpus};
  if (stamp.limit_mode == LimitMode::lend && stamp.granted_cpus == allocation.cpus_per_task) {
    // allocation.cpus may have been rounded up to whole cores, so the number of tasks is preferred.
    const std::int64_t task_count =
        allocation.task_count.value_or(allocation.cpus.value / allocation.cpus_per_task.value);
    loan.requested_cpus = std::max(allocation.cpus, stamp.requested_cpus * task_count);
  }
  return loan;
}

Stamp make_requeue_stamp(Stamp stamp, const MemoryRequest& request) {
  stamp.granted_cpus.reset();
  stamp.granted_memory = request == stamp.requested_memory ? std::nullopt : std::optional(request.amount);
  stamp.previous_memory.reset();
  stamp.resizable = false;
  return stamp;
}

}  // namespace snugjob::guard
