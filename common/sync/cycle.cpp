#include "sync/cycle.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/run_or_warn.hpp"
#include "os/clock.hpp"
#include "site/lsf_catalog.hpp"
#include "site/slurm_user.hpp"
#include "sync/circuit_breaker.hpp"
#include "sync/collect_jobs.hpp"
#include "sync/metrics.hpp"
#include "sync/pauses.hpp"
#include "sync/resize_pending.hpp"
#include "sync/spool_merge.hpp"
#include "sync/unsatisfiable_jobs.hpp"
#include "training/train.hpp"

namespace snugjob {
namespace {

std::vector<UnfinishedJob> list_unfinished_jobs(const std::vector<ListedJob>& queue) {
  std::vector<UnfinishedJob> jobs;
  for (const ListedJob& listed_job : queue) {
    if (listed_job.state == JobState::finished) continue;
    UnfinishedJob& job = jobs.emplace_back(UnfinishedJob{listed_job.job.identity, {}, listed_job.job.array_size});
    if (listed_job.state == JobState::running) job.start_time = listed_job.start_time;
    if (const auto& stamp = listed_job.annotations.stamp) job.identity.hints = stamp->hints;
  }
  return jobs;
}

}  // namespace

CycleSummary run_sync_cycle(const Config& config, SchedulerClient& scheduler) {
  // The history lock is held for the whole cycle, so that two `sync` processes never resize from different snapshots of
  // the queue.
  History history(config.state_dir);
  const Seconds now = get_current_time();
  CycleSummary summary;
  // An error in the decision log or the metrics becomes a warning, so that it does not block training.
  run_or_warn(summary.warnings, [&] { create_monitoring_directories(config); });
  run_or_warn(summary.warnings, [&] { rotate_spool_files(config); });
  if (get_site_scheduler(config) == Scheduler::lsf) summary.warnings.append_range(refresh_lsf_catalog(config));
  std::vector<ListedJob> queue = scheduler.sample_jobs();
  run_or_warn(summary.warnings, [&] {
    std::ranges::move(merge_spool_files(config, queue, history, now), std::back_inserter(summary.warnings));
  });
  summary.warnings.append_range(list_overdue_pauses(queue));
  run_or_warn(summary.warnings, [&] { write_pause_metrics(queue, config); });
  auto [import_result, warnings] = collect_finished_jobs(queue, scheduler, history, config, now);
  summary.imported_count = import_result.counts.added;
  std::ranges::move(warnings, std::back_inserter(summary.warnings));
  summary.data_quality_warnings = import_result.data_quality.get_warnings();
  summary.warnings.append_range(update_suspensions(queue, history, import_result.kill_count > 0, config, now));
  summary.published = train_model(config, history, list_unfinished_jobs(queue), now).published;

  run_or_warn(summary.warnings, [&] { summary.warnings.append_range(report_unsatisfiable_jobs(queue, config)); });
  ResizeResult resize_result = resize_pending_jobs(std::move(queue), now, scheduler, history, config);
  summary.lowered_count = resize_result.lowered_count;
  summary.raised_count = resize_result.raised_count;
  std::ranges::move(resize_result.errors, std::back_inserter(summary.warnings));
  run_or_warn(summary.warnings, [&] { write_sync_metrics(config, history, now); });
  return summary;
}

void run_sync_loop(Config config, const SyncLoopCallbacks& callbacks) {
  std::vector<std::string> previous_warnings;
  while (true) {
    std::vector<std::string> warnings;
    run_or_warn(warnings, [&] { config = callbacks.read_config(); });
    run_or_warn(warnings, [&] {
      const CycleSummary summary = run_sync_cycle(config, *make_scheduler_client(config));
      warnings.append_range(summary.warnings);
      if (summary.imported_count + summary.lowered_count + summary.raised_count > 0) callbacks.on_change(summary);
    });
    for (const std::string& warning : warnings) {
      if (!std::ranges::contains(previous_warnings, warning)) callbacks.on_warning(warning);
    }
    previous_warnings = std::move(warnings);
    std::this_thread::sleep_for(std::chrono::seconds(config.sync.interval.value));
  }
}

}  // namespace snugjob
