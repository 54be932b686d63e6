#include "replay/replay.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <ranges>
#include <span>
#include <unordered_map>

#include "core/decision/decision.hpp"
#include "core/predict/stats_updater.hpp"

namespace snugjob {
namespace {

// Delay from a sync cycle's poll of the scheduler until its model and job updates take effect.
constexpr double publish_delay_seconds = 1;

struct ReplayEvent {
  // Events of one sync cycle are handled in this order.
  enum class Kind : std::uint8_t { polled_pending, polled_running, polled_ended, polled_rerun, resized };

  double time;
  double occurred_at;  // orders events of the same kind within a cycle
  std::uint32_t job_index;
  Kind kind;

  bool operator>(const ReplayEvent& other) const {
    return std::tie(time, kind, occurred_at, job_index) >
           std::tie(other.time, other.kind, other.occurred_at, other.job_index);
  }
};

// Returns the accounting record that the job would have had with this allocation.
FinishedJob apply_allocation(FinishedJob job, const Allocation& allocation) {
  if (allocation.cpus < job.requested_cpus) {
    job.granted_cpus = allocation.cpus;
    job.mean_cpus = std::min(job.mean_cpus, std::optional(allocation.cpus.to_double()));
  }
  if (is_killed(job, allocation)) {
    job.outcome = Outcome::out_of_memory;
    job.killed_by_lowering = true;
    job.granted_memory = job.peak_memory = allocation.memory;
  }
  return job;
}

// Whether the allocation changes what accounting records of the job.
bool changes_record(const FinishedJob& job, const Allocation& allocation) {
  const bool is_cpu_starved = allocation.limit_mode == LimitMode::hard && allocation.cpus < job.requested_cpus &&
                              job.mean_cpus > allocation.cpus.to_double();
  return is_cpu_starved || is_killed(job, allocation);
}

bool have_same_record(const FinishedJob& job, const Allocation& first, const Allocation& second) {
  if (!changes_record(job, first)) return !changes_record(job, second);
  return changes_record(job, second) && first.cpus == second.cpus && is_killed(job, first) == is_killed(job, second) &&
         (!is_killed(job, first) || first.memory == second.memory);
}

// The decisions of one predictor.
struct PredictorRun {
  Policy policy;
  std::vector<Allocation> allocations;
  bool has_diverged = false;  // it would have led to another history than the first predictor, and was abandoned
};

// Several predictors share one history for as long as their decisions lead to the same one, as they do under lending.
class Replay : Model {
 public:
  Replay(const JobList& jobs, const ReplaySettings& settings, std::span<const PredictorOptions::Kind> kinds)
      : jobs_(jobs), settings_(settings) {
    for (const PredictorOptions::Kind kind : kinds)
      runs_.emplace_back(settings.policy, std::vector<Allocation>(jobs.size())).policy.predictor.kind = kind;
  }

  std::vector<PredictorRun> run() && {
    for (std::uint32_t job_index = 0; job_index < jobs_.size(); ++job_index) {
      while (!events_.empty() && events_.top().time <= jobs_[job_index].submit_time) handle_next_event();
      submit_job(job_index);
      settings_.on_progress("replaying", job_index, std::ssize(jobs_));
    }
    while (!events_.empty()) handle_next_event();
    return std::move(runs_);
  }

 private:
  using Kind = ReplayEvent::Kind;

  // State of a job from its submission until it is added to the statistics.
  struct ActiveJob {
    JobClass job_class;
    std::vector<std::pair<StatsKey, QueueCounter*>> queue_counters;
    std::vector<std::pair<PredictorRun*, Stamp>> resizable_stamps;
  };

  // Returns the poll time of the last sync cycle that completed by `time`.
  [[nodiscard]] double get_last_poll_time(double time) const {
    return std::floor((time - publish_delay_seconds) / settings_.interval.to_double()) * settings_.interval.to_double();
  }

  void schedule_poll_event(Kind kind, std::uint32_t job_index, double occurred_at) {
    const double poll_time = get_last_poll_time(occurred_at + publish_delay_seconds) + settings_.interval.to_double();
    events_.push({poll_time + publish_delay_seconds, occurred_at, job_index, kind});
  }

  void submit_job(std::uint32_t job_index) {
    const FinishedJob& finished = jobs_[job_index];
    ActiveJob& state = active_jobs_[job_index];
    state.job_class = classify_job(finished.identity, settings_.policy.classes);
    for (const StatsKey key : make_class_keys(state.job_class)) {
      state.queue_counters.emplace_back(key, &queue_counters_[finished.identity.user][key]);
    }
    publish_queue_counts(job_index, jobs_[job_index].submit_time);
    const Job job = to_submitted_job(finished, settings_.scheduler);
    // Each cycle resizes a pending job from scratch, so only the last cycle before its start matters.
    const double poll_time = get_last_poll_time(finished.start_time);
    for (PredictorRun& run : runs_) {
      if (run.has_diverged) continue;
      Decision decision =
          decide_job(job, run.policy, select_catalog(finished, settings_), this, {.job_class = &state.job_class});
      run.allocations[job_index] = make_allocation(finished, job, decision);
      if (decision.stamp && decision.stamp->resizable && poll_time > finished.submit_time)
        state.resizable_stamps.emplace_back(&run, *std::move(decision.stamp));
    }
    if (!state.resizable_stamps.empty()) events_.push({poll_time + publish_delay_seconds, 0, job_index, Kind::resized});
    schedule_poll_event(Kind::polled_pending, job_index, jobs_[job_index].submit_time);
    schedule_poll_event(Kind::polled_running, job_index, finished.start_time);
    schedule_poll_event(Kind::polled_ended, job_index, std::max(finished.start_time, finished.end_time));
  }

  void resize_job(std::uint32_t job_index, double time) {
    const FinishedJob& finished = jobs_[job_index];
    const Job job = to_submitted_job(finished, settings_.scheduler);
    publish_queue_counts(job_index, time);
    const ActiveJob& state = active_jobs_.at(job_index);
    for (const auto& [run, stamp] : state.resizable_stamps) {
      const Decision decision = decide_pending_job(job, stamp, run->policy, select_catalog(finished, settings_), this,
                                                   {.job_class = &state.job_class});
      run->allocations[job_index] = make_allocation(finished, job, decision);
    }
  }

  void handle_next_event() {
    const ReplayEvent event = events_.top();
    events_.pop();
    const FinishedJob& finished = jobs_[event.job_index];
    const ActiveJob& state = active_jobs_.at(event.job_index);
    switch (event.kind) {
      case Kind::polled_pending:
        return update_queue_counters(state, 1, 0, 0);
      case Kind::polled_running:
        return update_queue_counters(state, -1, 1, finished.start_time);
      case Kind::resized:
        return resize_job(event.job_index, event.time);
      case Kind::polled_ended:
        update_queue_counters(state, 0, -1, -finished.start_time);
        return train_on_first_attempt(event.job_index);
      case Kind::polled_rerun:
        return train_on_rerun(event.job_index);
    }
  }

  static void update_queue_counters(const ActiveJob& state, int pending_delta, int running_delta,
                                    double start_time_delta) {
    for (const auto& [key, counter] : state.queue_counters) {
      counter->pending += pending_delta;
      counter->running += running_delta;
      counter->start_time_sum += start_time_delta;
    }
  }

  void train_on_first_attempt(std::uint32_t job_index) {
    const FinishedJob& finished = jobs_[job_index];
    const Allocation& allocation = runs_.front().allocations[job_index];
    for (PredictorRun& run : runs_ | std::views::drop(1))
      run.has_diverged = run.has_diverged || !have_same_record(finished, allocation, run.allocations[job_index]);
    const JobClass& job_class = active_jobs_.at(job_index).job_class;
    changes_record(finished, allocation) ? updater_.add_job(apply_allocation(finished, allocation), job_class)
                                         : updater_.add_job(finished, job_class);
    if (is_killed(finished, allocation))
      return schedule_poll_event(Kind::polled_rerun, job_index, 2 * finished.end_time - finished.start_time);
    active_jobs_.erase(job_index);
  }

  void train_on_rerun(std::uint32_t job_index) {
    FinishedJob rerun = jobs_[job_index];
    rerun.submit_time = rerun.start_time = jobs_[job_index].end_time;
    rerun.end_time += jobs_[job_index].end_time - jobs_[job_index].start_time;
    updater_.add_job(rerun, active_jobs_.extract(job_index).mapped().job_class);
  }

  // The collector writes the queue counts of all classes in each cycle. Replay writes only those that this job reads.
  void publish_queue_counts(std::uint32_t job_index, double time) {
    current_job_index_ = job_index;
    for (const auto& [key, counter] : active_jobs_.at(job_index).queue_counters) {
      updater_.set_queue_counts(jobs_[job_index].identity.user, key, counter->get_counts(get_last_poll_time(time)));
    }
  }

  [[nodiscard]] Allocation make_allocation(const FinishedJob& finished, const Job& job,
                                           const Decision& decision) const {
    return {decision.memory.is_lowered() ? *decision.memory.recommended : finished.requested_memory.value_or(MiB{}),
            decision.cpus.is_lowered() ? *decision.cpus.recommended : finished.requested_cpus.value_or(Cpus{}),
            decision.limit_mode, !decision.unprotected_reason, find_exclusion(job, decision, settings_.policy)};
  }

  [[nodiscard]] std::optional<Prediction> predict(const PredictionQuery& query) const override {
    if (settings_.on_query) settings_.on_query(current_job_index_, updater_, query);
    return updater_.predict(query);
  }

  const JobList& jobs_;
  const ReplaySettings& settings_;
  StatsUpdater updater_;
  std::priority_queue<ReplayEvent, std::vector<ReplayEvent>, std::greater<>> events_;
  std::unordered_map<std::uint32_t, ActiveJob> active_jobs_;
  std::unordered_map<std::string, std::unordered_map<StatsKey, QueueCounter>> queue_counters_;
  std::vector<PredictorRun> runs_;
  std::size_t current_job_index_ = 0;
};

}  // namespace

Job to_submitted_job(const FinishedJob& finished, Scheduler scheduler) {
  const std::int64_t node_count = get_node_count(finished);
  Job job{.scheduler = scheduler, .identity = finished.identity, .account = finished.account};
  Request& request = job.request;
  request.min_nodes = request.max_nodes = node_count;
  const std::int64_t task_count = get_task_count(finished);
  request.task_count = task_count;
  if (!finished.partition.empty()) request.partitions = {finished.partition};
  if (const auto cpus = finished.requested_cpus) {
    request.cpus_per_task = Cpus{std::max<std::int64_t>(1, cpus->value / task_count)};
    if (cpus->value % task_count != 0) request.min_cpus_per_node = Cpus{ceil_divide(cpus->value, node_count)};
  }
  if (finished.requested_memory)
    request.memory = MemoryRequest{MiB{ceil_divide(finished.requested_memory->value, node_count)}};
  if (finished.gpu_count > 0) request.gres.push_back({{"gpu", "", finished.gpu_count}, Per::job});
  request.time = finished.requested_time;
  return job;
}

const Catalog& select_catalog(const FinishedJob& job, const ReplaySettings& settings) {
  static const Catalog empty_catalog;
  return settings.catalog == nullptr || job.partition.empty() ? empty_catalog : *settings.catalog;
}

Policy make_replay_policy(Policy policy, LimitMode limit_mode) {
  policy.fit = Mode::off;
  policy.memory.mode = policy.cpu.mode = Mode::enforce;
  policy.memory.guarded = {.match_all = limit_mode == LimitMode::lend};
  policy.memory.unprotected = {.match_all = true};
  policy.rollout = {};
  return policy;
}

std::optional<MiB> get_required_memory(const FinishedJob& job) {
  if (!(job.requested_memory > MiB{0})) return {};
  if (job.outcome == Outcome::out_of_memory) return job.requested_memory;
  if (!job.peak_memory) return {};
  return std::min(job.peak_memory, job.requested_memory);
}

bool is_killed(const FinishedJob& job, const Allocation& allocation) {
  return allocation.limit_mode == LimitMode::hard && get_required_memory(job) > allocation.memory;
}

std::vector<Allocation> replay_jobs(const JobList& jobs, const ReplaySettings& settings) {
  return std::move(Replay(jobs, settings, {&settings.policy.predictor.kind, 1}).run().front().allocations);
}

void replay_predictors(const JobList& jobs, const ReplaySettings& settings, std::vector<PredictorOptions::Kind> kinds,
                       const std::function<void(PredictorOptions::Kind, const std::vector<Allocation>&)>& on_result) {
  while (!kinds.empty()) {
    for (const PredictorRun& run : Replay(jobs, settings, kinds).run()) {
      if (run.has_diverged) continue;
      on_result(run.policy.predictor.kind, run.allocations);
      std::erase(kinds, run.policy.predictor.kind);
    }
  }
}

}  // namespace snugjob
