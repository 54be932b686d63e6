// Resource use of one planned node over time, up to the latest time at which a job may start.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace snugjob::provision {

// Resource amounts: memory and scratch in MiB, CPUs in thousandths, GPUs, and job slots. A job uses one job slot, or
// all_job_slots if it is exclusive.
struct ResourceVector {
  enum Resource : std::uint8_t { memory, cpus, scratch, gpus, job_slots, resource_count };
  static constexpr std::int64_t millicpus_per_cpu = 1000;
  static constexpr std::int64_t all_job_slots = 1 << 30;

  std::array<std::int64_t, resource_count> amount{};

  [[nodiscard]] bool fits_within(const ResourceVector& available) const {
    // The hot spot of packing. ORs the sign bits, because a branch per resource would be mispredicted.
    std::int64_t sign_bits = 0;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < resource_count; ++i) sign_bits |= available.amount[i] - amount[i];
    return sign_bits >= 0;
  }
};

// The resources that one job uses on one node, and its duration.
struct JobDemand {
  ResourceVector resources;
  std::int64_t seconds = 1;  // At least 1.
};

// In seconds from now.
struct Horizon {
  std::int64_t target_time = 1800;     // The latest start time of any job.
  std::int64_t billing_period = 3600;  // Only a job that starts at time 0 may add billing periods.

  // The number of jobs of duration `seconds` that can run back to back on the same resources.
  [[nodiscard]] std::int64_t count_sequential_runs(std::int64_t seconds) const {
    return std::max<std::int64_t>(1, std::min(target_time / seconds + 1, billing_period / seconds));
  }
};

class Timeline {
 public:
  Timeline(const ResourceVector& capacity, Horizon horizon);

  // Returns nullopt if `demand` cannot start by target_time. Monotonic: a demand that is no larger and no longer can
  // start at the returned time too. So `lower_bound`, which only shortens the search, may be an earlier result for such
  // a demand.
  [[nodiscard]] std::optional<std::int64_t> find_earliest_start(const JobDemand& demand,
                                                                std::int64_t lower_bound = 0) const;
  void add_job(const JobDemand& demand, std::int64_t start);
  // The maximum use of each resource over time.
  [[nodiscard]] ResourceVector compute_peak_usage() const;

 private:
  // A slice ends where the next starts. No job starts after target_time, so free resources only grow from then on and
  // need no slices.
  struct Slice {
    std::int64_t start = 0;
    ResourceVector free;
  };

  ResourceVector capacity_;
  Horizon horizon_;
  std::int64_t paid_until_;
  std::vector<Slice> slices_;
};

}  // namespace snugjob::provision
