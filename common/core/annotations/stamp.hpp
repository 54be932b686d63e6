// The stamp: a decision serialised into a comment field of the job, which other tools may share.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/job/job.hpp"
#include "core/job/limit_mode.hpp"
#include "core/job/reason.hpp"
#include "core/job/request.hpp"

namespace snugjob {

// The hook sets this variable in every batch job that it sees while it is enabled, to a copy of the job's stamp or to
// "none". The guard measures only such jobs, and notices from the copy if another tool has removed the stamp.
inline constexpr const char* stamp_variable = "SNUGJOB_STAMP";

struct Stamp {
  std::optional<MemoryRequest> requested_memory;  // as the user wrote it, or the partition's default
  std::optional<MiB> granted_memory;              // in the unit of requested_memory->per; unset: as requested
  // Before the latest resize, which Slurm rejects if the job has just started.
  std::optional<MiB> previous_memory;
  Cpus requested_cpus{1};  // per task
  std::optional<Cpus> granted_cpus;
  LimitMode limit_mode = LimitMode::hard;
  bool resizable = false;              // memory may be resized while the job is pending
  MiB min_memory;                      // per task: a known requirement of the script, such as a fixed heap size
  Reason reason = Reason::no_history;  // for the memory decision
  Hints hints;
  bool owner_allows_requeue = false;  // the owner passed --requeue; the cluster's default does not count

  bool operator==(const Stamp&) const = default;
};

// Returns nullopt if `field` has no stamp, a corrupt one, or one with a newer format version.
std::optional<Stamp> find_stamp(std::string_view field);

// Returns `field` with `stamp` added or replacing the existing one; other text is preserved. The stamp is a single
// token without quotes, sacct delimiters or shell metacharacters.
std::string set_stamp(std::string_view field, const Stamp& stamp);

}  // namespace snugjob
