// Measures the run time that a job with lowered CPUs loses by waiting for CPUs.
#pragma once

#include <chrono>
#include <map>

#include "guard/node/cpu_control.hpp"

namespace snugjob::guard {

class CpuWaitMeter {
 public:
  using Duration = std::chrono::duration<double>;

  CpuWaitMeter(Path job_cgroup, Cpus requested) : job_cgroup_(std::move(job_cgroup)), requested_(requested) {}

  // `busy` is the job's CPU time so far, if it is known. Threads that end between two samples are assumed to have
  // waited like the others.
  void add_sample(const CgroupTree& tree, std::optional<Duration> busy) {
    constexpr std::size_t max_sampled_threads = 64;
    const auto now = std::chrono::steady_clock::now();
    std::map<pid_t, ThreadTimes> threads;
    Duration run{};
    Duration waiting{};
    for (const ThreadTimes& times : read_thread_times(tree, job_cgroup_, max_sampled_threads)) {
      const ThreadTimes& previous = threads_[times.thread];
      run += std::chrono::nanoseconds(times.run_nanoseconds - previous.run_nanoseconds);
      waiting += std::chrono::nanoseconds(times.wait_nanoseconds - previous.wait_nanoseconds);
      threads[times.thread] = times;
    }
    threads_ = std::move(threads);
    const Duration total_run = busy ? *busy - std::exchange(busy_, *busy) : run;
    if (run > Duration{} && total_run > run) waiting *= total_run / run;
    const Duration interval = now - std::exchange(sample_time_, now);
    lost_time_ += Duration(estimate_lost_seconds(interval.count(), total_run.count(), waiting.count(), requested_));
  }

  [[nodiscard]] Duration lost_time() const { return lost_time_; }

 private:
  Path job_cgroup_;
  Cpus requested_;
  std::map<pid_t, ThreadTimes> threads_;
  std::chrono::steady_clock::time_point sample_time_ = std::chrono::steady_clock::now();
  Duration busy_{};
  Duration lost_time_{};
};

}  // namespace snugjob::guard
