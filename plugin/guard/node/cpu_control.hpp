// Sets the CPUs and the weight of a job whose CPUs were lowered.
//
// On cgroup v2 the guard writes to Slurm's cgroups. On v1 Slurm could not start a step in a job whose cpuset had been
// widened, so the job's tasks move to a cpuset of the guard's own, snugjob/JOB_ID. The same holds for the cpu
// controller, unless Slurm has put the job in it.
#pragma once

#include <cstdint>

#include "cgroup/cgroup_tree.hpp"
#include "guard/policy/cpu_assignment.hpp"

namespace snugjob::guard {

class CpuControl {
 public:
  // `job_cgroup` is the job's cgroup in the memory hierarchy.
  CpuControl(const CgroupTree& tree, std::uint32_t job_id, Path job_cgroup);

  // Puts `task` under the job's cpuset and weight. Throws SystemError if that fails.
  void attach_task(pid_t task, const CpuSet& cpus, Cpus reserved) const;

  // Returns false if a write fails.
  [[nodiscard]] bool set_cpus(const CpuSet& cpus) const;

  // Removes the guard's own cgroups, once they are empty.
  void remove_cgroups() const;

 private:
  [[nodiscard]] Path get_own_cgroup(std::string_view controller) const;

  const CgroupTree& tree_;
  std::uint32_t job_id_;
  Path job_cgroup_;
};

// The CPUs that this cgroup hierarchy offers.
CpuSet read_node_cpus(const CgroupTree& tree);

// The totals of a thread's /proc/TID/schedstat.
struct ThreadTimes {
  pid_t thread;
  std::int64_t run_nanoseconds;
  std::int64_t wait_nanoseconds;
};

// Returns those of up to `max_count` threads of the job's tasks.
std::vector<ThreadTimes> read_thread_times(const CgroupTree& tree, const Path& job_cgroup, std::size_t max_count);

}  // namespace snugjob::guard
