#include "accounting/apply_annotations.hpp"

#include <algorithm>
#include <numeric>

#include "core/annotations/original_request.hpp"

namespace snugjob {
namespace {

// The usage report survives a requeue, so its LendingFailure may belong to a previous attempt: compare restart_count.
bool was_reclaimed(const FinishedJob& job, const UsageReport& report) {
  const auto& failure = report.lending_failure;
  if (!failure || failure->cause != LendingFailure::Cause::node_out_of_memory ||
      failure->restart_count != report.restart_count)
    return false;
  return job.outcome != Outcome::completed && (job.granted_memory || job.outcome == Outcome::requeued);
}

void apply_measured_usage(FinishedJob& job, const UsageReport& report) {
  if (job.node_count > 1) return;  // the guard measures only the batch node
  if (report.peak > MiB{0}) {
    job.peak_memory = report.peak;
    job.mean_memory = report.mean_memory;
    job.peak_at_limit = false;
  }
  if (report.cpu_profile.empty()) return;
  job.cpu_profile = report.cpu_profile;
  job.mean_cpus =
      std::reduce(job.cpu_profile.begin(), job.cpu_profile.end()) / static_cast<double>(job.cpu_profile.size());
}

// Sampling misses the spike that caused an OOM kill, so the memory limit is used as a lower bound on peak_memory.
void apply_oom_lower_bound(FinishedJob& job, bool had_full_limit) {
  job.killed_by_lowering = job.granted_memory && !had_full_limit && job.peak_memory < job.requested_memory;
  job.peak_memory = std::max(job.peak_memory, job.killed_by_lowering ? job.granted_memory : job.requested_memory);
  job.peak_at_limit = false;
}

// The guard requeues a job that it cannot start safely before the script begins. Accounting may record that attempt
// before the usage report that counts it is written, with the few MiB of the waiting task.
bool was_returned_to_queue(const FinishedJob& job, const std::optional<Stamp>& stamp,
                           const std::optional<UsageReport>& report) {
  constexpr MiB max_waiting_task_memory{16};
  if (job.outcome != Outcome::requeued || !stamp || stamp->limit_mode != LimitMode::lend) return false;
  if (report && was_reclaimed(job, *report)) return false;
  return job.peak_memory <= max_waiting_task_memory && (!report || (report->return_count > 0 && !report->peak));
}

// The run time and the mean CPU use exclude the time that the job waited for memory on its node.
void exclude_lost_time(FinishedJob& job, const UsageReport& report) {
  const double elapsed = job.end_time - job.start_time;
  const double run_time = std::max(elapsed - (report.paused_time + report.start_delay).to_double(), 1.0);
  if (run_time >= elapsed) return;
  job.end_time = job.start_time + run_time;  // start_time is part of the key of the attempt
  if (job.mean_cpus) *job.mean_cpus *= elapsed / run_time;
}

}  // namespace

void accept_annotated_job(FinishedJob& job, const JobAnnotations& annotations, JobSink& sink, std::int64_t line,
                          KillSource kill_source) {
  const JobAnnotations saved =
      !annotations.stamp && sink.load_annotations ? parse_annotations(sink.load_annotations(job)) : JobAnnotations{};
  const auto& stamp = annotations.stamp ? annotations.stamp : saved.stamp;
  const auto& report = annotations.usage_report ? annotations.usage_report : saved.usage_report;
  if (was_returned_to_queue(job, stamp, report)) return;
  if (stamp) restore_request(job, *stamp);
  if (report) exclude_lost_time(job, *report);
  if (report) apply_measured_usage(job, *report);

  if (report && was_reclaimed(job, *report)) {
    job.outcome = Outcome::out_of_memory;
    job.killed_by_lowering = true;
    job.peak_memory = std::max(report->lending_failure->peak, report->lending_failure->reserved);
  } else if (job.outcome == Outcome::out_of_memory) {
    apply_oom_lower_bound(job, kill_source == KillSource::user_limit || (report && report->lent));
  } else if (kill_source == KillSource::external_signal && job.granted_memory && job.peak_memory > job.granted_memory) {
    job.outcome = Outcome::out_of_memory;
    apply_oom_lower_bound(job, false);
  }
  sink.accept(job, line);
}

}  // namespace snugjob
