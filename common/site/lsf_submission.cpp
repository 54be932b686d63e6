#include "site/lsf_submission.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <format>

#include "base/error.hpp"
#include "lsf/bsub_command.hpp"
#include "lsf/job_limits.hpp"
#include "lsf/options_to_job.hpp"
#include "lsf/rewrite.hpp"
#include "lsf/starter_coverage.hpp"
#include "os/clock.hpp"
#include "site/lsf_catalog.hpp"
#include "site/lsf_conf.hpp"
#include "site/lsf_discovery.hpp"

namespace snugjob {
namespace {

// If LSF's commands fail, an older host list rejects nothing.
constexpr Seconds max_unconfirmed_age = days(1);

// bsub applies LSB_DEFAULTQUEUE without showing it in the parameter file.
lsf::JobOptions apply_default_queue(lsf::JobOptions options) {
  const char* const queues = std::getenv("LSB_DEFAULTQUEUE");
  if (queues != nullptr && options.queues.empty() && options.modify.empty()) options.queues = queues;
  return options;
}

Seconds get_modification_time(const std::optional<std::string>& path) {
  struct stat status{};
  return Seconds{path && ::stat(path->c_str(), &status) == 0 ? status.st_mtime : 0};
}

}  // namespace

LsfSubmission::LsfSubmission(const Config& config, std::vector<NodeType> configured_types, lsf::JobOptions options,
                             std::string user)
    : config_(config),
      options_(apply_default_queue(std::move(options))),
      user_(std::move(user)),
      queues_(load_lsf_queue_snapshot(config)),
      configured_type_count_(std::ssize(configured_types)),
      catalog_(load_lsf_catalog(config, std::move(configured_types), queues_, lsf::find_referenced_hosts(options_))) {
  build_job();
}

void LsfSubmission::build_job() {
  job_ = lsf::to_job(options_, config_.lsf.settings, catalog_);
  lsf::apply_queue_limits(options_, config_.lsf.settings, queues_, job_);
  if (is_snapshot_current(queues_)) lsf::apply_starter_coverage(options_, config_.lsf.settings, queues_, job_);
  job_.identity.user = user_;
  for (char** entry = environ; *entry != nullptr; ++entry) apply_environment_entry(*entry, job_);
}

// Each esub may get an empty modify file, of which the last value wins. Beside another esub, a change could then erase
// that esub's changes, and a rejected job could be one that it makes fit.
Decision LsfSubmission::make_decision(const std::function<Decision(const Job&, const Catalog&)>& decide) {
  const auto lsf_conf = find_system_lsf_conf();
  const std::vector<std::string> other_esubs =
      find_other_esubs(lsf_conf ? LsfParameters(*lsf_conf) : LsfParameters(), options_.applications);
  if (!other_esubs.empty()) {
    warnings_.push_back(std::format("LSF also runs {}, so the job is neither rejected nor changed",
                                    sanitize_text(join(other_esubs, ", "))));
    job_.rewritable = false;
  }
  Decision decision = decide(job_, catalog_);
  decision.rejected = decision.rejected && other_esubs.empty();
  if (decision.rejected && !is_catalog_current()) {
    if (fetch_live_catalog()) {
      decision = decide(job_, catalog_);
    } else if (may_fit_changed_cluster()) {
      decision.rejected = false;
    }
  }
  if (!lsf::would_lower_memory_limit(options_, config_.lsf.settings, decision)) return decision;
  lsf::count_slots_as_tasks(job_.request);
  return decide(job_, catalog_);
}

bool LsfSubmission::has_unlisted_host() const {
  return std::ranges::any_of(lsf::find_referenced_hosts(options_), [&](const std::string& host) {
    return !parse_integer(host) && host != "others" && !catalog_.type_index_by_node.contains(host);
  });
}

bool LsfSubmission::is_catalog_current() const {
  return !config_.lsf.discover || (is_snapshot_current(queues_) && !has_unlisted_host());
}

// Hosts are added, and Boolean resources are reassigned, more often than the largest host is replaced.
bool LsfSubmission::may_fit_changed_cluster() const {
  const Seconds listed_at = std::max(queues_.created_at, get_modification_time(config_.lsf.lshosts));
  if (get_current_time() - listed_at > max_unconfirmed_age || has_unlisted_host()) return true;
  Catalog without_resources = catalog_;
  for (NodeType& type : without_resources.types) type.features.clear();
  Request request = lsf::to_job(options_, config_.lsf.settings, without_resources).request;
  request.partial = job_.is_update;
  return check_fit(request, catalog_) != Fit::never;
}

bool LsfSubmission::fetch_live_catalog() {
  constexpr Seconds command_timeout{2};
  try {
    lsf::ClusterSnapshot snapshot = fetch_lsf_snapshot(config_, command_timeout, warnings_);
    queues_ = snapshot.queues;
    catalog_ = make_lsf_catalog(config_, {catalog_.types.end() - configured_type_count_, catalog_.types.end()},
                                std::move(snapshot), lsf::find_referenced_hosts(options_));
  } catch (const Error& error) {
    warnings_.push_back(std::format("the host list may be out of date, and cannot be confirmed ({})", error.what()));
    return false;
  }
  build_job();
  return true;
}

OptionFormatter LsfSubmission::make_option_formatter() const {
  return [this](const Suggestion& suggestion) {
    return lsf::format_options(suggestion, options_, config_.lsf.settings, catalog_);
  };
}

std::string LsfSubmission::format_lowered_flags(const Decision& decision) const {
  lsf::JobOptions after = lsf::apply_decision(options_, config_.lsf.settings, decision);
  after.description = options_.description;
  return lsf::format_changed_flags(options_, after);
}

}  // namespace snugjob
