// Resource use of one planned node over time.
#include "plan/timeline.hpp"

#include <span>

namespace snugjob::provision {

Timeline::Timeline(const ResourceVector& capacity, Horizon horizon)
    : capacity_(capacity), horizon_(horizon), paid_until_(horizon.billing_period), slices_{{0, capacity}} {}

std::optional<std::int64_t> Timeline::find_earliest_start(const JobDemand& demand, std::int64_t lower_bound) const {
  const auto first_slice =
      lower_bound == 0 ? slices_.begin() : std::ranges::lower_bound(slices_, lower_bound, {}, &Slice::start);
  std::optional<std::int64_t> start;
  for (const Slice& slice : std::span(first_slice, slices_.end())) {
    if (start && slice.start >= *start + demand.seconds) {
      break;
    }
    if (!demand.resources.fits_within(slice.free)) {
      start.reset();
    } else if (!start) {
      if (slice.start > 0 && slice.start + demand.seconds > paid_until_) {
        break;
      }
      start = slice.start;
    }
  }
  return start;
}

void Timeline::add_job(const JobDemand& demand, std::int64_t start) {
  const std::int64_t end = start + demand.seconds;
  const std::int64_t period_count = (end + horizon_.billing_period - 1) / horizon_.billing_period;
  paid_until_ = std::max(paid_until_, period_count * horizon_.billing_period);

  auto end_slice = std::ranges::lower_bound(slices_, end, {}, &Slice::start);
  if (end <= horizon_.target_time && (end_slice == slices_.end() || end_slice->start != end)) {
    end_slice = slices_.insert(end_slice, {end, std::prev(end_slice)->free});
  }
  for (auto slice = std::ranges::lower_bound(slices_, start, {}, &Slice::start); slice != end_slice; ++slice) {
    std::ranges::transform(slice->free.amount, demand.resources.amount, slice->free.amount.begin(), std::minus{});
  }
}

ResourceVector Timeline::compute_peak_usage() const {
  ResourceVector peak;
  for (const Slice& slice : slices_) {
    for (std::size_t i = 0; i < ResourceVector::resource_count; ++i) {
      peak.amount[i] = std::max(peak.amount[i], capacity_.amount[i] - slice.free.amount[i]);
    }
  }
  return peak;
}

}  // namespace snugjob::provision
