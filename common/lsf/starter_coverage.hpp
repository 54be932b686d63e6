// Which jobs the job starter can protect, and what a job claims on its host.
#pragma once

#include <optional>
#include <string>

#include "core/job/job.hpp"
#include "lsf/bjobs.hpp"
#include "lsf/cluster_settings.hpp"
#include "lsf/cluster_snapshot.hpp"

namespace snugjob::lsf {

inline constexpr std::string_view starter_file_name = "snugjob-starter";

// Returns PATH if `job_starter` begins with "PATH;" and PATH is an absolute path of the starter. LSF puts JOB_STARTER
// before the text of the job's command, so without the ';' it would cover only the first command of "a; b".
std::optional<std::string> find_starter_path(std::string_view job_starter);

// Sets Queue::neighbor_without_starter to a queue or profile whose jobs can share a host without publishing a claim.
void find_neighbors_without_starter(ClusterSnapshot& snapshot);

// Sets job.has_starter and job.has_fixed_run_limit. Both hold for every queue in which the job may start.
void apply_starter_coverage(const JobOptions& options, const ClusterSettings& settings, const QueueSnapshot& snapshot,
                            Job& job);

// Whether bmod can add as much again to `limit`, and at least an hour, once a job in `queue` has started.
bool can_extend_run_limit(Seconds limit, const Queue& queue, const QueueSnapshot& snapshot);

struct JobClaim {
  MiB memory;               // the original request, on the first execution host
  bool is_lowered = false;  // LSF reserves less, and the job may be paused
  std::optional<RunLimit> run_limit;
  // Set if bjobs shows this limit, but the job probably has the lower `run_limit`. An extension must not go below it.
  std::optional<Seconds> listed_run_limit;
};

// `local_slot_count` is the job's number of slots on its first execution host.
JobClaim compute_job_claim(const BjobsEntry& entry, std::int64_t local_slot_count, const ClusterSettings& settings,
                           const QueueSnapshot& snapshot);

}  // namespace snugjob::lsf
