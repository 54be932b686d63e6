// Converts the size of an srun step between the job's request and its reservation.
//
// slurmctld fits steps into the reservation, so a step asks it for the same fraction of the reservation as it asked for
// of the request. Steps then run concurrently, wait or fail as they would in the original job.
#pragma once

#include <optional>

#include "guard/policy/loan.hpp"

namespace snugjob::guard {

struct StepOptions {
  std::optional<MemoryRequest> memory;  // per node or per CPU
  std::optional<Cpus> cpus_per_task;
  std::optional<std::int64_t> task_count;
  bool overcommit = false;

  bool operator==(const StepOptions&) const = default;
};

// A size beyond the job's request is left as it is, so that Slurm refuses the step.
StepOptions scale_to_reservation(const Loan& loan, const StepOptions& original);

// Returns the memory limit of a step to which slurmctld gave `step_memory`. It is never above loan.requested.
MiB compute_step_limit(const Loan& loan, MiB step_memory, const StepOptions& original);

}  // namespace snugjob::guard
