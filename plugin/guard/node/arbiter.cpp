#include "guard/node/arbiter.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <mutex>
#include <ranges>
#include <thread>

#include "core/lending/timing.hpp"
#include "guard/node/cpu_control.hpp"
#include "guard/node/freezer.hpp"
#include "guard/node/signals.hpp"
#include "guard/policy/cache_reclaim.hpp"
#include "os/file.hpp"

namespace snugjob::guard {
namespace {

using namespace std::chrono_literals;
using lending::Lifetime;
using lending::RunState;

constexpr Clock::duration min_interval = 4ms;
constexpr Clock::duration max_interval = 1s;
constexpr Clock::duration max_interval_during_pause = 20ms;
constexpr Clock::duration max_interval_during_delay = 100ms;
constexpr std::int64_t freeze_latency_milliseconds = 4;
constexpr std::int64_t jobs_measured_per_millisecond = 10;

// Page cache that has not been reclaimed after this long is pinned, or cannot be written back.
constexpr Clock::duration max_reclaim_pause = 10s;

Lifetime get_lifetime(const JobEntry& job, const JobTable& table) {
  if (job.is_ending || job.has_exited) return Lifetime::ending;
  if (job.is_suspended) return Lifetime::suspended;
  const bool is_bounded = job.loan.lends_memory() && job.has_time_limit && !table.has_submitted_jobs(job.job_id);
  return is_bounded ? Lifetime::bounded : Lifetime::indefinite;
}

void raise_thread_priority() {
  const sched_param parameters{.sched_priority = 1};
  if (::sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &parameters) != 0)
    ::setpriority(PRIO_PROCESS, ::gettid(), -20);
}

// Waits for the role and runs updates, without end. An update that fails is retried.
[[noreturn]] void run_updates(Arbiter& arbiter) {
  for (bool has_role = false;;) {
    Clock::duration interval = max_interval_during_pause;
    try {
      if (!has_role) arbiter.table().acquire_arbiter_role();
      has_role = true;
      const std::scoped_lock lock(arbiter.table());
      interval = arbiter.update();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): Slurm's log may be closed if the step is ending
    }
    has_role ? arbiter.table().get_arbiter_wakeup().wait_for(interval) : std::this_thread::sleep_for(max_interval);
  }
}

}  // namespace

struct Arbiter::Snapshot {
  std::vector<JobEntry*> entries;
  std::vector<lending::JobMemory> jobs;  // one for each entry
  std::vector<MemoryReading> readings;   // likewise, once the jobs are measured
  lending::NodeLimits limits;
};

Arbiter::Arbiter(JobTable& table, CgroupTree tree, Cpus cpu_count)
    : table_(table),
      tree_(std::move(tree)),
      growth_per_millisecond_(lending::get_max_growth_per_millisecond(cpu_count)) {}

void Arbiter::remove_job(JobEntry& job) {
  if (job.is_frozen) thaw_job(tree_, job.freezer.to_path());
  if (job.loan.lends_cpus()) CpuControl(tree_, job.job_id, job.cgroup.to_path()).remove_cgroups();
  table_.remove_job(job);
  update_cpus();
}

void Arbiter::update_cpus() {
  const std::vector<JobEntry*> entries = table_.list_jobs();
  if (std::ranges::none_of(entries, &Loan::lends_cpus, &JobEntry::loan)) return;
  auto jobs = entries | std::views::transform(&JobEntry::cpus) | std::ranges::to<std::vector>();
  assign_cpus(jobs, read_node_cpus(tree_) & ~table_.get_node().specialized_cpus);
  for (const auto& [entry, cpus] : std::views::zip(entries, jobs)) {
    // The write fails for a job that has no task yet. Its step then applies the assignment.
    if (std::exchange(entry->cpus.assigned, cpus.assigned) != cpus.assigned)
      std::ignore = CpuControl(tree_, entry->job_id, entry->cgroup.to_path()).set_cpus(cpus.assigned);
  }
}

// The processes of a job whose slurmstepd has died stay under the policy, but nothing enforces their time limit.
void Arbiter::remove_abandoned_jobs() {
  for (JobEntry* const job : table_.list_jobs()) {
    if (job->batch_process == 0 || ::kill(job->batch_process, 0) == 0 || errno != ESRCH) continue;
    job->has_time_limit = job->is_suspended = false;
    job->is_overdue = true;
    if (job->state == RunState::delayed || !has_processes(job->cgroup.to_path())) remove_job(*job);
  }
}

Arbiter::Snapshot Arbiter::describe_jobs(Clock::time_point now) const {
  Snapshot snapshot{.entries = table_.list_jobs()};
  for (const JobEntry* const job : snapshot.entries) {
    snapshot.jobs.push_back({.claim = to_bytes(job->loan.requested),
                             .reserved = to_bytes(job->loan.reserved),
                             .is_lowered = job->loan.lends_memory(),
                             .state = job->state,
                             .is_overdue = job->state == RunState::delayed
                                               ? now - job->state_time > lending::max_overtaken_time
                                               : job->is_overdue});
  }
  const std::int64_t reaction_milliseconds =
      min_interval / 1ms + freeze_latency_milliseconds + std::ssize(snapshot.jobs) / jobs_measured_per_millisecond;
  const Bytes schedulable = table_.get_node().schedulable;
  snapshot.limits = {schedulable, schedulable, growth_per_millisecond_ * reaction_milliseconds};
  return snapshot;
}

void Arbiter::measure_jobs(Snapshot& snapshot, Clock::time_point now) const {
  const auto lowered = std::ranges::find(snapshot.jobs, true, &lending::JobMemory::is_lowered);
  Bytes capacity = tree_.read_available_memory(snapshot.entries.at(lowered - snapshot.jobs.begin())->cgroup.to_path());
  const Bytes growth_threshold{snapshot.limits.margin.value / 8};
  for (std::size_t index = 0; index < snapshot.jobs.size(); ++index) {
    JobEntry& entry = *snapshot.entries[index];
    lending::JobMemory& job = snapshot.jobs[index];
    const MemoryReading& reading = snapshot.readings.emplace_back(tree_.read_memory(entry.cgroup.to_path()));
    if (job.state != RunState::delayed) capacity += reading.resident;
    job.used = reading.resident;
    job.persistent = reading.shared;
    job.lifetime = get_lifetime(entry, table_);
    job.is_growing = job.used > entry.steady_usage + growth_threshold;
    entry.steady_usage = job.is_growing ? job.used : std::min(entry.steady_usage, job.used);
  }
  // The readings are not simultaneous. A job that frees memory between them makes one estimate too low.
  NodeEntry& node = table_.get_node();
  const Bytes previous = now - node.last_update_time < 100ms ? node.last_capacity : Bytes{0};
  node.last_capacity = capacity;
  node.last_update_time = now;
  capacity = std::max(capacity, previous);
  if (node.schedulable == Bytes{0}) snapshot.limits.schedulable = capacity;
  snapshot.limits.capacity = std::min(capacity, snapshot.limits.schedulable);
  snapshot.limits.reserve = capacity - snapshot.limits.capacity;
}

void Arbiter::apply_state(JobEntry& job, RunState state, Clock::time_point now) const {
  if (state != job.state) {
    if (job.state == RunState::delayed) job.start_delay = now - job.state_time;
    if (job.state == RunState::paused && job.is_waiting()) job.paused_time += now - job.state_time;
    if (state == RunState::paused && !job.is_suspended && !job.has_exited) ++job.pause_count;
    job.state = state;
    job.state_time = now;
    job.is_overdue = false;
    table_.get_job_wakeup(job).notify();
  }
  const Path freezer = job.freezer.to_path();
  if (state == RunState::paused && !job.has_exited) {
    const bool was_frozen = std::exchange(job.is_frozen, true);
    if (!was_frozen) job.set_suspended(is_batch_step_frozen(tree_, freezer), now);
    if (freeze_job(tree_, freezer) && was_frozen) ++job.thaw_count;
  } else if (job.is_frozen) {
    // On cgroup v1, thawing would also end a suspension. Slurm thaws the job when it resumes it.
    const bool is_left_to_slurm = job.is_suspended && !job.is_ending && !tree_.is_v2();
    job.is_frozen = !is_left_to_slurm && !thaw_job(tree_, freezer);
  }
}

// Each job's own slurmstepd reclaims its cache, because that blocks. Returns CacheReclaimPlan::growth_allowance.
std::optional<Bytes> Arbiter::protect_page_cache(Snapshot& snapshot, Clock::time_point now) const {
  const CacheReclaimPlan plan = plan_cache_reclaim(snapshot.jobs, snapshot.readings, snapshot.limits);
  for (const auto& [index, amount, needs_pause] : plan.reclaims) {
    JobEntry& entry = *snapshot.entries[index];
    if (std::exchange(entry.excess_cache, amount) == Bytes{0}) table_.get_job_wakeup(entry).notify();
    if (!needs_pause || entry.is_ending || entry.has_exited) continue;
    if (now - std::exchange(entry.last_reclaim_pause_time, now) > max_interval) entry.first_reclaim_pause_time = now;
    if (now - entry.first_reclaim_pause_time < max_reclaim_pause) snapshot.jobs[index].state = RunState::paused;
  }
  return plan.growth_allowance;
}

Clock::duration Arbiter::update() {
  const Clock::time_point now = Clock::now();
  remove_abandoned_jobs();
  Snapshot snapshot = describe_jobs(now);
  Bytes total_claim;
  for (const lending::JobMemory& job : snapshot.jobs) total_claim += job.claim;
  const bool is_lending = total_claim > snapshot.limits.schedulable &&
                          std::ranges::contains(snapshot.jobs, true, &lending::JobMemory::is_lowered);
  if (!is_lending) {
    for (JobEntry* const job : snapshot.entries) apply_state(*job, RunState::running, now);
    return max_interval;
  }

  measure_jobs(snapshot, now);
  lending::update_run_states(snapshot.jobs, snapshot.limits);
  const std::optional<Bytes> cache_allowance = protect_page_cache(snapshot, now);
  for (std::size_t index = 0; index < snapshot.jobs.size(); ++index)
    apply_state(*snapshot.entries[index], snapshot.jobs[index].state, now);

  Clock::duration interval = max_interval;
  if (std::ranges::contains(snapshot.jobs, RunState::delayed, &lending::JobMemory::state))
    interval = max_interval_during_delay;
  if (std::ranges::contains(snapshot.jobs, RunState::paused, &lending::JobMemory::state))
    interval = max_interval_during_pause;
  // On cgroup v1, each SIGCONT that Slurm delivers thaws the job until the next update.
  const auto is_being_thawed = [](const JobEntry* job) { return job->is_frozen && job->thaw_count > 0; };
  if (std::ranges::any_of(snapshot.entries, is_being_thawed)) interval = min_interval;
  for (const auto allowance : {lending::compute_growth_allowance(snapshot.jobs, snapshot.limits), cache_allowance}) {
    if (!allowance) continue;
    interval = std::clamp<Clock::duration>(
        lending::compute_safe_interval(*allowance, snapshot.limits.margin, growth_per_millisecond_), min_interval,
        interval);
  }
  return interval;
}

Arbiter& get_node_arbiter() {
  static auto* const arbiter = new Arbiter(*new JobTable, CgroupTree(), Cpus{::sysconf(_SC_NPROCESSORS_ONLN)});
  return *arbiter;
}

void start_arbiter_thread(Arbiter& arbiter) {
  std::thread([&arbiter] {
    block_all_signals();
    raise_thread_priority();
    run_updates(arbiter);
  }).detach();
}

}  // namespace snugjob::guard
