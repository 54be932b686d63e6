// What each step does for a job whose CPUs were lowered.
#pragma once

#include "guard/node/arbiter.hpp"
#include "guard/slurm/spank_api.hpp"

namespace snugjob::guard {

// The CPUs that Slurm allocated to the job on this node. Empty if they are not known.
CpuSet get_allocated_cpus(spank_t spank);

// In slurmstepd: lets `task` run on the CPUs that are assigned to the job. Needs the table's lock.
void attach_to_lent_cpus(const Arbiter& arbiter, const JobEntry& job, pid_t task);

// In a task: drops Slurm's binding to the reserved CPUs. With `count`, it binds the task to that many of the job's
// CPUs, chosen by `slot` so that the tasks of a job spread out.
void reset_cpu_affinity(std::optional<Cpus> count = {}, std::int64_t slot = 0);

// In a task: replaces `scaled` by `original` in Slurm's variables for the CPUs per task.
void show_cpus_per_task(spank_t spank, Cpus scaled, Cpus original);

}  // namespace snugjob::guard
