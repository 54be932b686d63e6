// Adds a step's job to the node's job table.
#pragma once

#include "guard/node/arbiter.hpp"
#include "guard/slurm/spank_api.hpp"

namespace snugjob::guard {

struct JobCgroups {
  Path memory;
  std::optional<Path> freezer;
};

// Returns nullopt if `process` is not in the memory cgroup of a step.
std::optional<JobCgroups> find_job_cgroups(const CgroupTree& tree, pid_t process);

// Returns the job's entry, which is added with `loan` if there is none. No borrower then runs on the job's CPUs unless
// they too were lowered. Needs the table's lock.
JobEntry& find_or_add_job(Arbiter& arbiter, spank_t spank, const Loan& loan, const JobCgroups& cgroups);

// Lets the job begin if it can, and returns whether it has. Needs the table's lock.
bool try_to_begin(Arbiter& arbiter, const JobEntry& entry);

}  // namespace snugjob::guard
