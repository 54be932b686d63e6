// Tests the baseline memory predictors and the CPU estimator.
#include "core/predict/baseline_predictors.hpp"
#include "support/single_user_history.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_FIXTURE_TEST_SUITE(baseline_predictors, SingleUserHistory)

// Peaks are quantized upwards, with an error below 0.1%.
bool is_approximately(MiB actual, double expected) {
  return actual.to_double() >= expected - 1 && actual.to_double() <= expected * 1.002 + 1;
}

BOOST_AUTO_TEST_CASE(gantry_uses_last_five_runs) {
  policy.predictor.kind = PredictorOptions::Kind::gantry;
  for (const int peak : {7000, 168, 1034}) add_runs(1, {.peak = MiB{peak}});
  BOOST_TEST(is_unchanged({}));
  for (const int peak : {149, 1300, 1365}) add_runs(1, {.peak = MiB{peak}});
  BOOST_TEST(is_approximately(get_recommended_memory({}, LimitMode::hard), 1638));
  BOOST_TEST(is_approximately(get_recommended_memory({}, LimitMode::lend), 803.2));
}

BOOST_AUTO_TEST_CASE(run_count_above_buffer_capacity_is_clamped) {
  PredictionContext context{.class_stats = {.run_count = 0xffffffff}, .requested_memory = gibibytes(16)};
  context.class_stats.run_buffer.fill(Run{.peak_mib = LogQuantized16::quantize(1000.0)});
  Prediction prediction;
  predict_baseline_memory(context, {PredictorOptions::Kind::cws_constant}, prediction);
  BOOST_TEST(is_approximately(prediction.memory_if_hard.value(), 1100));
}

BOOST_AUTO_TEST_CASE(cws_constant_uses_coverage_quantile) {
  policy.predictor.kind = PredictorOptions::Kind::cws_constant;
  for (int peak = 10; peak > 0; --peak) add_runs(1, {.peak = MiB{1000} * peak});
  BOOST_TEST(is_approximately(get_recommended_memory({}), 11000));
  policy.predictor.coverage = 0.8;
  BOOST_TEST(is_approximately(get_recommended_memory({}), 8800));
  BOOST_TEST(is_unchanged({.requested_memory = gibibytes(8)}));
}

BOOST_AUTO_TEST_CASE(cws_linear_scales_with_input_size) {
  policy.predictor.kind = PredictorOptions::Kind::cws_linear;
  const auto make_spec_with_input = [](std::int64_t gib, int extra_mib = 0) {
    return RunSpec{.peak = MiB{500 + 1000 * gib + extra_mib}, .hints = {.input_bytes = gib << 30}};
  };
  for (const int gib : {1, 2, 4}) {
    for (const int extra_mib : {-100, 100}) add_runs(1, make_spec_with_input(gib, extra_mib));
  }
  BOOST_TEST(is_approximately(get_recommended_memory(make_spec_with_input(8)), 8600));
  policy.predictor.coverage = 0.5;
  BOOST_TEST(is_approximately(get_recommended_memory(make_spec_with_input(8)), 8400));
  BOOST_TEST(is_unchanged({}));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(cpu_sizing, SingleUserHistory)

BOOST_AUTO_TEST_CASE(cpu_count_is_minimum_within_slowdown_bound) {
  const RunSpec job{.cpus = Cpus{16}, .mean_cpus = 1.5};
  add_runs(2, job);
  BOOST_TEST(get_recommended_cpus(job) == Cpus{16});
  add_runs(3, job);
  BOOST_TEST(get_recommended_cpus(job) == Cpus{8});  // slowdown is 1.5/8 - 1.5/16 = 9%; with 7 CPUs, 12%
  policy.cpu.slowdown = 0.5;
  BOOST_TEST(get_recommended_cpus(job) == Cpus{3});
  BOOST_TEST(get_recommended_cpus({.cpus = Cpus{32}}) == Cpus{32});
}

BOOST_AUTO_TEST_CASE(cpu_count_covers_mean_usage_of_every_recent_run) {
  add_runs(1, {.cpus = Cpus{16}, .mean_cpus = 12.5});
  add_runs(13, {.cpus = Cpus{16}, .mean_cpus = 1});
  BOOST_TEST(get_recommended_cpus({.cpus = Cpus{16}}) == Cpus{13});
}

BOOST_AUTO_TEST_CASE(cpu_profile_allows_lower_cpu_count) {
  const RunSpec job{.cpus = Cpus{16}, .mean_cpus = 1.5, .cpu_profile = {1, 1, 1, 1, 1, 2, 2, 2, 2, 2}};
  add_runs(5, job);
  BOOST_TEST(get_recommended_cpus(job) == Cpus{2});
}

BOOST_AUTO_TEST_CASE(slowdown_stays_within_time_limit) {
  const RunSpec job{.cpus = Cpus{16}, .mean_cpus = 1.5, .duration = minutes(58)};
  add_runs(5, job);
  BOOST_TEST(get_recommended_cpus(job, hours(2)) == Cpus{8});
  const double slowdown = 1.5 / get_recommended_cpus(job, hours(1)).to_double() - 1.5 / 16;
  BOOST_TEST(58 * (1 + slowdown) <= 60);
  BOOST_TEST(get_recommended_cpus(job, minutes(30)) == Cpus{16});
}

BOOST_AUTO_TEST_CASE(short_runs_do_not_lower_the_cpus_of_a_long_job) {
  const RunSpec job{.cpus = Cpus{8}, .mean_cpus = 0, .duration = Seconds{2}};
  add_runs(3, job);
  BOOST_TEST(get_recommended_cpus(job, hours(120)) == Cpus{8});
  BOOST_TEST(get_recommended_cpus(job) == Cpus{8});
  add_runs(3, {.cpus = Cpus{8}, .mean_cpus = 0, .duration = minutes(5)});
  BOOST_TEST(get_recommended_cpus(job, hours(120)) == Cpus{8});
  BOOST_TEST(get_recommended_cpus(job, hours(1)) == Cpus{1});
}

BOOST_AUTO_TEST_CASE(cpu_lowering_preserves_task_count_and_total_memory) {
  const RunSpec spec{.cpus = Cpus{16}, .mean_cpus = 1.5};
  add_runs(5, spec);
  Job job = make_submitted_job(spec);
  job.request.task_count = 2;
  job.request.cpus_per_task = Cpus{8};
  job.request.memory = MemoryRequest{gibibytes(1), Per::cpu};
  const Decision decision = make_decision(job);
  BOOST_TEST(decision.new_cpus_per_task == Cpus{4});
  BOOST_TEST((decision.new_memory == MemoryRequest{gibibytes(2), Per::cpu}));
}

BOOST_AUTO_TEST_CASE(snakemake_cpus_are_not_lowered) {
  const RunSpec job{
      .name = "0b0e3f6a-5c1d-4e7b-9a52-7d1c2f3e4a5b", .comment = "rule_align", .cpus = Cpus{8}, .mean_cpus = 1.5};
  add_runs(30, job);
  BOOST_TEST(get_recommended_cpus(job) == Cpus{8});
}

BOOST_AUTO_TEST_SUITE_END()
