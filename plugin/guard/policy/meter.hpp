// Computes a job's peak memory and CPU profile from readings of its cgroup.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/units.hpp"
#include "cgroup/readings.hpp"

namespace snugjob::guard {

// No kernel counter gives the peak without page cache, so the peak is the maximum of three estimates: each
// unreclaimable reading, each increase of peak_charged minus the cache at that time, and the largest process's RSS
// minus mapped files.
class PeakMeter {
 public:
  void add_reading(const MemoryReading& reading);
  void add_process_size(Bytes max_size);
  [[nodiscard]] MiB get_peak() const;

  // The mean of the unreclaimable readings, which are taken at equal intervals.
  [[nodiscard]] MiB get_mean() const;

 private:
  MemoryReading last_reading_;
  Bytes peak_;
  double total_bytes_ = 0;
  std::int64_t reading_count_ = 0;
  Bytes max_process_size_;
  Bytes max_mapped_files_;
};

class CpuMeter {
 public:
  // `elapsed` and `busy` are cumulative since the job started.
  void add_sample(CpuTime elapsed, CpuTime busy);

  // Returns the value for UsageReport::cpu_profile.
  [[nodiscard]] std::vector<double> compute_profile() const;

 private:
  struct Interval {
    CpuTime elapsed{};
    CpuTime busy{};
  };

  Interval total_;
  std::map<std::int64_t, Interval> histogram_;  // keyed by CPU use in tenths of a CPU, so its size is bounded
};

}  // namespace snugjob::guard
