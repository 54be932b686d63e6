#include "guard/policy/meter.hpp"

#include <algorithm>
#include <cmath>

namespace snugjob::guard {

void PeakMeter::add_reading(const MemoryReading& reading) {
  peak_ = std::max(peak_, reading.get_unreclaimable());
  total_bytes_ += reading.get_unreclaimable().to_double();
  ++reading_count_;
  if (reading.peak_charged > last_reading_.peak_charged)
    peak_ = std::max(peak_, *reading.peak_charged - std::max(reading.cache, last_reading_.cache));
  max_mapped_files_ = std::max(max_mapped_files_, reading.mapped_files);
  last_reading_ = reading;
}

void PeakMeter::add_process_size(Bytes max_size) { max_process_size_ = std::max(max_process_size_, max_size); }

MiB PeakMeter::get_peak() const {
  return round_up_to_mib(std::max({peak_, max_process_size_ - max_mapped_files_, mebibyte}));
}

MiB PeakMeter::get_mean() const {
  return round_up_mib(total_bytes_ / mebibyte.to_double() /
                      static_cast<double>(std::max<std::int64_t>(1, reading_count_)));
}

void CpuMeter::add_sample(CpuTime elapsed, CpuTime busy) {
  // The kernel counts CPU time in ticks, so a shorter interval is mostly rounding error. It is merged into the next.
  constexpr CpuTime min_interval{0.04};
  const Interval interval{elapsed - total_.elapsed, std::max(CpuTime{}, busy - total_.busy)};
  if (interval.elapsed < min_interval) return;
  Interval& bucket = histogram_[std::lround(10 * (interval.busy / interval.elapsed))];
  bucket.elapsed += interval.elapsed;
  bucket.busy += interval.busy;
  total_ = {elapsed, busy};
}

std::vector<double> CpuMeter::compute_profile() const {
  if (histogram_.empty()) return {};
  std::vector<double> means(10);
  const CpuTime decile_duration = total_.elapsed / means.size();
  double start = 0;  // in units of decile_duration
  for (const auto& [level, interval] : histogram_) {
    const double end = start + interval.elapsed / decile_duration;
    for (std::size_t index = 0; index < means.size(); ++index) {
      const auto from = static_cast<double>(index);
      means[index] +=
          std::max(0.0, std::min(end, from + 1) - std::max(start, from)) * (interval.busy / interval.elapsed);
    }
    start = end;
  }
  return means;
}

}  // namespace snugjob::guard
