#include "guard/step/usage_sampler.hpp"

#include <sys/resource.h>

namespace snugjob::guard {

UsageSampler::UsageSampler(CgroupTree tree, Path job_cgroup, pid_t task, std::optional<Cpus> lent_cpus)
    : tree_(std::move(tree)),
      job_cgroup_(std::move(job_cgroup)),
      cpu_step_cgroup_(tree_.find_step_cgroup(task, "cpuacct")) {
  if (lent_cpus) wait_meter_.emplace(job_cgroup_, *lent_cpus);
}

std::optional<CpuTime> UsageSampler::read_cpu_time() const {
  return cpu_step_cgroup_ ? tree_.read_cpu_time(cpu_step_cgroup_->parent_path()) : std::nullopt;
}

CpuWaitMeter::Duration UsageSampler::sample_usage(std::chrono::steady_clock::duration lost_time) {
  const auto busy = read_cpu_time().transform([&](CpuTime total) { return total - initial_cpu_time_; });
  if (wait_meter_) wait_meter_->add_sample(tree_, busy);
  const CpuWaitMeter::Duration cpu_wait = wait_meter_ ? wait_meter_->lost_time() : CpuWaitMeter::Duration{};
  if (busy) cpu_meter_.add_sample(std::chrono::steady_clock::now() - start_ - lost_time - cpu_wait, *busy);
  peak_meter_.add_reading(tree_.read_memory(job_cgroup_));
  return cpu_wait;
}

void UsageSampler::fill_report(UsageReport& report, Bytes max_process_size) {
  peak_meter_.add_process_size(max_process_size);
  report.peak = peak_meter_.get_peak();
  report.mean_memory = peak_meter_.get_mean();
  report.cpu_profile = cpu_meter_.compute_profile();
}

Bytes get_max_child_rss() {
  rusage usage{};
  ::getrusage(RUSAGE_CHILDREN, &usage);
  return Bytes{1024} * usage.ru_maxrss;
}

}  // namespace snugjob::guard
