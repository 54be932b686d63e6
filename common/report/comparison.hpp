// Compares recorded queue wait and throughput: before and after lowering began, and between control and treated jobs.
#pragma once

#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "report/job_usage.hpp"
#include "report/statistics.hpp"

namespace snugjob {

struct ComparedMetric {
  std::string_view key;    // in the JSON
  std::string_view label;  // with the unit
  RatioDifference difference;
};

// Whole days in UTC.
struct DayRange {
  std::int64_t first_day = 0;  // since the epoch
  std::int64_t day_count = 0;
};

struct PeriodComparison {
  DayRange before;
  DayRange after;
  std::vector<ComparedMetric> metrics;  // empty if either range is
};

class ComparisonBuilder {
 public:
  // Sums over the jobs of one batch.
  struct Activity {
    double attempt_count = 0;
    double finished_count = 0;  // excludes attempts that were requeued, or killed by lowering
    double wait_minutes = 0;
    double used_core_hours = 0;
    double reserved_core_hours = 0;
    double day_count = 0;

    Activity& operator+=(const Activity& other);
  };

  // Call it for every job of the history. A job counts on the day of its end.
  void add_to_timeline(const FinishedJob& job);

  // Call it for the jobs of the reporting period.
  void add_to_experiment(const FinishedJob& job, std::uint64_t class_hash);

  // Compares the days of [from, to] after change_time with at most as long a period before it. change_time defaults to
  // the first submission that was lowered.
  [[nodiscard]] PeriodComparison compare_periods(Seconds from, Seconds to, std::optional<Seconds> change_time) const;

  // The control group is the baseline. Returns nothing if either group is empty.
  [[nodiscard]] std::vector<ComparedMetric> compare_groups(Seconds duration) const;

 private:
  [[nodiscard]] std::vector<Activity> make_batches(const DayRange& range) const;

  std::map<std::int64_t, Activity> by_day_;
  std::optional<double> first_lowering_time_;
  std::unordered_map<std::uint64_t, Activity> treated_by_class_;
  std::unordered_map<std::uint64_t, Activity> control_by_class_;
};

}  // namespace snugjob
