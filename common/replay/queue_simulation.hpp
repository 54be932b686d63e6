// Runs a queue of jobs on simulated nodes, first in, first out, with backfill from exact run times.
#pragma once

#include <algorithm>
#include <span>

#include "replay/simulated_node.hpp"

namespace snugjob {

// Sums over the jobs of a simulation. A killed job and its rerun count as one job.
struct RunTotals {
  double job_count = 0;
  double run_seconds = 0;      // as recorded
  double wall_seconds = 0;     // on nodes, so including delays, pauses and waiting for CPUs
  double delayed_seconds = 0;  // the part of wall_seconds before the jobs began
  double wait_seconds = 0;     // from submission until the job, or its rerun, began
  double slowed_count = 0;     // took over 25% longer than recorded
  double paused_count = 0;     // for over a second, after they began
  double returned_count = 0;   // went back to the queue before they began, once or more
  double max_pause_seconds = 0;

  [[nodiscard]] double get_lost_seconds() const { return std::max(0.0, wall_seconds - run_seconds); }
  [[nodiscard]] double get_mean_wait_seconds() const { return wait_seconds / job_count; }
  void add_scaled(const RunTotals& other, double weight);
};

struct QueueResult {
  std::size_t submitted_count = 0;  // below the number of jobs if max_operation_count was reached
  RunTotals totals;

  // These cover the time until the last job was allocated, so that the draining of the nodes does not count. They are 0
  // if no time had passed by then.
  double work_rate = 0;   // requested core-seconds completed per second
  Resources utilization;  // the mean fractions of the nodes that were reserved
};

// `jobs` is sorted by submit_time, and each has a positive run time and fits at least one of `nodes`. No more jobs are
// submitted once the nodes' operation counts total max_operation_count.
QueueResult simulate_queue(std::span<const SimulatedJob> jobs, std::span<const Resources> nodes,
                           const GuardModel& guard = {},
                           std::size_t max_operation_count = std::numeric_limits<std::size_t>::max());

}  // namespace snugjob
