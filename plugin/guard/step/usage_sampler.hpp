// Samples a running job's memory and CPU use for its usage report.
#pragma once

#include <chrono>
#include <optional>

#include "cgroup/cgroup_tree.hpp"
#include "core/annotations/usage_report.hpp"
#include "guard/policy/meter.hpp"
#include "guard/step/cpu_wait_meter.hpp"

namespace snugjob::guard {

class UsageSampler {
 public:
  // `task` is any task of the job that Slurm has already moved into its cgroup. `lent_cpus` is the request of
  // a job whose CPUs were lowered.
  UsageSampler(CgroupTree tree, Path job_cgroup, pid_t task, std::optional<Cpus> lent_cpus);

  // `lost_time` is how long the job has been delayed or paused so far, which does not count as run time. Returns
  // the time that it has lost by waiting for CPUs.
  CpuWaitMeter::Duration sample_usage(std::chrono::steady_clock::duration lost_time);
  void fill_report(UsageReport& report, Bytes max_process_size);

 private:
  [[nodiscard]] std::optional<CpuTime> read_cpu_time() const;

  CgroupTree tree_;
  Path job_cgroup_;
  std::optional<Path> cpu_step_cgroup_;  // cgroup v1 counts CPU time only under jobacct_gather/cgroup
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  // On cgroup v2 the job's counter includes slurmstepd, which has run before start_.
  CpuTime initial_cpu_time_ = read_cpu_time().value_or(CpuTime{});
  PeakMeter peak_meter_;
  CpuMeter cpu_meter_;
  std::optional<CpuWaitMeter> wait_meter_;
};

// The peak resident size of the largest terminated descendant: ru_maxrss of RUSAGE_CHILDREN.
Bytes get_max_child_rss();

}  // namespace snugjob::guard
