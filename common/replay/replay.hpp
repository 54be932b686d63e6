// Replays a job history through the production decision logic in time order, simulating the submit hook and sync.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "base/progress_callback.hpp"
#include "config/sync_section.hpp"
#include "core/decision/policy.hpp"
#include "core/predict/predictor.hpp"
#include "replay/exclusion.hpp"
#include "replay/job_list.hpp"

namespace snugjob {

struct ReplaySettings {
  Policy policy;
  Seconds interval = SyncConfig{}.interval;  // between sync cycles

  // Called for each query, with the job's index in the JobList. Used to collect training examples.
  std::function<void(std::size_t job, const Predictor&, const PredictionQuery&)> on_query;

  ProgressCallback on_progress = ignore_progress;

  const Catalog* catalog = nullptr;  // the site's partitions; null if they are unknown
  Scheduler scheduler = Scheduler::slurm;
};

// The resources that a job starts with.
struct Allocation {
  MiB memory;  // 0 if the job requested none
  Cpus cpus;   // 0 if the job requested none
  LimitMode limit_mode = LimitMode::hard;
  bool is_protected = false;
  std::optional<Exclusion> exclusion;  // unset if the memory is lowered
};

// Returns the submission that accounting implies. It has no script, and requests exactly the nodes that it ran on.
Job to_submitted_job(const FinishedJob& finished, Scheduler scheduler);

// settings.catalog, or an empty catalog if that is null or if the job's partition is unknown.
const Catalog& select_catalog(const FinishedJob& job, const ReplaySettings& settings);

// The configuration in which every lowered job is protected.
inline constexpr std::string_view safe_configuration = R"({"memory": {"guard": true}, "cpu": {"mode": "enforce"}})";

// Returns policy with memory and CPU lowering enforced for all jobs under limit_mode, and the fit check off.
Policy make_replay_policy(Policy policy, LimitMode limit_mode);

// Returns the job's peak capped at its request, or the request if it was OOM-killed. Returns nullopt if unknown.
std::optional<MiB> get_required_memory(const FinishedJob& job);

// True if the allocation has a hard limit below the job's required memory.
bool is_killed(const FinishedJob& job, const Allocation& allocation);

// Returns one allocation per job. Jobs keep their recorded times. A killed job updates the statistics twice: as a kill,
// and after its rerun.
std::vector<Allocation> replay_jobs(const JobList& jobs, const ReplaySettings& settings);

// Calls `on_result` with what replay_jobs() returns for each of `kinds`, in any order. It is faster than separate
// calls.
void replay_predictors(const JobList& jobs, const ReplaySettings& settings, std::vector<PredictorOptions::Kind> kinds,
                       const std::function<void(PredictorOptions::Kind, const std::vector<Allocation>&)>& on_result);

}  // namespace snugjob
