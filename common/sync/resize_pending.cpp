#include "sync/resize_pending.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "core/annotations/original_request.hpp"
#include "core/decision/decision.hpp"
#include "core/fit/site_policy.hpp"
#include "model/file_reader.hpp"
#include "os/clock.hpp"
#include "scheduler/live_catalog.hpp"
#include "site/catalog_loader.hpp"
#include "state/suspensions.hpp"

namespace snugjob {
namespace {

// A resize would overwrite an edit that the owner made after the queue was listed, so an older listing is refreshed.
constexpr Seconds max_listing_age{1};

struct ResizableJob {
  const ListedJob* listed_job;
  Stamp stamp;
  MemoryRequest full;
  MemoryRequest current;
  bool is_stamp_missing = false;  // another tool overwrote the stamp, which the guard needs
};

// Returns nullopt unless the job is pending, its stamp is `resizable`, it has no lending failure, and its request still
// matches the stamp.
std::optional<ResizableJob> to_resizable_job(const ListedJob& listed_job, HistoryUpdate& update) {
  if (listed_job.state != JobState::pending || !listed_job.safe_to_resize) return {};
  const auto& current_stamp = listed_job.annotations.stamp;
  const auto stamp =
      current_stamp ? current_stamp : find_stamp(update.load_annotations(listed_job.id, listed_job.job.identity));
  if (!stamp || !stamp->resizable) return {};
  if (listed_job.annotations.get_lending_failure()) return {};

  const Request& request = listed_job.job.request;
  const auto granted = get_granted_memory_request(*stamp);
  const auto full = get_full_memory_request(*stamp);
  const bool has_stamped_cpus =
      request.cpus_per_task.value_or(Cpus{1}) == stamp->granted_cpus.value_or(stamp->requested_cpus);
  if (!granted || !full || request.memory != granted || !has_stamped_cpus) return {};
  return ResizableJob{&listed_job, *stamp, *full, *granted, !current_stamp};
}

std::vector<ResizableJob> find_resizable_jobs(const std::vector<ListedJob>& queue, HistoryUpdate& update) {
  std::vector<ResizableJob> jobs;
  for (const ListedJob& listed_job : queue) {
    if (auto job = to_resizable_job(listed_job, update)) jobs.push_back(*std::move(job));
  }
  return jobs;
}

std::optional<ResizeRequest> compute_resize(const ResizableJob& job, const Decision& decision) {
  const MemoryRequest desired = decision.new_memory.value_or(job.full);
  if (desired == job.current && !job.is_stamp_missing) return {};
  Stamp stamp = job.stamp;
  stamp.previous_memory = job.current.amount;
  stamp.granted_memory = desired == stamp.requested_memory ? std::nullopt : std::optional(desired.amount);
  stamp.reason = decision.memory.reason;
  if (decision.memory.is_lowered()) stamp.limit_mode = decision.limit_mode;
  return ResizeRequest{job.listed_job, desired, set_stamp(job.listed_job->annotations.text, stamp)};
}

bool is_memory_increase(const ResizeRequest& change) {
  return change.memory.amount >= change.job->job.request.memory.value_or(change.memory).amount;
}

// Returns at most config.sync.max_resizes resizes: increases first, then in queue order.
std::vector<ResizeRequest> plan_resizes(const std::vector<ResizableJob>& jobs, const Config& config,
                                        const Catalog& catalog, const std::optional<LendingEvidence>& evidence) {
  const DecisionOptions options{.lending_evidence = evidence ? &*evidence : nullptr};
  Policy policy = config.policy;
  policy.suspensions = load_suspensions(config.state_dir);
  const FileModelReader model(config);
  std::vector<ResizeRequest> changes;
  for (const ResizableJob& job : jobs) {
    auto change =
        compute_resize(job, decide_pending_job(job.listed_job->job, job.stamp, policy, catalog, &model, options));
    if (change) changes.push_back(*std::move(change));
  }
  std::ranges::stable_partition(changes, is_memory_increase);
  changes.erase(changes.begin() + std::min(config.sync.max_resizes, std::ssize(changes)), changes.end());
  return changes;
}

}  // namespace

ResizeResult resize_pending_jobs(std::vector<ListedJob> queue, Seconds listed_at, SchedulerClient& scheduler,
                                 History& history, const Config& config) {
  HistoryUpdate update(history, config.history.retention, listed_at);
  if (std::ranges::none_of(
          queue, [&](const ListedJob& listed_job) { return to_resizable_job(listed_job, update).has_value(); }))
    return {};
  Catalog catalog = load_catalog(config, get_site_scheduler(config));
  // No file has the limits of QOS and associations.
  if (catalog.site_policy && catalog.site_policy->enforces_limits) catalog = fetch_catalog(config, Scheduler::slurm);
  std::optional<LendingEvidence> evidence;
  std::optional<std::string> evidence_error;
  try {
    if (config.policy.memory.guarded != JobFilter{}) evidence = scheduler.fetch_lending_evidence();
  } catch (const Error& error) {
    evidence = LendingEvidence{};
    evidence_error = std::string("cannot read the guard's status, assuming that no node can lend: ") + error.what();
  }
  const auto plan_queue = [&] { return plan_resizes(find_resizable_jobs(queue, update), config, catalog, evidence); };
  std::vector<ResizeRequest> changes = plan_queue();
  if (!changes.empty() && get_current_time() - listed_at > max_listing_age) {
    std::vector<std::string> ids;
    for (const ResizeRequest& change : std::exchange(changes, {})) ids.push_back(change.job->id);
    queue = std::vector<ListedJob>();  // frees the old listing before the new one is allocated
    queue = scheduler.resample_jobs(ids);
    changes = plan_queue();
  }

  const ResizeFailures failures = scheduler.resize_jobs(changes);
  ResizeResult result{.errors = failures.errors};
  if (evidence_error) result.errors.push_back(std::move(*evidence_error));
  for (const ResizeRequest& change : changes) {
    if (failures.job_ids.contains(change.job->id)) continue;
    (is_memory_increase(change) ? result.raised_count : result.lowered_count) += change.job->job.array_size;
    update.save_annotations(change.job->id, change.job->job.identity, change.annotations);
  }
  update.commit();
  return result;
}

}  // namespace snugjob
