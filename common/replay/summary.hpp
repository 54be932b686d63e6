// Totals of the savings and failures of a replay.
#pragma once

#include <string>
#include <vector>

#include "core/job/catalog.hpp"
#include "replay/replay.hpp"

namespace snugjob {

// Memory totals cover jobs whose requested and required memory are known; CPU totals, jobs whose request and usage are.
struct ReplaySummary {
  std::string predictor;

  std::int64_t measured_count = 0;  // jobs
  std::int64_t lowered_count = 0;
  std::int64_t over_reservation_count = 0;
  std::vector<std::string> killed_job_ids;  // jobs that would have finished with their original request
  double run_hours = 0;
  double killed_run_hours = 0;
  double requested_gib_hours = 0;
  double used_gib_hours = 0;
  double saved_gib_hours = 0;  // net of borrowed memory and killed attempts; only where memory is scheduled
  double saved_unprotected_gib_hours = 0;

  std::int64_t cpu_measured_count = 0;
  std::int64_t cpu_lowered_count = 0;
  std::int64_t cpu_starved_count = 0;  // mean usage exceeds the granted CPUs by over 5%
  double idle_core_hours = 0;
  double saved_core_hours = 0;  // part of idle_core_hours

  // Returns the fraction of requested but unused GiB-hours that lowering does not save.
  [[nodiscard]] double get_remaining_waste_fraction() const;
};

// `catalog` tells in which partitions memory is scheduled. With an empty one, it is in all.
ReplaySummary summarize_replay(const JobList& jobs, const std::vector<Allocation>& allocations, std::string predictor,
                               const Catalog& catalog = Catalog());

// Replays `jobs` with each predictor except that of settings.policy, in the order of get_predictor_names().
std::vector<ReplaySummary> replay_other_predictors(const JobList& jobs, const ReplaySettings& settings,
                                                   const Catalog& catalog);

// The columns are job_id, mem_mib and cpus.
std::string format_decisions_csv(const JobList& jobs, const std::vector<Allocation>& allocations);

}  // namespace snugjob
