// The times by which the guard, the LSF job starter and `replay` apply the lending policy.
#pragma once

#include <chrono>

#include "base/units.hpp"

namespace snugjob::lending {

// A job that has been delayed for longer is overdue: a later job begins before it only if it leaves room for it.
inline constexpr std::chrono::seconds max_overtaken_time{60};

// The fastest that `cpu_count` cores fault in memory: about 3 GiB/s each. docs/benchmarks/guard.md gives the measured
// overshoot.
inline Bytes get_max_growth_per_millisecond(Cpus cpu_count) { return mebibyte * (3 * cpu_count.value); }

// How long the jobs may go unmeasured before they could have used all of `allowance` but `margin`. It is negative if
// `allowance` is less than `margin`.
inline std::chrono::milliseconds compute_safe_interval(Bytes allowance, Bytes margin, Bytes growth_per_millisecond) {
  return std::chrono::milliseconds((allowance - margin).value / growth_per_millisecond.value);
}

}  // namespace snugjob::lending
