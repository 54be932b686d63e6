// Fixture that adds one user's finished jobs to the statistics, and runs the production decision on a new job.
#pragma once

#include <string>

#include "core/decision/decision.hpp"
#include "core/predict/stats_updater.hpp"
#include "replay/replay.hpp"
#include "support/checks.hpp"

namespace snugjob::testing {

struct RunSpec {
  std::string name = "align";
  MiB requested_memory = gibibytes(16);
  std::optional<MiB> peak;
  Outcome outcome = Outcome::completed;
  std::optional<MiB> granted_memory;
  std::string comment;
  Hints hints;
  Cpus cpus{1};
  std::optional<double> mean_cpus;
  std::vector<double> cpu_profile;
  Seconds duration = minutes(20);
  std::string user = "alice";
  std::optional<MiB> mean_memory;
};

inline FinishedJob make_finished_job(double start_time, const RunSpec& spec) {
  return {.id = std::to_string(static_cast<std::int64_t>(start_time)),
          .identity = {spec.user, spec.name, spec.comment, spec.hints},
          .submit_time = start_time,
          .start_time = start_time,
          .end_time = start_time + spec.duration.to_double(),
          .outcome = spec.outcome,
          .requested_cpus = spec.cpus,
          .requested_memory = spec.requested_memory,
          .granted_memory = spec.granted_memory,
          .mean_cpus = spec.mean_cpus,
          .cpu_profile = spec.cpu_profile,
          .peak_memory = spec.peak,
          .mean_memory = spec.mean_memory};
}

inline Job make_submitted_job(const RunSpec& spec) {
  return {.identity = {spec.user, spec.name, spec.comment, spec.hints},
          .request = {.task_count = 1, .cpus_per_task = spec.cpus, .memory = MemoryRequest{spec.requested_memory}}};
}

inline constexpr std::array all_limit_modes{LimitMode::hard, LimitMode::lend};

struct SingleUserHistory {
  // Each run starts at the end time of the previous one.
  void add_runs(int run_count, const RunSpec& spec) {
    for (; run_count > 0; --run_count) {
      const FinishedJob job = make_finished_job(simulated_time, spec);
      updater.add_job(job, classify_job(job.identity, policy.classes));
      simulated_time = job.end_time;
    }
  }

  void set_queue_counts(const RunSpec& spec, QueueCounter counter) {
    updater.set_queue_counts(spec.user, make_class_keys(classify_job(make_submitted_job(spec).identity, {})).front(),
                             counter.get_counts(simulated_time));
  }

  [[nodiscard]] Decision make_decision(const Job& job, LimitMode limit_mode = LimitMode::hard) const {
    return decide_job(job, make_replay_policy(policy, limit_mode), {}, &updater);
  }

  [[nodiscard]] MiB get_recommended_memory(const RunSpec& spec, LimitMode limit_mode = LimitMode::hard) const {
    return make_decision(make_submitted_job(spec), limit_mode).memory.recommended.value_or(spec.requested_memory);
  }

  [[nodiscard]] Cpus get_recommended_cpus(const RunSpec& spec, std::optional<Seconds> time_limit = {}) const {
    Job job = make_submitted_job(spec);
    job.request.time = time_limit;
    return make_decision(job).cpus.recommended.value_or(spec.cpus);
  }

  // Under a hard limit.
  [[nodiscard]] bool is_unchanged(const RunSpec& spec) const {
    return get_recommended_memory(spec) == spec.requested_memory;
  }

  Policy policy;
  StatsUpdater updater;
  double simulated_time = 1e9;
};

}  // namespace snugjob::testing
