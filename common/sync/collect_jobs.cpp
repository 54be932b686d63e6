#include "sync/collect_jobs.hpp"

#include <unordered_map>

#include "accounting/apply_annotations.hpp"
#include "base/strings.hpp"

namespace snugjob {
namespace {

constexpr std::string_view accounting_cursor_key = "accounting_bookmark";

FinishedJob to_finished_job(const ListedJob& listed_job, Outcome outcome) {
  const Request& request = listed_job.job.request;
  FinishedJob job{.id = listed_job.id,
                  .raw_id = listed_job.raw_id,
                  .identity = listed_job.job.identity,
                  .account = listed_job.job.account,
                  .partition = join(request.partitions, ","),
                  .submit_time = listed_job.submit_time,
                  .start_time = listed_job.start_time,
                  .end_time = listed_job.end_time,
                  .outcome = outcome,
                  .node_count = request.min_nodes.value_or(1),
                  .requested_cpus = get_cpu_count(request),
                  .requested_memory = get_total_memory(request)};
  if (request.time < Seconds{unbounded}) job.requested_time = request.time;
  return job;
}

// For a single-node job, the guard's usage report has all the usage data of accounting, and is available sooner. A
// report without a peak is from an attempt that was returned to the queue.
bool is_measured_by_guard(const ListedJob& listed_job) {
  const auto& report = listed_job.annotations.usage_report;
  return listed_job.job.request.min_nodes <= 1 && report && (report->peak || report->return_count == 0);
}

void import_finished_jobs(const std::vector<ListedJob>& queue, bool measured, JobSink& sink) {
  for (const ListedJob& listed_job : queue) {
    if (!listed_job.outcome || listed_job.start_time == 0 || is_measured_by_guard(listed_job) != measured) continue;
    FinishedJob job = to_finished_job(listed_job, *listed_job.outcome);
    accept_annotated_job(job, listed_job.annotations, sink);
  }
}

// Without accounting, the usage report is the only trace of an attempt that the guard reclaimed. The attempt's end time
// is the requeue time.
void import_reclaimed_attempts(const std::vector<ListedJob>& queue, JobSink& sink) {
  for (const ListedJob& listed_job : queue) {
    const auto failure = listed_job.annotations.get_lending_failure();
    if (!failure || !failure->requeued || failure->cause != LendingFailure::Cause::node_out_of_memory) continue;
    FinishedJob job = to_finished_job(listed_job, Outcome::requeued);
    // The submit time serves as the requeue time, but Slurm resets it only after the job has left COMPLETING.
    const bool is_completing = listed_job.state == JobState::finished && !listed_job.outcome;
    if (is_completing || job.requested_memory <= failure->reserved) continue;
    job.start_time = job.end_time = listed_job.submit_time - 1;
    job.requested_memory = failure->reserved;
    const UsageReport report{.restart_count = failure->restart_count, .lending_failure = failure};
    accept_annotated_job(job, {.stamp = listed_job.annotations.stamp, .usage_report = report}, sink);
  }
}

// Returns the new cursor, or nullopt if the site has no accounting.
std::optional<std::int64_t> import_accounting(const std::vector<ListedJob>& queue, SchedulerClient& scheduler,
                                              std::optional<std::int64_t> cursor, HistoryImporter& importer,
                                              Seconds now, std::vector<std::string>& warnings) {
  std::unordered_map<std::string_view, const ListedJob*> jobs_by_id;
  for (const ListedJob& listed_job : queue) jobs_by_id.emplace(listed_job.id, &listed_job);
  JobSink sink = importer.make_sink([&](const FinishedJob& job) {
    const auto found = jobs_by_id.find(job.id);
    if (found == jobs_by_id.end() || found->second->job.identity.user != job.identity.user) return importer.add(job);
    // Take the comment from the queue: many sites do not store it in accounting, and some workflow engines put the job
    // class in it.
    FinishedJob job_with_comment = job;
    job_with_comment.identity.comment = found->second->job.identity.comment;
    importer.add(job_with_comment);
  });
  cursor = scheduler.read_accounting(cursor, now, sink);
  if (const auto found = sink.skipped().find(skip_reason::unreadable); found != sink.skipped().end()) {
    warnings.push_back("skipped " + format_count(found->second.row_count, "unreadable row") + " of accounting");
  }
  return cursor;
}

}  // namespace

CollectionResult collect_finished_jobs(const std::vector<ListedJob>& queue, SchedulerClient& scheduler,
                                       History& history, const Config& config, Seconds now) {
  CollectionResult result;
  HistoryImporter importer(history, config, now);
  for (const ListedJob& listed_job : queue) {
    if (listed_job.annotations.stamp)
      importer.update().save_annotations(listed_job.id, listed_job.job.identity, listed_job.annotations.text);
  }
  JobSink queue_sink = importer.make_sink([&](const FinishedJob& job) { importer.add(job); });
  import_finished_jobs(queue, true, queue_sink);

  std::optional<std::int64_t> cursor = history.get_metadata(accounting_cursor_key);
  try {
    cursor = import_accounting(queue, scheduler, cursor, importer, now, result.warnings);
    if (!cursor) {
      import_finished_jobs(queue, false, queue_sink);
      import_reclaimed_attempts(queue, queue_sink);
    }
  } catch (const Error& error) {
    if (!importer.update().is_active()) throw;
    result.warnings.push_back(std::string("cannot read accounting, retrying in the next cycle: ") + error.what());
  }
  if (const ImportResult& partial_result = importer.flush(); partial_result.postponed_count > 0) {
    result.warnings.push_back("cannot fetch missing usage from Prometheus, retrying in the next cycle: " +
                              partial_result.postpone_reason);
  } else if (cursor) {
    history.set_metadata(accounting_cursor_key, *cursor);
  }
  result.import_result = importer.commit();
  return result;
}

}  // namespace snugjob
