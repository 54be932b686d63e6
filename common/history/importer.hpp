// Adds jobs to the history for `import` and `sync`, filling in missing usage from Prometheus.
#pragma once

#include "accounting/data_quality.hpp"
#include "accounting/job_sink.hpp"
#include "config/config.hpp"
#include "history/store.hpp"

namespace snugjob {

struct ImportResult {
  HistoryUpdate::Counts counts;
  DataQualityCheck data_quality;     // covers the added jobs
  std::int64_t kill_count = 0;       // added jobs with killed_by_lowering set
  std::int64_t postponed_count = 0;  // jobs not stored because Prometheus failed; a later import can add them
  std::string postpone_reason;
};

// Nothing is persisted until commit().
class HistoryImporter {
 public:
  HistoryImporter(History& history, const Config& config, Seconds now);

  void add(const FinishedJob& job);

  // Returns a sink that passes jobs to `callback`, and falls back to the saved annotations if a stamp was overwritten.
  JobSink make_sink(JobSink::JobCallback callback);

  HistoryUpdate& update() { return update_; }

  // Queries Prometheus for the buffered jobs, and stores them.
  const ImportResult& flush();

  ImportResult commit();

 private:
  void store_job(const FinishedJob& job);

  const Config& config_;
  HistoryUpdate update_;
  std::vector<FinishedJob> jobs_missing_usage_;
  ImportResult result_;
};

}  // namespace snugjob
