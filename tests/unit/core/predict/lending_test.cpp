// Tests the reservations of jobs whose memory and CPUs are lent, through the production decision logic.
#include <format>
#include <set>

#include "support/single_user_history.hpp"

using namespace snugjob;
using namespace snugjob::testing;

struct LendingHistory : SingleUserHistory {
  [[nodiscard]] Decision decide_lent_job(const RunSpec& spec, std::optional<Seconds> time_limit = {}) const {
    Job job = make_submitted_job(spec);
    job.request.time = time_limit;
    return decide_job(job, make_replay_policy(policy, LimitMode::lend), catalog, &updater);
  }

  [[nodiscard]] MiB get_reserved_memory(const RunSpec& spec, std::optional<Seconds> time_limit = {}) const {
    return decide_lent_job(spec, time_limit).memory.recommended.value_or(spec.requested_memory);
  }

  [[nodiscard]] Cpus get_reserved_cpus(const RunSpec& spec, std::optional<Seconds> time_limit = {}) const {
    return decide_lent_job(spec, time_limit).cpus.recommended.value_or(spec.cpus);
  }

  void set_node(MiB memory, Cpus cpus) {
    catalog = Catalog({{.name = "node", .cpus = cpus, .memory = memory}},
                      {{.name = "main", .type_indices = {0}, .is_default = true}});
  }

  Catalog catalog;
};

BOOST_FIXTURE_TEST_SUITE(lent_reservation, LendingHistory)

BOOST_AUTO_TEST_CASE(memory_is_near_the_typical_peak_and_not_the_highest) {
  add_runs(10, {.peak = gibibytes(4)});
  add_runs(1, {.peak = gibibytes(15)});
  add_runs(10, {.peak = gibibytes(4)});
  BOOST_TEST(get_reserved_memory({}) > gibibytes(3));
  BOOST_TEST(get_reserved_memory({}) < gibibytes(6));
}

BOOST_AUTO_TEST_CASE(memory_rarely_changes_as_similar_runs_finish) {
  add_runs(32, {.peak = MiB{4000}});
  std::set<MiB> reservations;
  for (int run = 0; run < 30; ++run) {
    add_runs(1, {.peak = MiB{3800 + run % 5 * 100}});
    reservations.insert(get_reserved_memory({}));
  }
  BOOST_TEST(reservations.size() <= 2U);
}

BOOST_AUTO_TEST_CASE(larger_request_outside_a_workflow_engine_is_lowered) {
  add_runs(20, {.peak = gibibytes(2)});
  BOOST_TEST(decide_lent_job({.requested_memory = gibibytes(32)}).memory.is_lowered());
}

BOOST_AUTO_TEST_CASE(memory_follows_the_mean_that_the_guard_measured) {
  const RunSpec steady{.name = "steady", .peak = gibibytes(8), .mean_memory = gibibytes(8)};
  const RunSpec spiky{.name = "spiky", .peak = gibibytes(8), .mean_memory = gibibytes(2)};
  for (const RunSpec& spec : {steady, spiky}) {
    add_runs(20, spec);
    set_queue_counts(spec, {.pending = 3});
  }
  BOOST_TEST(get_reserved_memory(steady) > gibibytes(8));
  BOOST_TEST(get_reserved_memory(spiky) > gibibytes(4));
  BOOST_TEST(get_reserved_memory(spiky) < gibibytes(6));

  const MiB before_short_run = get_reserved_memory(steady);
  add_runs(1, {.name = "steady", .peak = gibibytes(8), .duration = Seconds{2}, .mean_memory = MiB{1}});
  BOOST_TEST(get_reserved_memory(steady) == before_short_run);
}

BOOST_AUTO_TEST_CASE(cpus_are_near_mean_usage) {
  for (const auto& [mean_cpus, expected_cpus] : {std::pair{0.4, 1}, {1.5, 2}, {5.5, 6}, {15.8, 16}}) {
    updater = StatsUpdater();
    const RunSpec job{.cpus = Cpus{16}, .mean_cpus = mean_cpus};
    add_runs(20, job);
    BOOST_TEST(get_reserved_cpus(job) == Cpus{expected_cpus});
  }
}

BOOST_AUTO_TEST_CASE(snakemake_cpus_are_lowered) {
  const RunSpec job{
      .name = "0b0e3f6a-5c1d-4e7b-9a52-7d1c2f3e4a5b", .comment = "rule_align", .cpus = Cpus{8}, .mean_cpus = 1.5};
  add_runs(30, job);
  BOOST_TEST(get_reserved_cpus(job) == Cpus{2});
}

BOOST_AUTO_TEST_CASE(cpus_are_unchanged_if_the_history_has_no_cpu_usage) {
  add_runs(5, {.peak = gibibytes(1), .cpus = Cpus{16}});
  for (const char* name : {"align", "unheard_of"})
    BOOST_TEST(get_reserved_cpus({.name = name, .cpus = Cpus{16}}) == Cpus{16}, name);
}

BOOST_AUTO_TEST_CASE(first_job_of_a_user_is_sized_from_the_prior) {
  for (const char* name : {"align", "wrap", ""}) {
    const Decision decision = decide_lent_job({.name = name, .cpus = Cpus{16}});
    BOOST_TEST((decision.memory.is_lowered() && decision.cpus.is_lowered()), name);
    BOOST_TEST(decision.memory.recommended > gibibytes(4), name);
    BOOST_TEST(decision.cpus.recommended > Cpus{4}, name);
    BOOST_TEST(contains_text(format_prediction(decision.prediction.value(), LimitMode::lend).at(0), "other sites"));
  }
}

BOOST_AUTO_TEST_CASE(job_is_unchanged_without_a_model) {
  const Decision decision =
      decide_job(make_submitted_job({}), make_replay_policy(policy, LimitMode::lend), {}, nullptr);
  BOOST_TEST(decision.memory.reason == Reason::no_model);
}

BOOST_AUTO_TEST_CASE(new_class_is_sized_from_other_jobs_of_the_same_user_only) {
  const MiB from_prior = get_reserved_memory({.name = "new"});
  for (char name = 'a'; name <= 'j'; ++name) {
    add_runs(2, {.name = std::string(1, name), .peak = MiB{500}});
    add_runs(2, {.name = std::string(1, name), .peak = gibibytes(15), .user = "bob"});
  }
  BOOST_TEST(get_reserved_memory({.name = "new"}).value < from_prior.value / 2);
  BOOST_TEST(get_reserved_memory({.name = "new", .user = "bob"}) > gibibytes(10));
  BOOST_TEST(get_reserved_memory({.name = "new", .user = "carol"}) == from_prior);
}

BOOST_AUTO_TEST_CASE(unnamed_jobs_are_sized_from_those_with_the_same_request) {
  const RunSpec small{.name = "wrap", .peak = MiB{500}};
  const RunSpec large{.name = "wrap", .requested_memory = gibibytes(20), .peak = gibibytes(19)};
  for (int run = 0; run < 10; ++run) {
    add_runs(1, small);
    add_runs(1, large);
  }
  BOOST_TEST(get_reserved_memory(small) * 2 < get_reserved_memory(large));
  BOOST_TEST(get_reserved_memory(large) > gibibytes(12));
  BOOST_TEST(is_unchanged(small));
}

BOOST_AUTO_TEST_CASE(pilots_are_neither_lowered_nor_learnt_from) {
  const MiB from_prior = get_reserved_memory({.name = "wrap"});
  add_runs(20, {.name = "dask-worker", .peak = MiB{200}});
  BOOST_TEST(decide_lent_job({.name = "dask-worker"}).memory.reason == Reason::pilot);
  BOOST_TEST(get_reserved_memory({.name = "wrap"}) == from_prior);
}

BOOST_AUTO_TEST_CASE(short_runs_hardly_affect_a_job_with_a_long_time_limit) {
  const RunSpec job{.peak = MiB{3}, .cpus = Cpus{8}, .mean_cpus = 0, .duration = Seconds{2}};
  const MiB memory_from_prior = get_reserved_memory(job, hours(120));
  const Cpus cpus_from_prior = get_reserved_cpus(job, hours(120));
  add_runs(3, job);
  BOOST_TEST(get_reserved_memory(job, hours(120)).to_double() > 0.8 * memory_from_prior.to_double());
  BOOST_TEST(get_reserved_cpus(job, hours(120)) >= cpus_from_prior - Cpus{1});
  add_runs(30, job);
  BOOST_TEST(get_reserved_cpus(job, minutes(1)) == Cpus{1});
  BOOST_TEST(get_reserved_memory(job, Seconds{unbounded}) == get_reserved_memory(job));
}

BOOST_AUTO_TEST_CASE(running_jobs_reduce_the_weight_of_the_first_to_finish) {
  add_runs(2, {.peak = MiB{500}, .duration = minutes(1)});
  const MiB with_empty_queue = get_reserved_memory({});
  set_queue_counts({}, {.running = 100, .start_time_sum = 100 * (simulated_time - 3600)});
  BOOST_TEST(get_reserved_memory({}).to_double() > 1.5 * with_empty_queue.to_double());
}

BOOST_AUTO_TEST_CASE(job_that_is_large_for_its_node_reserves_more) {
  const RunSpec job{.requested_memory = gibibytes(60), .peak = gibibytes(6)};
  add_runs(20, job);
  set_node(gibibytes(1024), Cpus{256});
  const MiB on_large_node = get_reserved_memory(job);
  set_node(gibibytes(64), Cpus{16});
  BOOST_TEST(get_reserved_memory(job).to_double() > 1.5 * on_large_node.to_double());
}

BOOST_AUTO_TEST_CASE(job_that_runs_for_days_reserves_more) {
  add_runs(20, {.name = "short", .peak = gibibytes(4), .duration = hours(1)});
  add_runs(20, {.name = "long", .peak = gibibytes(4), .duration = days(7)});
  BOOST_TEST(get_reserved_memory({.name = "long"}).to_double() >
             1.1 * get_reserved_memory({.name = "short"}).to_double());
}

BOOST_AUTO_TEST_CASE(input_size_distinguishes_small_and_large_jobs) {
  const auto make_spec = [](std::int64_t gib) {
    return RunSpec{.requested_memory = gibibytes(64), .peak = gibibytes(gib), .hints = {.input_bytes = gib << 30}};
  };
  for (int run = 0; run < 60; ++run) add_runs(1, make_spec(run % 2 == 0 ? 1 : 30));
  BOOST_TEST(get_reserved_memory(make_spec(1)) < gibibytes(8));
  BOOST_TEST(get_reserved_memory(make_spec(30)) > gibibytes(20));
}

BOOST_AUTO_TEST_CASE(retry_is_not_lowered) {
  const auto make_spec = [](int sample, int gib) {
    return RunSpec{.name = std::format("nf-SORT_(s{})", sample),
                   .requested_memory = gibibytes(gib),
                   .peak = gibibytes(3),
                   .cpus = Cpus{8},
                   .mean_cpus = 1};
  };
  add_runs(20, make_spec(1, 12));
  BOOST_TEST(decide_lent_job(make_spec(7, 24)).memory.reason == Reason::retry);
  RunSpec killed = make_spec(7, 12);
  killed.outcome = Outcome::out_of_memory;
  add_runs(1, killed);
  BOOST_TEST(decide_lent_job(make_spec(7, 12)).memory.reason == Reason::retry);
  BOOST_TEST(decide_lent_job(make_spec(7, 12)).cpus.reason == Reason::retry);
  BOOST_TEST(decide_lent_job(make_spec(8, 12)).memory.is_lowered());
}

BOOST_AUTO_TEST_SUITE_END()
