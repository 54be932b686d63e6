#include "report/statistics.hpp"

#include <cmath>
#include <random>
#include <vector>

#include "support/checks.hpp"

using namespace snugjob;

BOOST_AUTO_TEST_SUITE(ratio_comparison)

BOOST_AUTO_TEST_CASE(equal_batches_give_welchs_interval, *boost::unit_test::tolerance(1e-3)) {
  // Each side has a sample variance of 2.5, so the standard error is 1, with 8 degrees of freedom.
  const std::vector<RatioBatch> baseline{{1, 1}, {2, 1}, {3, 1}, {4, 1}, {5, 1}};
  const std::vector<RatioBatch> other{{6, 1}, {7, 1}, {8, 1}, {9, 1}, {10, 1}};
  const RatioDifference difference = compare_ratios(baseline, other).value();
  BOOST_TEST(difference.baseline == 3.0);
  BOOST_TEST(difference.value == 8.0);
  BOOST_TEST(difference.margin.value() == 2.306);
  BOOST_TEST(!compare_ratios(baseline, std::span(other).first(1)).value().margin);
  BOOST_TEST(!compare_ratios(baseline, {}));
}

BOOST_AUTO_TEST_CASE(interval_covers_a_true_difference_of_zero_about_95_times_in_100) {
  std::mt19937 random(7);
  const auto make_batches = [&] {
    std::vector<RatioBatch> batches;
    for (int day = 0; day < 14; ++day) {
      const auto job_count = static_cast<double>(50 + random() % 200);
      batches.push_back({job_count * std::lognormal_distribution(3.0, 0.5)(random), job_count});
    }
    return batches;
  };
  int covered_count = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const std::vector<RatioBatch> baseline = make_batches();
    const RatioDifference difference = compare_ratios(baseline, make_batches()).value();
    covered_count += std::abs(difference.value - difference.baseline) <= difference.margin.value() ? 1 : 0;
  }
  BOOST_TEST(covered_count > 1860);
  BOOST_TEST(covered_count < 1950);
}

BOOST_AUTO_TEST_SUITE_END()
