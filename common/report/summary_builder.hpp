// Builds a UsageSummary from one job at a time, in memory that does not grow with the number of jobs.
#pragma once

#include <unordered_map>

#include "accounting/data_quality.hpp"
#include "report/summary.hpp"

namespace snugjob {

struct SummarySettings {
  ReplaySettings replay;  // with the configured policy
  const Catalog& catalog;
  bool is_replay = false;
  Seconds from;  // jobs that ended earlier are not in the totals
  Seconds to;
  std::optional<double> node_hour_price;
  std::optional<Seconds> change_time;  // see ComparisonBuilder::compare_periods()
};

class SummaryBuilder {
 public:
  explicit SummaryBuilder(SummarySettings settings);

  // Pass all jobs of the history, because those before the period train the predictor, bound the recommendations and
  // are the baseline of a comparison.
  void add_recorded_job(const FinishedJob& job);

  void add_replayed_job(const FinishedJob& job, const Allocation& allocation);

  UsageSummary finish() &&;

 private:
  void add_job(const CountedJob& counted_job);
  void add_to_steps(const CountedJob& counted_job);
  void add_to_breakdowns(const CountedJob& counted_job, const Savings& savings);
  ClassUsage& get_class_usage(const CountedJob& counted_job, std::uint64_t class_hash);

  SummarySettings settings_;
  UsageSummary summary_;
  std::unordered_map<std::uint64_t, ClassUsage> classes_;
  SavingsCalculator savings_calculator_;
  PotentialSavingsEstimator potential_savings_;
  ComparisonBuilder comparisons_;
  DataQualityCheck data_quality_;
};

}  // namespace snugjob
