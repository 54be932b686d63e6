// One simulated node. The guard's lending policy decides which of its jobs begin and grow, and jobs with lowered CPUs
// share the cores that no other job holds.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "core/lending/policy.hpp"
#include "replay/node_model.hpp"

namespace snugjob {

// Accounting gives only a job's peak memory and mean CPUs. The job is assumed to run in four stages of equal length,
// one of them at its peak, and to be either idle or using all of its requested CPUs.
struct SimulatedJob {
  Resources reserved;
  double limit_mib = 0;  // above reserved.mib if the job may borrow
  double peak_mib = 0;
  double limit_cpus = 1;  // above reserved.cpus if the job may borrow
  double requested_cpus = 1;
  double busy_fraction = 1;  // of run_seconds
  double run_seconds = 0;    // with all that it requested
  std::uint32_t seed = 0;    // selects the order of the stages
  double submit_time = 0;
  bool has_time_limit = true;           // or it is unknown
  const SimulatedJob* rerun = nullptr;  // set if the job is killed, which happens just before its end
};

// The defaults are the guard's.
struct GuardModel {
  double margin_mib_per_cpu = 48;     // a growing job is paused two margins before the node is unsafe
  double start_timeout_seconds = 30;  // for a job's first delay; it doubles with each return to the queue
};

struct JobRun {
  const SimulatedJob* job;
  double allocation_time = 0;
  double return_time = 0;      // when it returns to the queue if it is still delayed
  double delayed_seconds = 0;  // on the node, before it began
  double paused_seconds = 0;
  double progress_seconds = 0;  // the part of job->run_seconds that is done
  bool has_returned = false;
};

class SimulatedNode {
 public:
  static constexpr double never = std::numeric_limits<double>::infinity();

  SimulatedNode(const Resources& capacity, const GuardModel& guard);

  [[nodiscard]] const Resources& capacity() const { return capacity_; }
  [[nodiscard]] const Resources& unreserved() const { return unreserved_; }
  [[nodiscard]] double next_event_time() const { return next_event_time_; }

  // A deterministic measure of the computation spent on this node.
  [[nodiscard]] std::size_t operation_count() const { return operation_count_; }

  // unreserved() must contain job.reserved. `job` must outlive its run.
  void add_job(const SimulatedJob& job, double now, double start_timeout_seconds);

  // `now` must not be after next_event_time(). Returns the jobs that have ended or return to the queue.
  std::vector<JobRun> advance_to(double now);

  // When `required` will be unreserved if no job is slowed from now on, or `never`.
  [[nodiscard]] double estimate_availability_time(const Resources& required) const;

  // The requested core-seconds that the jobs still on the node have completed, without attempts that will be killed.
  [[nodiscard]] double get_partial_work() const;

 private:
  struct ActiveRun : JobRun {
    std::size_t phase_index = 0;
    double phase_end_seconds = 0;  // in terms of progress_seconds
    Bytes required_memory;
    bool is_busy = true;
    double speed = 0;
  };

  void begin_phase(ActiveRun& run) const;
  void accumulate_progress(double now);
  [[nodiscard]] Bytes compute_allowance(std::size_t index) const;
  void grow_jobs();
  void apply_lending_policy();
  void share_cpus();
  void schedule_next_event();

  Resources capacity_;
  Resources unreserved_;
  lending::NodeLimits limits_;
  std::vector<ActiveRun> runs_;             // in order of arrival
  std::vector<lending::JobMemory> memory_;  // one for each of runs_
  double update_time_ = 0;
  double next_event_time_ = never;
  std::size_t operation_count_ = 0;
};

}  // namespace snugjob
