// The resources requested, reserved and used in a period, from recorded or replayed jobs.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "replay/summary.hpp"
#include "replay/throughput.hpp"
#include "report/comparison.hpp"
#include "report/potential_savings.hpp"

namespace snugjob {

// A time range divided into equal steps.
struct TimeAxis {
  Seconds start;
  Seconds step{1};
  std::size_t step_count = 0;

  // Covers [from, to] with at most about 150 steps of a round duration, each at least min_step.
  static TimeAxis make_for_range(Seconds from, Seconds to, Seconds min_step = Seconds{1});

  [[nodiscard]] Seconds get_step_start(std::size_t index) const {
    return start + step * static_cast<std::int64_t>(index);
  }
  [[nodiscard]] std::size_t get_step_index(double time) const;  // clamped to the first or last step
};

// The largest values among the jobs of a class, which its recommended flags must cover.
struct ClassMaxima {
  MiB node_peak;
  MiB peak_per_cpu;  // per requested CPU
  double used_cpus_per_task = 0;
  std::int64_t task_count = 1;
  bool spans_nodes = false;

  void add_job(const FinishedJob& job);
};

// Usage of one job class of one user.
struct ClassUsage {
  std::string user;
  std::string name;  // empty for jobs without a descriptive name
  Usage usage;
  std::int64_t jobs_at_limit = 0;
  double node_hours = 0;            // of the jobs that `usage.memory` counts
  double requested_core_hours = 0;  // likewise
  double task_hours = 0;            // of the jobs that `usage.cpus` counts
  ClassMaxima maxima;
  std::string flags;  // recommended; sufficient for every job of the class, or empty

  [[nodiscard]] MiB get_mean_request() const;  // per node
};

// A property of jobs by which a report is filtered and broken down.
struct Dimension {
  std::string_view name;
  const std::string& (*get_value)(const FinishedJob&);
};

inline constexpr auto dimensions = std::to_array<Dimension>({
    {"account", [](const FinishedJob& job) -> const std::string& { return job.account; }},
    {"user", [](const FinishedJob& job) -> const std::string& { return job.identity.user; }},
    {"partition", [](const FinishedJob& job) -> const std::string& { return job.partition; }},
});

// Usage of one account, user or partition.
struct GroupUsage {
  Usage usage;
  Savings savings;
  double wait_minutes = 0;  // as recorded, in total

  [[nodiscard]] double get_mean_wait_minutes() const { return wait_minutes / static_cast<double>(usage.job_count); }
};

struct UsageSummary {
  bool is_replay = false;
  Seconds from;
  Seconds to;
  TimeAxis axis;
  std::vector<Usage> steps;  // a job is counted in the step in which it ended
  Usage total;
  std::int64_t measured_job_count = 0;  // jobs whose memory request and peak are known
  std::int64_t lowered_job_count = 0;

  Savings savings;
  bool has_default_nodes = false;  // the site's nodes are unknown, so savings.node_hours is of default_node
  PotentialSavings potential;
  std::int64_t unscheduled_memory_job_count = 0;  // in partitions that do not schedule memory

  std::map<Reason, std::int64_t> jobs_by_reason;
  std::array<Usage, experiment_groups.size()> groups;
  std::vector<ClassUsage> wasteful_classes;  // by unused memory, descending
  std::vector<ClassUsage> classes_at_limit;  // by jobs_at_limit, descending
  std::int64_t jobs_at_limit = 0;

  std::array<std::map<std::string, GroupUsage>, dimensions.size()> breakdowns;  // in the order of `dimensions`
  std::optional<std::size_t> selected_dimension;                                // the one to list in full

  PeriodComparison before_and_after;
  std::vector<ComparedMetric> control_and_treated;
  ClusterEstimate simulation;  // only in a replay

  TimeAxis daily_axis;                        // without steps if rejections are not known for the selected jobs
  std::vector<std::int64_t> rejected_counts;  // one count per step of daily_axis
  std::vector<std::int64_t> accepted_unsatisfiable_counts;

  std::string selection;              // the filter or the replayed policy, in words; may contain user-supplied text
  std::vector<std::string> findings;  // data quality warnings

  [[nodiscard]] double sum_potential_gib_hours(bool (*is_included)(const Exclusion&)) const;
};

struct ReplayReport {
  LimitMode limit_mode = LimitMode::lend;  // lend if the policy has the guard on any node
  std::vector<Allocation> allocations;     // by the selected predictor, one per job
  UsageSummary usage;                      // of `allocations`
  std::vector<ReplaySummary> predictors;   // the selected one first
};

// Reads the daily counts of unsatisfiable requests, starting at `since`, from the collector's counters.
void add_rejections(const std::string& state_dir, Seconds since, UsageSummary& summary);

}  // namespace snugjob
