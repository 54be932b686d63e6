// The guard's hooks for one job step, in the order in which slurmstepd calls them.
#pragma once

#include <sys/types.h>

#include "guard/slurm/spank_api.hpp"

namespace snugjob::guard {

// Constructed before Slurm sets the step's limits. All methods except init_task() run as root.
class Step {
 public:
  Step() = default;
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  virtual ~Step() = default;

  // Called for each task, once it is in its cgroups and before it executes the user's program.
  virtual void handle_task_fork(spank_t spank) = 0;

  // These two run in each forked task. init_task() comes after handle_task_fork().
  virtual void init_privileged_task() {}
  virtual void init_task(spank_t /*spank*/) {}

  virtual void handle_task_exit() {}

  // Called after the cgroups are removed, and before slurmctld is told that the step has ended.
  virtual void finish() {}
};

}  // namespace snugjob::guard
