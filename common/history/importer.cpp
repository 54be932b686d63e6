#include "history/importer.hpp"

#include "accounting/prometheus.hpp"

namespace snugjob {
namespace {

// Jobs are buffered, so that one Prometheus query serves many.
constexpr std::size_t max_buffered_jobs = 200;

}  // namespace

HistoryImporter::HistoryImporter(History& history, const Config& config, Seconds now)
    : config_(config), update_(history, config.history.retention, now) {}

void HistoryImporter::add(const FinishedJob& job) {
  if (config_.prometheus.url.empty() || !is_missing_usage(job) || !update_.would_add(job)) return store_job(job);
  jobs_missing_usage_.push_back(job);
  if (jobs_missing_usage_.size() == max_buffered_jobs) flush();
}

JobSink HistoryImporter::make_sink(JobSink::JobCallback callback) {
  JobSink sink(std::move(callback));
  sink.load_annotations = [this](const FinishedJob& job) { return update_.load_annotations(job.id, job.identity); };
  sink.lsf_settings = config_.lsf.settings;
  sink.skips_future_jobs = true;
  return sink;
}

void HistoryImporter::store_job(const FinishedJob& job) {
  if (!update_.add(job)) return;
  result_.data_quality.add_job(job);
  result_.kill_count += int{job.killed_by_lowering};
}

const ImportResult& HistoryImporter::flush() {
  std::vector<FinishedJob> jobs = std::exchange(jobs_missing_usage_, {});
  try {
    if (result_.postpone_reason.empty()) fill_from_prometheus(jobs, config_.prometheus);
  } catch (const Error& error) {
    result_.postpone_reason = error.what();
  }
  if (result_.postpone_reason.empty()) {
    for (const FinishedJob& job : jobs) store_job(job);
  } else {
    result_.postponed_count += std::ssize(jobs);
  }
  return result_;
}

ImportResult HistoryImporter::commit() {
  flush();
  result_.counts = update_.commit();
  return result_;
}

}  // namespace snugjob
