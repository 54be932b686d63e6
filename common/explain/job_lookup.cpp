#include "explain/job_lookup.hpp"

#include <algorithm>
#include <format>

#include "base/run_or_warn.hpp"
#include "base/strings.hpp"
#include "decision_log/query.hpp"
#include "explain/audit.hpp"
#include "scheduler/live_catalog.hpp"

namespace snugjob {
namespace {

void restore_lending_failure(const Config& config, ListedJob& listed_job) {
  if (listed_job.annotations.get_lending_failure()) return;
  const auto failure = find_lending_failure(config, listed_job.job.identity.user, listed_job.id);
  if (!failure) return;
  auto& report = listed_job.annotations.usage_report;
  if (!report) report.emplace();
  report->lending_failure = failure;
}

void add_blocking_reasons(const ListedJob& listed_job, const Config& config, JobExplanation& explanation) {
  const Catalog catalog = fetch_catalog(config, get_site_scheduler(config));
  const std::vector<ListedJob> single_job{listed_job};
  for (const StuckJob& stuck_job : find_stuck_jobs(single_job, catalog)) {
    explanation.never_starts = stuck_job.never_fits;
    explanation.blocking_reasons = stuck_job.reasons;
  }
}

}  // namespace

JobLookupResult look_up_job(const std::string& id, const std::string& user, const Config& config) {
  if (id.empty() || !is_digit(id.front()) || id.find_first_not_of("0123456789_+[]") != std::string::npos)
    throw InputError(
        std::format("'{}' is not a job id; an sbatch or bsub command line goes after --", sanitize_text(id)));
  JobLookupResult result;
  const auto scheduler = make_scheduler_client(config);
  std::vector<ListedJob> jobs = scheduler->list_jobs(id);
  if (jobs.empty()) run_or_warn(result.warnings, [&] { jobs = scheduler->list_finished_jobs(id); });
  std::optional<DecisionLogEntry> log_entry;
  run_or_warn(result.warnings, [&] {
    log_entry = find_decision(config, jobs.empty() ? user : jobs.front().job.identity.user,
                              jobs.empty() ? id : jobs.front().id);
  });

  if (jobs.empty()) {
    if (!log_entry) {
      result.warnings.insert(result.warnings.begin(),
                             std::format("job {} was not found in the scheduler or in the decision log of user {}", id,
                                         sanitize_text(user)));
      throw InputError(join(result.warnings, "; "));
    }
    result.explanation = make_job_explanation(*log_entry, user);
    return result;
  }
  ListedJob& listed_job = jobs.front();
  run_or_warn(result.warnings, [&] { restore_lending_failure(config, listed_job); });
  if (jobs.size() > 1)
    result.warnings.push_back(
        std::format("job {} has {} array tasks or components; only the first is shown", id, jobs.size()));
  result.explanation = make_job_explanation(listed_job, log_entry);
  if (listed_job.state == JobState::pending)
    run_or_warn(result.warnings, [&] { add_blocking_reasons(listed_job, config, result.explanation); });
  return result;
}

}  // namespace snugjob
