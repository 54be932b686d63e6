#include "sync/unsatisfiable_jobs.hpp"

#include <algorithm>
#include <format>

#include "base/strings.hpp"
#include "core/fit/fit.hpp"
#include "scheduler/live_catalog.hpp"
#include "slurm/pending_reason.hpp"

namespace snugjob {

std::vector<std::string> report_unsatisfiable_jobs(const std::vector<ListedJob>& queue, const Config& config) {
  const auto is_suspect = [](const ListedJob& listed_job) {
    const std::string& reason = listed_job.pending_reason;
    return listed_job.job.scheduler == Scheduler::slurm && listed_job.state == JobState::pending &&
           (slurm::is_policy_reason(reason) || slurm::is_permanent_reason(reason));
  };
  if (config.policy.fit == Mode::off || std::ranges::none_of(queue, is_suspect)) return {};
  const Catalog catalog = fetch_slurm_catalog(config, slurm::FitContext::queue);
  std::vector<std::string> ids;
  for (const ListedJob& listed_job : queue) {
    if (is_suspect(listed_job) && check_fit(listed_job.job.request, catalog) == Fit::never)
      ids.push_back(listed_job.id);
  }
  if (ids.empty()) return {};
  return {std::format("{} can never start: {}; `snugjob audit` gives the reasons",
                      format_count(std::ssize(ids), "queued job"), sanitize_text(join(ids, ", ")))};
}

}  // namespace snugjob
