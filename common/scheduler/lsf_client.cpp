#include "scheduler/lsf_client.hpp"

#include <algorithm>
#include <ctime>
#include <format>
#include <map>
#include <set>

#include "accounting/lsb_acct_tail.hpp"
#include "base/strings.hpp"
#include "lsf/array_ranges.hpp"
#include "lsf/job_limits.hpp"
#include "lsf/options_to_job.hpp"
#include "lsf/rewrite.hpp"
#include "lsf/starter_coverage.hpp"
#include "os/file.hpp"
#include "scheduler/lsf_listing.hpp"
#include "site/lsf_catalog.hpp"
#include "site/lsf_commands.hpp"
#include "site/lsf_discovery.hpp"

namespace snugjob {
namespace {

constexpr std::size_t max_lsf_ids_per_call = 200;

// bjobs may omit the year, so this picks the latest year that puts `text` at most one day in the future.
double parse_bjobs_timestamp(const std::string& text) {
  const std::time_t now = std::time(nullptr);
  std::tm local_time{};
  ::localtime_r(&now, &local_time);
  if (::strptime(text.c_str(), "%a %b %d %H:%M:%S", &local_time) == nullptr) return 0;
  local_time.tm_isdst = -1;
  if (std::mktime(&local_time) > now + days(1).value) --local_time.tm_year;
  return static_cast<double>(std::mktime(&local_time));
}

// bmod runs the site's esubs as the calling user. LSF does not escape these characters in the parameter file, which
// most esubs source as a shell script.
bool has_shell_metacharacters(std::string_view text) { return text.find_first_of("$`\\\"") != std::string_view::npos; }

ListedJob to_listed_job(const lsf::BjobsEntry& entry, const lsf::ClusterSettings& settings, const Catalog& catalog) {
  lsf::JobOptions options = entry.options;
  options.description.clear();  // to_job() treats a stamped job as not rewritable
  ListedJob listed{.id = entry.id,
                   .job = lsf::to_job(options, settings, catalog),
                   .pending_reason = entry.pending_reason,
                   .annotations = parse_annotations(entry.options.description),
                   .submit_time = parse_bjobs_timestamp(entry.submit_time),
                   .start_time = parse_bjobs_timestamp(entry.start_time),
                   .safe_to_resize = !has_shell_metacharacters(entry.options.requirement + entry.options.description)};
  listed.job.script = {};
  listed.job.identity = lsf::get_job_identity(entry.options);
  listed.job.identity.user = entry.user;
  listed.job.array_size = 1;
  // bjobs omits some of the options that made the esub count slots as tasks, so the stamp shows whether it did.
  const auto& stamp = listed.annotations.stamp;
  if (stamp && stamp->requested_cpus == Cpus{1}) lsf::count_slots_as_tasks(listed.job.request);
  // Otherwise the rounding would look like an edit by the owner, and `sync` would not restore the job.
  if (auto& memory = listed.job.request.memory;
      memory && stamp && stamp->granted_memory &&
      lsf::is_rounded_reservation(memory->amount, *stamp->granted_memory, settings))
    memory->amount = *stamp->granted_memory;
  if (entry.status == "DONE" || entry.status == "EXIT") {
    listed.state = JobState::finished;
  } else if (entry.status != "PEND" && entry.status != "PSUSP") {
    listed.state = JobState::running;
  }
  return listed;
}

// The request holds the granted amounts, and a reconstructed stamp holds the original request.
ListedJob to_listed_finished_job(const FinishedJob& job) {
  const auto to_job_memory = [](std::optional<MiB> memory) {
    return memory ? std::optional(MemoryRequest{*memory, Per::job}) : std::nullopt;
  };
  ListedJob listed{
      .id = job.id, .job = {.identity = job.identity}, .state = JobState::finished, .outcome = job.outcome};
  listed.job.request = {.cpus_per_task = job.granted_cpus ? job.granted_cpus : job.requested_cpus,
                        .memory = to_job_memory(job.granted_memory ? job.granted_memory : job.requested_memory)};
  if (!job.reason) return listed;
  listed.annotations.stamp = Stamp{.requested_memory = to_job_memory(job.requested_memory),
                                   .granted_memory = job.granted_memory,
                                   .requested_cpus = job.requested_cpus.value_or(Cpus{1}),
                                   .granted_cpus = job.granted_cpus,
                                   .reason = *job.reason};
  return listed;
}

}  // namespace

std::vector<ListedJob> LsfClient::list_jobs(const std::optional<std::string>& id) {
  if (id && (id->empty() || !is_digit(id->front())))
    throw InputError(std::format("invalid job id '{}'", sanitize_text(*id)));
  return to_listed_jobs(list_lsf_jobs(config_.lsf, id));
}

std::vector<ListedJob> LsfClient::sample_jobs() { return to_listed_jobs(sample_lsf_jobs(config_.lsf)); }

std::vector<ListedJob> LsfClient::to_listed_jobs(std::vector<lsf::BjobsEntry> entries) {
  const lsf::QueueSnapshot queues = load_lsf_queue_snapshot(config_);
  const Catalog catalog = load_lsf_catalog(config_, config_.instance_types, queues, {});
  std::vector<ListedJob> listed_jobs;
  pending_entries_.clear();
  for (lsf::BjobsEntry& entry : entries) {
    ListedJob& listed = listed_jobs.emplace_back(to_listed_job(entry, config_.lsf.settings, catalog));
    if (is_snapshot_current(queues))
      lsf::apply_starter_coverage(entry.options, config_.lsf.settings, queues, listed.job);
    if (listed.state == JobState::pending) pending_entries_.emplace(listed.id, std::move(entry));
  }
  return listed_jobs;
}

// lsb.acct has no index, so this scans the whole file, and then lsb.acct.1 if `id` was not found.
std::vector<ListedJob> LsfClient::list_finished_jobs(const std::string& id) {
  if (!config_.lsf.accounting) return {};
  std::vector<ListedJob> listed_jobs;
  JobSink sink([&](const FinishedJob& job) {
    if (job.id == id || get_submission_id(job.id) == id) listed_jobs.push_back(to_listed_finished_job(job));
  });
  sink.lsf_settings = config_.lsf.settings;
  follow_lsb_acct(*config_.lsf.accounting, {}, sink);
  if (const std::string rotated_path = *config_.lsf.accounting + ".1"; listed_jobs.empty() && file_exists(rotated_path))
    follow_lsb_acct(rotated_path, {}, sink);
  std::ranges::reverse(listed_jobs);  // latest attempt first
  return listed_jobs;
}

// An inferred element may differ from the samples around it, for example after its owner's bmod.
std::set<std::string> LsfClient::find_misinferred_jobs(const std::vector<ResizeRequest>& requests) const {
  std::vector<std::string> inferred_ids;
  for (const ResizeRequest& request : requests) {
    if (pending_entries_.at(request.job->id).is_inferred) inferred_ids.push_back(request.job->id);
  }
  std::set<std::string> ids(inferred_ids.begin(), inferred_ids.end());
  for (const lsf::BjobsEntry& entry : read_lsf_jobs(config_.lsf, inferred_ids)) {
    if (ids.contains(entry.id) && has_same_request(pending_entries_.at(entry.id), entry)) ids.erase(entry.id);
  }
  return ids;
}

ResizeFailures LsfClient::resize_jobs(const std::vector<ResizeRequest>& requests) {
  ResizeFailures failures{.job_ids = find_misinferred_jobs(requests)};
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> ids_by_settings;
  for (const auto& [listed, memory, annotations] : requests) {
    if (failures.job_ids.contains(listed->id)) continue;
    const lsf::JobOptions options{.requirement = pending_entries_.at(listed->id).options.requirement,
                                  .min_tasks = std::to_string(get_cpu_count(listed->job.request).value)};
    ids_by_settings[{lsf::set_memory_reservation(options, config_.lsf.settings, memory.amount).requirement,
                     annotations}]
        .push_back(listed->id);
  }
  for (const auto& [settings, ids] : ids_by_settings) {
    for (const lsf::JobIdRange& range : lsf::merge_job_ids(ids)) {
      try {
        run_lsf_command(config_.lsf, {"bmod", "-R", settings.first, "-Jd", settings.second, range.argument});
      } catch (const Error& error) {
        failures.errors.emplace_back(error.what());
        failures.job_ids.insert(range.ids.begin(), range.ids.end());
      }
    }
  }
  return failures;
}

// Older bkill releases cannot select only pending jobs, so refresh pending_entries_ first.
void LsfClient::cancel_jobs(const std::vector<std::string>& ids) {
  list_jobs(std::nullopt);
  std::vector<std::string> bkill_arguments{"bkill"};
  for (const std::string& id : ids) {
    if (pending_entries_.contains(id)) bkill_arguments.push_back(id);
    if (bkill_arguments.size() > max_lsf_ids_per_call)
      run_lsf_command(config_.lsf, std::exchange(bkill_arguments, {"bkill"}));
  }
  if (bkill_arguments.size() > 1) run_lsf_command(config_.lsf, bkill_arguments);
}

std::optional<std::int64_t> LsfClient::read_accounting(std::optional<std::int64_t> cursor, Seconds /*now*/,
                                                       JobSink& sink) {
  if (!config_.lsf.accounting) return {};
  return follow_lsb_acct(*config_.lsf.accounting, cursor, sink);
}

}  // namespace snugjob
