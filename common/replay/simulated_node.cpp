#include "replay/simulated_node.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "core/lending/timing.hpp"

namespace snugjob {
namespace {

using lending::JobMemory;
using lending::RunState;

// Of the job's peak. Their mean, 0.59, is close to that measured on a run of nf-core/sarek.
constexpr std::array stage_memory_fractions{0.3, 0.45, 0.6, 1.0};

// Each stage has a busy phase and an idle phase.
constexpr std::size_t simulated_phase_count = 2 * stage_memory_fractions.size();

Bytes round_up_to_bytes(double mib) { return to_bytes(round_up_mib(mib)); }

// Growth is a step here, so the guard's margin is taken off the capacity.
lending::NodeLimits make_node_limits(const Resources& node, const GuardModel& guard) {
  const double margin_mib = std::min(guard.margin_mib_per_cpu * node.cpus, node.mib / 2);
  return {.capacity = round_up_to_bytes(node.mib - margin_mib),
          .schedulable = round_up_to_bytes(node.mib),
          .margin = Bytes{0}};
}

}  // namespace

SimulatedNode::SimulatedNode(const Resources& capacity, const GuardModel& guard)
    : capacity_(capacity), unreserved_(capacity), limits_(make_node_limits(capacity, guard)) {}

// Moves to the first phase, from run.phase_index on, that ends after run.progress_seconds.
void SimulatedNode::begin_phase(ActiveRun& run) const {
  const SimulatedJob& job = *run.job;
  const bool borrows_memory = job.limit_mib > job.reserved.mib;
  const double busy_fraction = job.reserved.cpus < job.requested_cpus ? job.busy_fraction : 1;
  if (!borrows_memory && job.reserved.cpus >= job.requested_cpus) {
    run.phase_index = run.progress_seconds < job.run_seconds ? 0 : simulated_phase_count;
    run.phase_end_seconds = job.run_seconds;
    return;
  }
  for (; run.phase_index < simulated_phase_count; ++run.phase_index) {
    const std::size_t stage = run.phase_index / 2;
    const bool starts_busy = ((job.seed >> (stage + 2)) & 1U) != 0;
    const bool is_first_phase = run.phase_index % 2 == 0;
    const double first_fraction = starts_busy ? busy_fraction : 1 - busy_fraction;
    run.phase_end_seconds = job.run_seconds * (static_cast<double>(stage) + (is_first_phase ? first_fraction : 1)) /
                            stage_memory_fractions.size();
    if (run.phase_end_seconds <= run.progress_seconds) continue;
    run.is_busy = starts_busy == is_first_phase;
    const double fraction = stage_memory_fractions.at((stage + job.seed) % stage_memory_fractions.size());
    const Bytes usage = round_up_to_bytes(fraction * std::min(job.peak_mib, job.limit_mib));
    if (borrows_memory) run.required_memory = std::min(usage, limits_.capacity);
    return;
  }
}

void SimulatedNode::accumulate_progress(double now) {
  const double previous_time = std::exchange(update_time_, now);
  for (std::size_t index = 0; index < runs_.size(); ++index) {
    ActiveRun& run = runs_[index];
    if (memory_[index].state == RunState::delayed) run.delayed_seconds += now - previous_time;
    if (memory_[index].state == RunState::paused) run.paused_seconds += now - previous_time;
    if (run.speed == 0) continue;
    // The same expression as in schedule_next_event(), so that rounding cannot make an event pass without effect.
    const bool has_phase_ended = previous_time + (run.phase_end_seconds - run.progress_seconds) / run.speed <= now;
    run.progress_seconds =
        has_phase_ended ? run.phase_end_seconds
                        : std::min(run.phase_end_seconds, run.progress_seconds + (now - previous_time) * run.speed);
  }
}

void SimulatedNode::add_job(const SimulatedJob& job, double now, double start_timeout_seconds) {
  accumulate_progress(now);
  unreserved_ -= job.reserved;
  begin_phase(runs_.emplace_back(JobRun{&job, now, now + start_timeout_seconds}));
  memory_.push_back({.claim = round_up_to_bytes(job.limit_mib),
                     .reserved = round_up_to_bytes(job.reserved.mib),
                     .is_lowered = job.limit_mib > job.reserved.mib,
                     .lifetime = job.has_time_limit ? lending::Lifetime::bounded : lending::Lifetime::indefinite});
  apply_lending_policy();
  schedule_next_event();
}

std::vector<JobRun> SimulatedNode::advance_to(double now) {
  accumulate_progress(now);
  std::vector<JobRun> ended_runs;
  bool has_memory_changed = false;
  for (std::size_t index = runs_.size(); index-- > 0;) {
    ActiveRun& run = runs_[index];
    run.has_returned = memory_[index].state == RunState::delayed && run.return_time <= now;
    if (!run.has_returned) {
      if (run.progress_seconds < run.phase_end_seconds) continue;
      begin_phase(run);
      has_memory_changed = has_memory_changed || run.required_memory != memory_[index].used;
      if (run.phase_index < simulated_phase_count) continue;
    }
    ended_runs.push_back(static_cast<const JobRun&>(run));
    unreserved_ += run.job->reserved;
    runs_.erase(runs_.begin() + static_cast<std::ptrdiff_t>(index));
    memory_.erase(memory_.begin() + static_cast<std::ptrdiff_t>(index));
  }
  if (has_memory_changed || !ended_runs.empty()) apply_lending_policy();
  schedule_next_event();
  return ended_runs;
}

// How much memory_[index] can grow while no other job does.
Bytes SimulatedNode::compute_allowance(std::size_t index) const {
  std::vector<JobMemory> jobs = memory_;
  for (JobMemory& job : jobs) {
    if (job.state == RunState::running) job.state = RunState::paused;
  }
  jobs[index].state = RunState::running;
  return std::max(Bytes{0}, lending::compute_growth_allowance(jobs, limits_).value_or(Bytes{0}));
}

// As under the guard, a job that cannot get all that it requires takes what it can before it is paused.
void SimulatedNode::grow_jobs() {
  for (std::size_t index = 0; index < runs_.size(); ++index)
    memory_[index].used = std::min(memory_[index].used, runs_[index].required_memory);
  for (std::size_t index = 0; index < runs_.size(); ++index) {
    JobMemory& job = memory_[index];
    if (job.state == RunState::delayed || job.used == runs_[index].required_memory) continue;
    const Bytes previous_usage = std::exchange(job.used, runs_[index].required_memory);
    const bool may_grow = !lending::is_overcommitted(memory_, limits_) || lending::is_safe(memory_, limits_);
    job.state = may_grow ? RunState::running : RunState::paused;
    operation_count_ += runs_.size();
    if (may_grow) continue;
    job.used = previous_usage;
    job.used = std::min(previous_usage + compute_allowance(index), runs_[index].required_memory - Bytes{1});
    operation_count_ += runs_.size();
  }
}

void SimulatedNode::apply_lending_policy() {
  grow_jobs();
  // The policy lets no job begin while one is paused. With a margin of 0 it would itself see no reason for the pause.
  const auto delayed_count = std::ranges::count(memory_, RunState::delayed, &JobMemory::state);
  if (delayed_count == 0 || std::ranges::contains(memory_, RunState::paused, &JobMemory::state)) return;
  for (std::size_t index = 0; index < runs_.size(); ++index) {
    memory_[index].is_overdue =
        memory_[index].state == RunState::delayed &&
        std::chrono::duration<double>(runs_[index].delayed_seconds) > lending::max_overtaken_time;
  }
  lending::update_run_states(memory_, limits_);
  operation_count_ += runs_.size() * static_cast<std::size_t>(delayed_count);
  grow_jobs();
}

// Max-min fairness, weighted by reservation, as the kernel's CPU weights give.
void SimulatedNode::share_cpus() {
  std::vector<std::pair<double, ActiveRun*>> borrowers;  // by limit over weight
  double shared_cpus = capacity_.cpus;
  double total_weight = 0;
  for (std::size_t index = 0; index < runs_.size(); ++index) {
    ActiveRun& run = runs_[index];
    const SimulatedJob& job = *run.job;
    const bool is_running = memory_[index].state == RunState::running;
    run.speed = is_running ? 1 : 0;
    if (job.limit_cpus <= job.reserved.cpus) {
      shared_cpus -= job.reserved.cpus;
      if (run.is_busy) run.speed *= std::min(1.0, job.limit_cpus / job.requested_cpus);
    } else if (is_running && run.is_busy) {
      borrowers.emplace_back(job.limit_cpus / job.reserved.cpus, &run);
      total_weight += job.reserved.cpus;
    }
  }
  std::ranges::sort(borrowers);
  for (const auto& [limit_per_weight, run] : borrowers) {
    const double cpus = std::min(run->job->limit_cpus, shared_cpus * run->job->reserved.cpus / total_weight);
    run->speed = cpus / run->job->requested_cpus;
    shared_cpus -= cpus;
    total_weight -= run->job->reserved.cpus;
  }
}

void SimulatedNode::schedule_next_event() {
  share_cpus();
  next_event_time_ = never;
  for (const auto& [run, memory] : std::views::zip(runs_, memory_)) {
    if (memory.state == RunState::delayed) next_event_time_ = std::min(next_event_time_, run.return_time);
    if (run.speed == 0) continue;
    next_event_time_ =
        std::min(next_event_time_, update_time_ + (run.phase_end_seconds - run.progress_seconds) / run.speed);
  }
  operation_count_ += runs_.size();
}

double SimulatedNode::estimate_availability_time(const Resources& required) const {
  if (!capacity_.contains(required)) return never;
  std::vector<std::pair<double, std::size_t>> ends;
  ends.reserve(runs_.size());
  for (std::size_t index = 0; index < runs_.size(); ++index)
    ends.emplace_back(update_time_ + runs_[index].job->run_seconds - runs_[index].progress_seconds, index);
  std::ranges::sort(ends);
  Resources available = unreserved_;
  double time = update_time_;
  for (const auto& [end_time, index] : ends) {
    if (available.contains(required)) break;
    available += runs_[index].job->reserved;
    time = end_time;
  }
  return time;
}

double SimulatedNode::get_partial_work() const {
  double work = 0;
  for (const ActiveRun& run : runs_)
    work += run.job->rerun != nullptr ? 0 : run.progress_seconds * run.job->requested_cpus;
  return work;
}

}  // namespace snugjob
