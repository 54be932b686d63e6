// The time limit that Slurm compares with accounting limits, which it derives from them for a job that has none.
#pragma once

#include <optional>
#include <vector>

#include "core/fit/allocation_bounds.hpp"

namespace snugjob {

struct JobTimeLimit {
  std::optional<Seconds> min;       // Slurm may lower the limit to this, and no further; unset: unknown
  std::optional<Seconds> expected;  // unset: unknown
  bool is_derived = false;          // the job has no time limit, and the partition no DefaultTime
};

// `limits` are those that apply to `job` in the partition of `policy`.
JobTimeLimit find_time_limit(const Request& request, const JobAccounting& job, const std::vector<AppliedLimit>& limits,
                             const AllocationBounds& bounds, const PartitionPolicy& policy, const SitePolicy& site);

}  // namespace snugjob
