// Builds the results of the `report` and `replay` commands.
#pragma once

#include "base/progress_callback.hpp"
#include "config/config.hpp"
#include "report/summary.hpp"

namespace snugjob {

struct ReportOptions {
  Seconds period = days(30);
  // For each of `dimensions`, the values to keep; empty keeps all. Accounts are compared without regard to case.
  std::array<std::vector<std::string>, dimensions.size()> filters;
  std::optional<double> node_hour_price;
  std::optional<Seconds> change_time;  // see ComparisonBuilder::compare_periods()
};

struct ReplayOptions {
  std::optional<LimitMode> limit_mode;   // if set, every job is eligible, whatever the configuration
  std::optional<std::string> predictor;  // one of get_predictor_names(); overrides the configured one
};

// These cover the jobs that ended in options.period before `now` or, if there are none, before the newest job's end.
UsageSummary summarize_history(const Config& config, const ReportOptions& options, Seconds now,
                               const ProgressCallback& on_progress = ignore_progress);
UsageSummary summarize_jobs(const Config& config, const JobList& jobs, const ReportOptions& options, Seconds now,
                            const ProgressCallback& on_progress = ignore_progress);

// Replays the configured policy or, if there is no configuration file, the safe configuration.
ReplayReport make_replay_report(const Config& config, const JobList& jobs, const ReplayOptions& options,
                                const ProgressCallback& on_progress = ignore_progress);

}  // namespace snugjob
