#include "guard/policy/cache_reclaim.hpp"

#include <algorithm>
#include <functional>

namespace snugjob::guard {

CacheReclaimPlan plan_cache_reclaim(std::span<const lending::JobMemory> jobs, std::span<const MemoryReading> readings,
                                    const lending::NodeLimits& limits) {
  // Less than this is mostly the job's programs, which it would read again at once.
  const Bytes min_cache{limits.margin.value / 4};
  Bytes free = limits.capacity;
  bool has_unchanged_job = false;
  std::vector<std::size_t> candidates;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    if (jobs[index].state == lending::RunState::delayed) continue;
    free -= readings[index].resident + readings[index].reclaimable;
    has_unchanged_job = has_unchanged_job || !jobs[index].is_lowered;
    if (jobs[index].is_lowered && readings[index].reclaimable > min_cache) candidates.push_back(index);
  }
  if (!has_unchanged_job || !lending::is_overcommitted(jobs, limits)) return {};

  // Without cache to reclaim, an update could do nothing before a lowered job has read more than min_cache.
  CacheReclaimPlan plan{.growth_allowance = candidates.empty() ? std::max(free, limits.margin * 4) : free};
  const Bytes headroom = limits.margin * 2 + Bytes{limits.capacity.value / 50};
  if (free >= headroom) return plan;
  std::ranges::sort(candidates, std::greater{}, [&](std::size_t index) { return readings[index].reclaimable; });
  Bytes excess = headroom * 2 - free;
  for (const std::size_t index : candidates) {
    if (excess == Bytes{0}) break;
    const Bytes amount = std::min(excess, readings[index].reclaimable);
    excess -= amount;
    plan.reclaims.push_back({index, amount, free < limits.margin && amount > limits.margin});
  }
  return plan;
}

}  // namespace snugjob::guard
