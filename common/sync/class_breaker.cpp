#include "sync/class_breaker.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <format>
#include <map>
#include <set>

#include "base/strings.hpp"
#include "core/decision/eligibility.hpp"

namespace snugjob {
namespace {

constexpr std::size_t max_recent_lowered_jobs = 20;
constexpr std::int64_t min_failure_count = 3;
constexpr double significance_level = 0.002;

// A class without unchanged jobs is assumed to fail once in this many jobs.
constexpr double prior_job_count = 10;

struct ClassOutcomes {
  std::deque<bool> lowered_failures;  // of the latest lowered jobs
  std::int64_t unchanged_count = 0;
  std::int64_t unchanged_failure_count = 0;
  FinishedJob last_lowered_failure;
};

bool has_failed(const FinishedJob& job) {
  return job.outcome == Outcome::failed || job.outcome == Outcome::out_of_memory || job.outcome == Outcome::timed_out;
}

bool was_lowered(const FinishedJob& job) { return job.granted_memory || job.granted_cpus || job.killed_by_lowering; }

void add_outcome(const FinishedJob& job, double since, ClassOutcomes& outcomes) {
  if (job.outcome != Outcome::completed && !has_failed(job)) return;
  if (!was_lowered(job)) {
    ++outcomes.unchanged_count;
    outcomes.unchanged_failure_count += int{has_failed(job)};
  } else if (job.end_time > since) {
    outcomes.lowered_failures.push_back(has_failed(job));
    if (outcomes.lowered_failures.size() > max_recent_lowered_jobs) outcomes.lowered_failures.pop_front();
    if (has_failed(job)) outcomes.last_lowered_failure = job;
  }
}

// The probability of at least `min_count` events in `trial_count` independent trials. `probability` is below 1.
double compute_binomial_tail(std::int64_t min_count, std::int64_t trial_count, double probability) {
  double term = std::pow(1 - probability, trial_count);
  double tail = 1;
  for (std::int64_t count = 0; count < min_count; ++count) {
    tail -= term;
    term *= static_cast<double>(trial_count - count) / static_cast<double>(count + 1) * probability / (1 - probability);
  }
  return tail;
}

bool fails_when_lowered(const ClassOutcomes& outcomes) {
  const std::int64_t failure_count = std::ranges::count(outcomes.lowered_failures, true);
  const double unchanged_rate = static_cast<double>(outcomes.unchanged_failure_count + 1) /
                                (static_cast<double>(outcomes.unchanged_count) + prior_job_count);
  return failure_count >= min_failure_count &&
         compute_binomial_tail(failure_count, std::ssize(outcomes.lowered_failures), unchanged_rate) <
             significance_level;
}

std::string describe_failures(const ClassOutcomes& outcomes) {
  return std::format("{} of its last {} lowered jobs failed, such as job {}, against {} of {} unchanged ones",
                     std::ranges::count(outcomes.lowered_failures, true), outcomes.lowered_failures.size(),
                     sanitize_text(outcomes.last_lowered_failure.id), outcomes.unchanged_failure_count,
                     outcomes.unchanged_count);
}

}  // namespace

std::uint64_t hash_user_class(const FinishedJob& job, const Config& config) {
  return hash_user_class(job.identity.user, classify_job(job.identity, config.policy.classes));
}

std::vector<std::string> check_failing_classes(const History& history, std::int64_t last_checked_row, double since,
                                               const Config& config, std::vector<Suspension>& suspensions) {
  const auto is_suspended = [&](std::uint64_t hash) {
    return std::ranges::contains(suspensions, std::optional(hash), &Suspension::class_hash);
  };
  const std::int64_t first_row = history.get_last_row_id() - max_breaker_rows;
  std::map<std::uint64_t, ClassOutcomes> outcomes_by_class;
  std::set<std::string> users;
  history.for_each_job(std::max(last_checked_row, first_row), [&](const FinishedJob& job) {
    if (!has_failed(job)) return;
    const std::uint64_t hash = hash_user_class(job, config);
    if (!was_lowered(job) && !is_suspended(hash)) return;
    outcomes_by_class.try_emplace(hash);
    users.insert(job.identity.user);
  });
  if (users.empty()) return {};
  history.for_each_job(first_row, [&](const FinishedJob& job) {
    if (!users.contains(job.identity.user)) return;
    const auto entry = outcomes_by_class.find(hash_user_class(job, config));
    if (entry != outcomes_by_class.end()) add_outcome(job, since, entry->second);
  });

  std::vector<std::string> messages;
  for (const auto& [hash, outcomes] : outcomes_by_class) {
    if (!fails_when_lowered(outcomes)) {
      // Its unchanged jobs fail too, or its lowered ones are too old to be read.
      std::erase_if(suspensions, [&](const Suspension& suspension) { return suspension.class_hash == hash; });
    } else if (!is_suspended(hash)) {
      suspensions.push_back({.reason = describe_failures(outcomes), .class_hash = hash});
      const JobIdentity& identity = outcomes.last_lowered_failure.identity;
      messages.push_back(std::format("suspending lowering for class {} of user {}",
                                     sanitize_text(classify_job(identity, config.policy.classes).name),
                                     sanitize_text(identity.user)));
    }
  }
  return messages;
}

}  // namespace snugjob
