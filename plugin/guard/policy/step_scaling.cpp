#include "guard/policy/step_scaling.hpp"

#include <algorithm>

namespace snugjob::guard {
namespace {

// Rounds down, so that steps that fitted the request together fit the reservation together.
std::int64_t scale_down(std::int64_t amount, std::int64_t numerator, std::int64_t denominator) {
  return std::max<std::int64_t>(1, saturating_multiply(amount, numerator) / denominator);
}

// The CPUs that a per-CPU amount of memory is multiplied by. Without --cpus-per-task, a step gets all of the job's.
Cpus get_memory_multiplier(const StepOptions& options, Cpus job_cpus) {
  return options.memory->per == Per::cpu ? options.cpus_per_task.value_or(job_cpus) : Cpus{1};
}

}  // namespace

StepOptions scale_to_reservation(const Loan& loan, const StepOptions& original) {
  StepOptions scaled = original;
  const Cpus cpus_per_task = original.cpus_per_task.value_or(Cpus{1});
  if (loan.lends_cpus() && cpus_per_task * original.task_count.value_or(1) <= loan.requested_cpus) {
    if (original.cpus_per_task)
      scaled.cpus_per_task = Cpus{scale_down(cpus_per_task.value, loan.reserved_cpus.value, loan.requested_cpus.value)};
    if (scaled.cpus_per_task.value_or(Cpus{1}) * original.task_count.value_or(1) > loan.reserved_cpus)
      scaled.overcommit = true;
  }
  if (!original.memory || original.memory->amount == MiB{0}) return scaled;  // 0: all of the job's memory
  const MiB total = original.memory->amount * get_memory_multiplier(original, loan.requested_cpus).value;
  if (original.memory->amount > loan.requested) return scaled;
  scaled.memory->amount = {
      scale_down(total.value, loan.reserved.value,
                 (loan.requested * get_memory_multiplier(scaled, loan.reserved_cpus).value).value)};
  return scaled;
}

MiB compute_step_limit(const Loan& loan, MiB step_memory, const StepOptions& original) {
  if (step_memory <= MiB{0} || loan.reserved <= MiB{0}) return loan.requested;
  MiB original_total = loan.requested;
  MiB scaled_total = loan.reserved;
  if (original.memory && original.memory->amount > MiB{0}) {
    const StepOptions scaled = scale_to_reservation(loan, original);
    // With --overcommit, Slurm charges the step for fewer CPUs than its tasks have.
    if (scaled.overcommit != original.overcommit && original.memory->per == Per::cpu) return loan.requested;
    original_total = original.memory->amount * get_memory_multiplier(original, loan.requested_cpus).value;
    scaled_total = scaled.memory->amount * get_memory_multiplier(scaled, loan.reserved_cpus).value;
  }
  return std::min(loan.requested, MiB{ceil_divide((step_memory * original_total.value).value, scaled_total.value)});
}

}  // namespace snugjob::guard
