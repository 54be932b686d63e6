// Controls a job's memory: the limits of its extern step, reclaim of its pages, and its rank for the OOM killer.
#pragma once

#include "cgroup/cgroup_tree.hpp"

namespace snugjob::guard {

// Slurm may already have set the job's limits from the reservation, as for the extern step. Cgroup v1 refuses a
// memory limit above the memory+swap limit, which Slurm writes second. This removes the latter until Slurm sets it.
void remove_swap_limit(const CgroupTree& tree, const Path& job);

// Gives the extern step, if there is one, the limits of the batch step. Throws SystemError if a write fails.
void copy_limits_to_extern_step(const CgroupTree& tree, const Path& job);

// Reclaims about `amount` of the job's page cache. Blocks for up to 100 ms on cgroup v1.
void drop_page_cache(const CgroupTree& tree, const Path& job, Bytes amount);

// Writes the anonymous memory of a paused job to swap, also where Slurm's own limit allows the job none.
void swap_out_job(const CgroupTree& tree, const Path& job);

// For a task of a lowered job. Should memory run out in spite of the policy, the kernel then spares unchanged jobs.
void raise_own_oom_score();

}  // namespace snugjob::guard
