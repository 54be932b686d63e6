#include "explain/audit.hpp"

#include <format>

#include "base/strings.hpp"
#include "core/fit/fit.hpp"
#include "core/fit/rejection.hpp"
#include "formats/json.hpp"
#include "scheduler/live_catalog.hpp"
#include "slurm/pending_reason.hpp"

namespace snugjob {
namespace {

Request make_audited_request(const ListedJob& listed_job) {
  Request request = listed_job.job.request;
  // An operator may set a time limit above the partition's MaxTime. Only pending_reason shows that none has done so.
  if (listed_job.pending_reason != "PartitionTimeLimit" && request.partitions.size() <= 1) request.time.reset();
  return request;
}

// One message for each partition that the request fits. Empty if any of those partitions is up.
std::vector<std::string> describe_closed_partitions(Request request, const Catalog& catalog) {
  std::vector<std::string> closed_reasons;
  for (const Partition* partition : catalog.find_partitions(request).value_or(std::vector<const Partition*>{})) {
    request.partitions = {partition->name};
    if (check_fit(request, catalog) == Fit::never) continue;
    if (partition->up) return {};
    closed_reasons.push_back(std::format("partition {} is not up", sanitize_text(partition->name)));
  }
  return closed_reasons;
}

// Slurm's own reason counts where the fit is unknown. For a job that fits, it may be about just one of its partitions,
// or about nodes that are down.
bool is_stuck_by_pending_reason(const ListedJob& listed_job, Fit fit) {
  const std::string& reason = listed_job.pending_reason;
  return slurm::is_permanent_reason(reason) &&
         (fit != Fit::fits || (listed_job.job.request.partitions.size() <= 1 && slurm::is_policy_reason(reason)));
}

// `node_catalog` is `catalog` without its site policy.
std::optional<StuckJob> check_pending_job(const ListedJob& listed_job, const Catalog& catalog,
                                          const Catalog& node_catalog) {
  const Request& listed_request = listed_job.job.request;
  const Request request = make_audited_request(listed_job);
  if (check_fit(request, node_catalog) == Fit::never)
    return StuckJob{&listed_job, true, summarize_request(request, catalog),
                    find_rejection_reasons(request, node_catalog)};
  const Fit fit = check_fit(listed_request, catalog);
  if (fit == Fit::never) {
    // An operator may exempt a job from limits, so only Slurm's reason shows that one applies.
    const bool exceeds_max_time = check_fit(listed_request, node_catalog) == Fit::never;
    const bool is_confirmed = !exceeds_max_time && slurm::is_policy_reason(listed_job.pending_reason);
    StuckJob stuck_job{&listed_job, is_confirmed, summarize_request(listed_request, catalog),
                       find_rejection_reasons(listed_request, catalog)};
    if (!is_confirmed) {
      stuck_job.reasons.emplace_back(exceeds_max_time ? "it can start only if an operator set its time limit"
                                                      : "it can start only if an operator exempted it");
    }
    return stuck_job;
  }
  std::vector<std::string> reasons = describe_closed_partitions(request, node_catalog);
  if (listed_job.pending_reason == "DependencyNeverSatisfied") {
    reasons = {"its dependency can never be satisfied"};
  } else if (is_stuck_by_pending_reason(listed_job, fit)) {
    reasons.push_back("Slurm's reason is " + sanitize_text(listed_job.pending_reason));
  }
  if (reasons.empty()) return {};
  return StuckJob{&listed_job, false, summarize_request(request, catalog), std::move(reasons)};
}

}  // namespace

std::vector<StuckJob> find_stuck_jobs(const std::vector<ListedJob>& jobs, const Catalog& catalog) {
  Catalog node_catalog = catalog;
  node_catalog.site_policy.reset();
  std::vector<StuckJob> stuck_jobs;
  for (const ListedJob& listed_job : jobs) {
    if (listed_job.state != JobState::pending) continue;
    if (auto stuck_job = check_pending_job(listed_job, catalog, node_catalog))
      stuck_jobs.push_back(*std::move(stuck_job));
  }
  return stuck_jobs;
}

QueueAudit audit_queue(const Config& config, bool cancel) {
  const auto scheduler = make_scheduler_client(config);
  const Catalog catalog = fetch_catalog(config, get_site_scheduler(config));
  QueueAudit audit{.jobs = std::make_unique<std::vector<ListedJob>>(scheduler->list_jobs()), .cancelled = cancel};
  audit.stuck_jobs = find_stuck_jobs(*audit.jobs, catalog);
  for (const StuckJob& entry : audit.stuck_jobs) {
    if (entry.never_fits) audit.unsatisfiable_ids.push_back(entry.job->id);
  }
  if (cancel) scheduler->cancel_jobs(audit.unsatisfiable_ids);
  return audit;
}

std::string to_text(const QueueAudit& audit) {
  std::string text;
  for (const auto& [listed_job, never_fits, request_summary, reasons] : audit.stuck_jobs) {
    const char* const state =
        never_fits ? (audit.cancelled ? "could never start, and is cancelled" : "can never start") : "is blocked";
    const JobIdentity& identity = listed_job->job.identity;
    text += std::format("{} ({}, {}) {}\n  requested: {}\n", listed_job->id, sanitize_text(identity.user),
                        sanitize_text(identity.name), state, request_summary);
    for (const std::string& reason : reasons) text += std::format("  but:       {}\n", reason);
  }
  return text;
}

Json::Value to_json(const QueueAudit& audit) {
  Json::Value list = Json::arrayValue;
  for (const auto& [listed_job, never_fits, request_summary, reasons] : audit.stuck_jobs) {
    Json::Value& entry = list.append(Json::objectValue);
    entry["id"] = listed_job->id;
    entry["user"] = listed_job->job.identity.user;
    entry["name"] = listed_job->job.identity.name;
    entry["never_fits"] = never_fits;
    entry["cancelled"] = never_fits && audit.cancelled;
    entry["asked"] = request_summary;
    entry["reasons"] = to_json_array(reasons);
  }
  return list;
}

}  // namespace snugjob
