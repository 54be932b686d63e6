// Pauses and resumes a job through the cgroup freezer. slurmstepd is outside the cgroups that are frozen.
//
// `job` is the job's cgroup: on cgroup v1, the one in the freezer hierarchy. There the guard must share each step's
// freezer with Slurm, which uses it to suspend the job and thaws it to deliver SIGCONT and SIGKILL. On v2 the guard
// freezes the task cgroups, one level below Slurm's.
#pragma once

#include "cgroup/cgroup_tree.hpp"

namespace snugjob::guard {

// Returns whether any part of the job was not frozen before.
bool freeze_job(const CgroupTree& tree, const Path& job);

// Returns false if part of the job is still frozen.
bool thaw_job(const CgroupTree& tree, const Path& job);

// Whether the batch step is frozen at the level that Slurm uses to suspend it.
bool is_batch_step_frozen(const CgroupTree& tree, const Path& job);

}  // namespace snugjob::guard
