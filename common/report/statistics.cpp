#include "report/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace snugjob {
namespace {

struct RatioEstimate {
  double ratio = 0;
  double variance = 0;
  double degrees_of_freedom = 0;
};

std::optional<RatioEstimate> estimate_ratio(std::span<const RatioBatch> batches) {
  RatioBatch total;
  double batch_count = 0;
  for (const RatioBatch& batch : batches) {
    total = {total.numerator + batch.numerator, total.denominator + batch.denominator};
    batch_count += batch.denominator > 0 ? 1 : 0;
  }
  if (total.denominator <= 0) return {};
  RatioEstimate estimate{.ratio = total.numerator / total.denominator, .degrees_of_freedom = batch_count - 1};
  if (batch_count < 2) return estimate;
  for (const RatioBatch& batch : batches)
    estimate.variance += std::pow((batch.numerator - estimate.ratio * batch.denominator) / total.denominator, 2);
  estimate.variance *= batch_count / (batch_count - 1);
  return estimate;
}

// The 97.5th percentile of Student's t distribution. Rounding the degrees of freedom down widens the interval.
double compute_t_quantile(double degrees_of_freedom) {
  constexpr std::array first_quantiles{12.706, 4.303, 3.182, 2.776};
  const double degrees = std::max(1.0, std::floor(degrees_of_freedom + 1e-9));
  if (degrees <= first_quantiles.size()) return first_quantiles.at(static_cast<std::size_t>(degrees) - 1);
  // The Cornish-Fisher expansion, which is within 0.002 from 5 degrees on.
  return 1.95996 + (2.37227 + (2.82250 + 2.55585 / degrees) / degrees) / degrees;
}

}  // namespace

std::optional<RatioDifference> compare_ratios(std::span<const RatioBatch> baseline, std::span<const RatioBatch> other) {
  const auto first = estimate_ratio(baseline), second = estimate_ratio(other);
  if (!first || !second) return {};
  RatioDifference difference{first->ratio, second->ratio};
  if (std::min(first->degrees_of_freedom, second->degrees_of_freedom) < 1) return difference;
  const double variance = first->variance + second->variance;
  difference.margin = 0;
  if (variance == 0) return difference;
  const double degrees_of_freedom = 1 / (std::pow(first->variance / variance, 2) / first->degrees_of_freedom +
                                         std::pow(second->variance / variance, 2) / second->degrees_of_freedom);
  difference.margin = compute_t_quantile(degrees_of_freedom) * std::sqrt(variance);
  return difference;
}

}  // namespace snugjob
