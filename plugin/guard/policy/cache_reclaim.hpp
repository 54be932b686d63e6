// The kernel evicts the oldest page cache on a full node, whichever job it belongs to. Lowered jobs therefore give up
// theirs before the node is full, so that unchanged jobs lose none.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/lending/policy.hpp"
#include "guard/policy/meter.hpp"

namespace snugjob::guard {

struct CacheReclaim {
  std::size_t job_index;
  Bytes amount;
  bool needs_pause;  // the node is about to be full, so the job must not run until `amount` has been reclaimed
};

struct CacheReclaimPlan {
  std::vector<CacheReclaim> reclaims;
  std::optional<Bytes> growth_allowance;  // until the node is full; nullopt if no unchanged job has begun
};

// `readings` has one element for each of `jobs`.
CacheReclaimPlan plan_cache_reclaim(std::span<const lending::JobMemory> jobs, std::span<const MemoryReading> readings,
                                    const lending::NodeLimits& limits);

}  // namespace snugjob::guard
