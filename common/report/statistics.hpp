// Compares two ratios, such as mean waits, whose observations are correlated within batches.
#pragma once

#include <optional>
#include <span>

namespace snugjob {

// The sums over one batch: a day, a week or a job class. Batches are taken to be independent of each other.
struct RatioBatch {
  double numerator = 0;
  double denominator = 0;
};

struct RatioDifference {
  double baseline = 0;  // the total of the numerators over that of the denominators
  double value = 0;
  // The half-width of the 95% confidence interval of value - baseline, by Welch's t-test on the linearised ratios.
  // Unset if either side has fewer than two batches.
  std::optional<double> margin;
};

// Returns nullopt if the denominators of either side total 0.
std::optional<RatioDifference> compare_ratios(std::span<const RatioBatch> baseline, std::span<const RatioBatch> other);

}  // namespace snugjob
