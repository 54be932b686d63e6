#include "report/potential_savings.hpp"

#include <format>
#include <random>

#include "support/single_user_history.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(potential_savings)

BOOST_AUTO_TEST_CASE(sample_of_classes_gives_nearly_the_savings_of_all_jobs) {
  const auto estimate_savings = [](std::size_t max_sample_size) {
    PotentialSavingsEstimator estimator(max_sample_size);
    for (int run = 0; run < 25; ++run) {
      std::mt19937_64 random(1);
      for (int user = 0; user < 60; ++user) {
        const FinishedJob job =
            make_finished_job(1300 * run, {.peak = MiB{1000 + 20 * user}, .user = std::format("user{}", user)});
        estimator.add_job(count_recorded_job(job, {}), random(), true);
      }
    }
    return std::move(estimator).estimate({}, {});
  };
  const PotentialSavings complete = estimate_savings(1500), sampled = estimate_savings(400);
  BOOST_TEST(!complete.is_sampled);
  BOOST_TEST(sampled.is_sampled);
  const Exclusion no_guard{Reason::unprotected, UnprotectedReason::no_guard};
  BOOST_TEST(sampled.exclusions.at(no_guard).usage.job_count == 1500);
  BOOST_TEST(complete.exclusions.at(no_guard).potential_gib_hours > 4000);
  BOOST_TEST(
      sampled.exclusions.at(no_guard).potential_gib_hours == complete.exclusions.at(no_guard).potential_gib_hours,
      boost::test_tools::tolerance(0.05));
}

BOOST_AUTO_TEST_SUITE_END()
