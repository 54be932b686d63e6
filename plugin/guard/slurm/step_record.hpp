// Changes the memory sizes from which slurmstepd derives a step's limits.
//
// Slurm computes the cgroup limits of the job and the step, and RLIMIT_RSS, from two fields of slurmstepd's step
// record. With the original request in them, it sets exactly the limits of an unchanged job. Raising the limits
// afterwards cannot do that: Slurm rewrites the job's limit at each step start, which kills a job that is borrowing,
// and it sets RLIMIT_RSS after the last SPANK hook.
#pragma once

#include "base/units.hpp"
#include "guard/slurm/spank_api.hpp"

namespace snugjob::guard {

struct StepMemory {
  MiB job;
  MiB step;

  bool operator==(const StepMemory&) const = default;
};

// Throws SchedulerError if Slurm does not provide them.
StepMemory get_step_memory(spank_t spank);

// Must be called before slurm_spank_user_init(). Throws SchedulerError, with nothing changed, unless
// get_step_memory() then returns `memory`.
void set_step_memory(spank_t spank, const StepMemory& memory);

}  // namespace snugjob::guard
