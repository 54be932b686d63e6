#include "sync/job_matching.hpp"

#include <map>

#include "base/strings.hpp"

namespace snugjob {
namespace {

// How far a job's submit time may be from its decision's time. Clocks of LSF submit hosts may be skewed, and a busy
// scheduler registers a job some time after the hook has run.
constexpr double max_seconds_early = 2;
constexpr double max_seconds_late = 30;

// Bounds the search when thousands of jobs have the same name.
constexpr int max_candidates = 100;

using UnmatchedJobs = std::map<std::string_view, std::map<SubmitOrder, const ListedJob*>>;

bool has_same_request(const DecisionLogEntry& decision, const ListedJob& listed_job) {
  const auto& memory = listed_job.job.request.memory;
  return !decision.memory_setting || (memory && memory->amount == *decision.memory_setting);
}

const ListedJob* match_job(const DecisionLogEntry& decision, bool by_request, UnmatchedJobs& unmatched,
                           SubmitOrder& last_matched) {
  auto& candidates = unmatched[decision.name];
  const double time = decision.time.to_double();
  auto entry = candidates.lower_bound({time - max_seconds_early});
  for (int candidate_count = 0; entry != candidates.end() && candidate_count < max_candidates;
       ++entry, ++candidate_count) {
    const auto [order, listed_job] = *entry;
    if (order.submit_time > time + max_seconds_late) break;
    if (by_request && !has_same_request(decision, *listed_job)) continue;
    last_matched = std::max(last_matched, order);
    candidates.erase(entry);
    return listed_job;
  }
  return nullptr;
}

}  // namespace

std::vector<const ListedJob*> match_decisions_to_jobs(const std::vector<DecisionLogEntry>& decisions,
                                                      const std::vector<const ListedJob*>& jobs,
                                                      SubmitOrder& last_matched) {
  std::map<std::string, const ListedJob*> submissions;
  for (const ListedJob* listed_job : jobs) {
    const ListedJob*& earliest = submissions[get_submission_id(listed_job->id)];
    if (earliest == nullptr || listed_job->submit_time < earliest->submit_time)
      earliest = listed_job;  // a requeue resets the submit time
  }
  UnmatchedJobs unmatched;
  for (const auto& [id, listed_job] : submissions) {
    const SubmitOrder order{listed_job->submit_time, parse_double(id).value_or(0)};
    // A requeued job has a new submit time, so only its number shows that it was matched before.
    const auto& report = listed_job->annotations.usage_report;
    const bool was_requeued = report && (report->return_count > 0 || report->restart_count > 0);
    if (was_requeued && order.job_number <= last_matched.job_number) continue;
    if (last_matched < order) unmatched[truncate_log_text(listed_job->job.identity.name)].emplace(order, listed_job);
  }

  // The second iteration matches jobs whose request the scheduler or the owner changed after the decision.
  std::vector<const ListedJob*> matches(decisions.size());
  for (const bool by_request : {true, false}) {
    for (std::size_t index = 0; index < decisions.size(); ++index) {
      const DecisionLogEntry& decision = decisions[index];
      if (matches[index] != nullptr || !decision.job_id.empty() || decision.rejected || decision.is_update) continue;
      matches[index] = match_job(decision, by_request, unmatched, last_matched);
    }
  }
  return matches;
}

}  // namespace snugjob
