// Receives the jobs of every accounting reader, and counts the skipped rows by reason.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/job/finished_job.hpp"
#include "lsf/cluster_settings.hpp"

namespace snugjob {

struct SkippedRows {
  struct Example {
    std::int64_t line = 0;  // 0 if the source has no line numbers
    std::string cause;      // may be empty
  };

  std::int64_t row_count = 0;
  Example first;
  Example other;  // the first row with a different cause, because `first` may be an outlier
};

// Skip reasons shared by several readers. They are keys in the output of `import --json`.
namespace skip_reason {
inline constexpr std::string_view unreadable = "unreadable";
inline constexpr std::string_view unfinished = "not finished";
inline constexpr std::string_view never_started = "never started";
}  // namespace skip_reason

// True if `job` ends later than a wrong time zone can explain. Training takes runs that are much older than a class's
// newest for a late import, so one such job would stop its class from learning.
bool ends_in_future(const FinishedJob& job);

class JobSink {
 public:
  using JobCallback = std::function<void(const FinishedJob&)>;

  explicit JobSink(JobCallback callback) : callback_(std::move(callback)) {}

  // Passes `job` to the callback, or skips it if job.end_time < job.start_time.
  void accept(const FinishedJob& job, std::int64_t line = 0);
  void skip(std::string_view reason, std::int64_t line = 0, std::string_view cause = {});

  [[nodiscard]] std::int64_t accepted_count() const { return accepted_count_; }
  [[nodiscard]] const std::map<std::string, SkippedRows, std::less<>>& skipped() const { return skipped_; }

  // One line per reason, such as "skipped 3 rows: never started (the first on line 12)".
  [[nodiscard]] std::vector<std::string> format_skip_summary() const;

  // Returns the saved copy of a job's annotations, used when another tool has overwritten the stamp. May be unset.
  std::function<std::string(const FinishedJob&)> load_annotations;

  // The scheduler's memory sampling interval. 30 s is the default of Slurm's JobAcctGatherFrequency.
  Seconds sampling_interval{30};

  bool skips_future_jobs = false;  // see ends_in_future()

  // Set by a reader that took times without a zone as local times.
  bool has_local_times = false;

  // The units and reservation scope of the requests in lsb.acct.
  lsf::ClusterSettings lsf_settings;

 private:
  JobCallback callback_;
  std::int64_t accepted_count_ = 0;
  std::map<std::string, SkippedRows, std::less<>> skipped_;
};

}  // namespace snugjob
