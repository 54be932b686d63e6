#include "lsf_starter/lsf_job.hpp"

#include <algorithm>
#include <cstdlib>
#include <format>

#include "base/strings.hpp"
#include "site/lsf_commands.hpp"
#include "site/lsf_discovery.hpp"
#include "state/error_log.hpp"

namespace snugjob::starter {
namespace {

constexpr Seconds command_timeout{15};

std::string get_job_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string format_job_id(LsfJobId job) {
  return job.array_index > 0 ? std::format("{}[{}]", job.number, job.array_index) : std::to_string(job.number);
}

// The job's PATH is its owner's, and may have wrappers of LSF's commands.
std::string run_job_command(const Config& config, std::vector<std::string> arguments) {
  const std::string directory = get_job_variable("LSF_BINDIR");
  if (!directory.empty()) arguments.front().insert(0, directory + "/");
  return run_lsf_command(config.lsf, std::move(arguments), command_timeout);
}

// LSB_MCPU_HOSTS is "HOST COUNT HOST COUNT...", and begins with this host.
std::int64_t get_local_slot_count() {
  const std::vector<std::string> tokens = split_tokens(get_job_variable("LSB_MCPU_HOSTS"));
  return std::clamp<std::int64_t>(tokens.size() > 1 ? parse_integer(tokens[1]).value_or(1) : 1, 1, unbounded);
}

lsf::JobClaim query_job_claim(const Config& config, LsfJobId job) {
  const std::string id = format_job_id(job);
  const std::vector<lsf::BjobsEntry> entries = lsf::parse_bjobs(run_job_command(config, {"bjobs", "-UF", id}));
  const auto entry = std::ranges::find(entries, id, &lsf::BjobsEntry::id);
  if (entry == entries.end()) throw SchedulerError("bjobs", "the output has no unambiguous entry for the job");
  return lsf::compute_job_claim(*entry, get_local_slot_count(), config.lsf.settings, load_lsf_queue_snapshot(config));
}

// Reads the limit again, because the owner may have changed or removed it.
std::chrono::minutes extend_run_limit(const Config& config, LsfJobId job, std::chrono::minutes step) {
  try {
    const lsf::JobClaim claim = query_job_claim(config, job);
    if (!claim.run_limit) return step;
    const auto [duration, host] = *claim.run_limit;
    const std::int64_t minute_count = ceil_divide(duration.value, 60);
    if (claim.listed_run_limit) step = std::chrono::minutes(claim.listed_run_limit->value / 60 - minute_count);
    const std::string value = std::format("{}{}{}", minute_count + step.count(), host.empty() ? "" : "/", host);
    run_job_command(config, {"bmod", "-W", value, format_job_id(job)});
    return step;
  } catch (const Error& error) {
    log_esub_error(std::format("job {}: cannot extend the run limit: {}", format_job_id(job), error.what()));
    return {};
  }
}

}  // namespace

lsf::JobClaim fetch_job_claim(const Config& config, LsfJobId job) {
  try {
    return query_job_claim(config, job);
  } catch (const Error& error) {
    log_esub_error(std::format("job {}: cannot read the request: {}", format_job_id(job), error.what()));
  }
  // Whether the job may be paused is unknown, so it holds its whole request.
  const std::string slots = get_job_variable("SNUGJOB_ASKED_SLOTS");
  const std::int64_t slot_count =
      std::clamp<std::int64_t>(parse_integer(slots).value_or(get_local_slot_count()), 1, unbounded);
  const lsf::BjobsEntry entry{
      .options = {.requirement = get_job_variable("SNUGJOB_ASKED_RES_REQ"), .min_tasks = std::to_string(slot_count)}};
  return lsf::compute_job_claim(entry, slot_count, config.lsf.settings, {});
}

void RunLimitExtender::update(std::chrono::milliseconds lost_time) {
  using namespace std::chrono_literals;
  if (attempt_.valid()) {
    if (attempt_.wait_for(0s) != std::future_status::ready) return;
    const std::chrono::minutes added = attempt_.get();
    has_failed_ = added <= 0min;
    extension_ += added;
    next_attempt_lost_time_ = has_failed_ ? lost_time + 1min : extension_ - 15s;
  }
  if (lost_time < next_attempt_lost_time_) return;
  // The step grows with the wait, which bounds the number of calls to mbatchd.
  const auto step = std::max({1min, extension_ / 4, std::chrono::ceil<std::chrono::minutes>(lost_time) - extension_});
  attempt_ = std::async(std::launch::async, extend_run_limit, std::cref(config_), job_, step);
}

}  // namespace snugjob::starter
