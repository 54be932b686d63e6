// One run of a job, as read from any accounting source. Memory and CPUs are totals over all its nodes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"
#include "core/job/job.hpp"
#include "core/job/reason.hpp"

namespace snugjob {

enum class Outcome { completed, out_of_memory, failed, timed_out, cancelled, requeued };

// Parses a Slurm state name, possibly truncated, or a trace's state. Returns nullopt if the job has not ended.
std::optional<Outcome> parse_outcome(std::string_view state);

// Returns the id that all tasks of an array share: "12" for "12_3" or "12[3]".
inline std::string get_submission_id(std::string_view id) { return std::string(id.substr(0, id.find_first_of("_["))); }

struct FinishedJob {
  std::string id;
  std::string raw_id;  // the numeric job id and SLUIDs that name its cgroups, space-separated; not stored
  JobIdentity identity;
  std::string account;
  std::string partition;
  double submit_time = 0;  // seconds since the epoch, or since the start of a trace
  double start_time = 0;
  double end_time = 0;
  Outcome outcome = Outcome::completed;
  std::int64_t node_count = 1;
  std::int64_t task_count = 1;  // the most that ran at once in steps; 1 if the source does not say
  std::int64_t gpu_count = 0;

  std::optional<Cpus> requested_cpus;  // before snugjob lowered them
  std::optional<MiB> requested_memory;
  std::optional<Seconds> requested_time;  // `unbounded` if the job is known to have had no time limit
  std::optional<Cpus> granted_cpus;       // unset: as requested
  std::optional<MiB> granted_memory;
  std::optional<Reason> reason;     // for the memory decision, if snugjob saw the submission
  bool killed_by_lowering = false;  // OOM-killed or reclaimed while using less than requested_memory

  std::optional<double> mean_cpus;
  std::vector<double> cpu_profile;  // UsageReport::cpu_profile; empty without the guard
  // Highest per-node peak times node_count; a lower bound if the job was killed.
  std::optional<MiB> peak_memory;
  // The peak reached the limit and may include page cache, so the real requirement is unknown.
  bool peak_at_limit = false;
  std::optional<MiB> mean_memory;  // UsageReport::mean_memory; unset without the guard

  bool operator==(const FinishedJob&) const = default;
};

}  // namespace snugjob
