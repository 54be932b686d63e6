#include "plan/queue_workload.hpp"

#include <algorithm>
#include <cmath>

#include "core/annotations/original_request.hpp"
#include "core/classify/job_class.hpp"
#include "history/store.hpp"

namespace snugjob::provision {
namespace {

bool is_runnable(const ListedJob& listed_job) {
  const auto has_pending_reason = [&](std::string_view reason) {
    return listed_job.pending_reason.starts_with(reason);
  };
  return listed_job.state != JobState::finished &&
         std::ranges::none_of(std::array{"Dependency", "JobHeld", "BeginTime", "PSUSP"}, has_pending_reason);
}

Seconds estimate_remaining_time(const ListedJob& listed_job, const RunTimes& run_times, const QueueOptions& options) {
  const Seconds limit = listed_job.job.request.time.value_or(Seconds{unbounded});
  const Seconds total_time = std::min(
      limit,
      run_times.get_mean(listed_job.job.identity).value_or(limit.value < unbounded ? limit : options.default_run_time));
  if (listed_job.state != JobState::running || listed_job.start_time <= 0) return total_time;
  // A job past its expected total_time is assumed to run for another `elapsed`, up to its time limit.
  const Seconds elapsed = options.now - Seconds{std::llround(listed_job.start_time)};
  return elapsed < total_time ? total_time - elapsed : std::min(elapsed, limit - elapsed);
}

}  // namespace

void RunTimes::add_job(const FinishedJob& job) {
  if (job.outcome != Outcome::completed || job.end_time < job.start_time) return;
  const auto add_run = [&](RunTotals& totals) {
    totals = {totals.seconds + job.end_time - job.start_time, totals.run_count + 1};
  };
  add_run(site_totals_);
  const std::string name = classify_job(job.identity, rules_).name;
  if (!name.empty()) add_run(class_totals_[{job.identity.user, name}]);
}

std::optional<Seconds> RunTimes::get_mean(const JobIdentity& identity) const {
  const auto found = class_totals_.find({identity.user, classify_job(identity, rules_).name});
  const RunTotals& totals = found == class_totals_.end() ? site_totals_ : found->second;
  if (totals.run_count == 0) return {};
  return Seconds{std::llround(totals.seconds / totals.run_count)};
}

RunTimes load_run_times(const Config& config, const WarningCallback& report_warning) {
  constexpr std::int64_t max_rows = 200'000;
  RunTimes run_times(config.policy.classes);
  try {
    const History history(config.state_dir, Database::Access::read);
    history.for_each_job(std::max<std::int64_t>(0, history.get_last_row_id() - max_rows),
                         [&](const FinishedJob& job) { run_times.add_job(job); });
  } catch (const Error& error) {
    report_warning(std::string("cannot read the history, so jobs are assumed to run until their time limits: ") +
                   error.what());
  }
  return run_times;
}

void add_listed_jobs(Workload& workload, const std::vector<ListedJob>& jobs, const RunTimes& run_times,
                     const QueueOptions& options) {
  for (const ListedJob& listed_job : jobs) {
    if (!is_runnable(listed_job)) continue;
    const bool is_requeueable = listed_job.job.requeue.value_or(false) && !listed_job.job.interactive;
    const Request& request = listed_job.job.request;
    const auto& stamp = listed_job.annotations.stamp;
    workload.add_job(listed_job.id, options.as_requested && stamp ? get_original_request(request, *stamp) : request,
                     is_requeueable, estimate_remaining_time(listed_job, run_times, options),
                     listed_job.job.array_size);
  }
}

}  // namespace snugjob::provision
