#include "lsf_starter/host_decision.hpp"

#include <algorithm>
#include <tuple>

#include "core/lending/timing.hpp"

namespace snugjob::starter {
namespace {

using namespace std::chrono_literals;
using lending::JobMemory;
using lending::RunState;
using std::chrono::milliseconds;

// Memory bandwidth and the kernel's locks bound the growth on a large host.
constexpr Cpus max_growing_cpus{16};
constexpr milliseconds max_interval_with_lowered_job = 250ms;
constexpr milliseconds max_interval = 1s;

// A monitor that has not updated its claim for this long was stopped with its job, by bstop or preemption.
constexpr milliseconds max_update_age = 5s;

bool is_stale(const HostClaim& claim, milliseconds now) { return now - claim.update_time > max_update_age; }

// Every monitor reads every claim, so a host with many jobs is polled less often, and needs a larger margin.
milliseconds get_min_interval(std::size_t job_count) { return 8ms + milliseconds(job_count / 2); }

JobMemory to_job_memory(const HostClaim& claim, milliseconds now) {
  JobMemory job = claim.memory;
  job.claim = std::max(job.claim, job.used);  // without -M, LSF lets a job exceed its request
  job.is_overdue = job.state == RunState::delayed && now - claim.arrival_time > lending::max_overtaken_time;
  if (is_stale(claim, now)) job.lifetime = lending::Lifetime::suspended;
  return job;
}

// A monitor that has not seen a new job may be in a long interval, during which its job can grow by any amount.
bool is_seen_by_lowered_jobs(const HostClaim& own_claim, const std::vector<HostClaim>& claims) {
  return std::ranges::all_of(claims, [&](const HostClaim& claim) {
    return !claim.memory.is_lowered || claim.memory.state == RunState::delayed ||
           claim.update_time > own_claim.arrival_time || is_stale(claim, own_claim.update_time);
  });
}

bool has_reached_wait_limit(const JobMemory& job, WaitLimit wait_limit, Bytes available_memory) {
  return wait_limit == WaitLimit::expired ||
         (wait_limit == WaitLimit::overdue && job.claim - job.used <= available_memory);
}

}  // namespace

HostDecision decide_run_state(const HostClaim& own_claim, WaitLimit wait_limit, HostState host) {
  const milliseconds now = own_claim.update_time;
  std::vector<HostClaim>& claims = host.other_claims;
  std::erase_if(
      claims, [&](const HostClaim& claim) { return claim.memory.state == RunState::delayed && is_stale(claim, now); });
  claims.push_back(own_claim);
  std::ranges::sort(claims, {}, [](const HostClaim& claim) { return std::tie(claim.arrival_time, claim.file_name); });

  std::vector<JobMemory> jobs;
  Bytes capacity = host.available_memory;
  for (const HostClaim& claim : claims) {
    jobs.push_back(to_job_memory(claim, now));
    if (claim.memory.state != RunState::delayed) capacity += claim.memory.used;
  }
  if (!std::ranges::contains(jobs, true, &JobMemory::is_lowered)) return {RunState::running, max_interval};

  // A job can grow for one interval before it is measured, and for another before other monitors read that.
  const milliseconds min_interval = get_min_interval(jobs.size());
  const Bytes growth_per_millisecond =
      lending::get_max_growth_per_millisecond(std::min(host.cpu_count, max_growing_cpus));
  // LSF dispatches against free memory, so it too would have allocated no more than `capacity`.
  const lending::NodeLimits limits{capacity, capacity, growth_per_millisecond * (2 * min_interval.count())};
  const bool has_delayed_job = std::ranges::contains(jobs, RunState::delayed, &JobMemory::state);
  lending::update_run_states(jobs, limits);

  JobMemory& own_job = jobs[std::ranges::find(claims, own_claim.file_name, &HostClaim::file_name) - claims.begin()];
  if (own_claim.memory.state == RunState::delayed && lending::is_overcommitted(jobs, limits) &&
      !is_seen_by_lowered_jobs(own_claim, claims))
    own_job.state = RunState::delayed;
  if (has_reached_wait_limit(own_job, wait_limit, host.available_memory)) own_job.state = RunState::running;

  milliseconds interval = max_interval_with_lowered_job;
  if (has_delayed_job || own_job.state == RunState::paused) interval = min_interval;
  if (const auto allowance = lending::compute_growth_allowance(jobs, limits))
    interval = std::min(interval, lending::compute_safe_interval(*allowance, limits.margin, growth_per_millisecond));
  return {own_job.state, std::max(interval, min_interval)};
}

}  // namespace snugjob::starter
