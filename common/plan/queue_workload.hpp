// Builds a Workload from the scheduler's queue, with run times estimated from the history.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "generate/catalog_sources.hpp"
#include "plan/workload.hpp"
#include "scheduler/client.hpp"

namespace snugjob::provision {

// The mean run times of completed jobs.
class RunTimes {
 public:
  explicit RunTimes(const ClassRules& rules) : rules_(rules) {}

  void add_job(const FinishedJob& job);

  // The mean of the user's job class, or of the whole site if the class has no completed run.
  [[nodiscard]] std::optional<Seconds> get_mean(const JobIdentity& identity) const;

 private:
  struct RunTotals {
    double seconds = 0;
    double run_count = 0;
  };

  const ClassRules& rules_;
  std::map<std::pair<std::string, std::string>, RunTotals> class_totals_;
  RunTotals site_totals_;
};

// Reads the newest jobs of the history. If the history is unreadable, reports a warning and returns what was read.
RunTimes load_run_times(const Config& config, const WarningCallback& report_warning);

struct QueueOptions {
  Seconds now;
  Seconds default_run_time;   // for a job with neither history nor a time limit
  bool as_requested = false;  // use the original request of lowered jobs
};

// Running jobs are added with their remaining time. Jobs that are held, or pending on a dependency or a begin time, are
// skipped.
void add_listed_jobs(Workload& workload, const std::vector<ListedJob>& jobs, const RunTimes& run_times,
                     const QueueOptions& options);

}  // namespace snugjob::provision
