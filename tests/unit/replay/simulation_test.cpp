// Tests the simulation of nodes and queues against schedules that can be worked out by hand.
#include <random>

#include "replay/throughput.hpp"
#include "support/single_user_history.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(node_simulation, *boost::unit_test::tolerance(1e-6))

constexpr Resources test_node{.cpus = 8, .mib = 1000};

SimulatedJob make_unchanged_job(double cpus, double mib, double run_seconds = 100) {
  return {.reserved = {cpus, mib},
          .limit_mib = mib,
          .limit_cpus = cpus,
          .requested_cpus = cpus,
          .run_seconds = run_seconds};
}

// With seed 0, its memory rises in each quarter of its run.
SimulatedJob make_memory_borrower(double limit_mib, double peak_mib) {
  SimulatedJob job = make_unchanged_job(1, 100);
  job.limit_mib = limit_mib;
  job.peak_mib = peak_mib;
  return job;
}

SimulatedJob make_cpu_borrower(double reserved_cpus, double requested_cpus) {
  SimulatedJob job = make_unchanged_job(requested_cpus, 1);
  job.reserved.cpus = reserved_cpus;
  return job;
}

constexpr GuardModel ideal_guard{.margin_mib_per_cpu = 0, .start_timeout_seconds = SimulatedNode::never};

RunTotals run_on_test_node(const std::vector<SimulatedJob>& jobs, const GuardModel& guard = ideal_guard) {
  return simulate_queue(jobs, {&test_node, 1}, guard).totals;
}

BOOST_AUTO_TEST_CASE(backfill_starts_only_jobs_that_do_not_delay_the_head) {
  const auto get_total_wait = [](double last_run_seconds) {
    return run_on_test_node(
               {make_unchanged_job(4, 1), make_unchanged_job(8, 1), make_unchanged_job(4, 1, last_run_seconds)})
        .wait_seconds;
  };
  BOOST_TEST(get_total_wait(100) == 100);
  BOOST_TEST(get_total_wait(101) == 100 + 200);
}

BOOST_AUTO_TEST_CASE(borrowers_that_stay_small_lose_no_time) {
  const RunTotals totals = run_on_test_node(std::vector(4, make_memory_borrower(600, 100)));
  BOOST_TEST(totals.wall_seconds == 400);
  BOOST_TEST(totals.wait_seconds == 0);
}

BOOST_AUTO_TEST_CASE(borrower_is_paused_until_the_other_has_ended) {
  // At 25 s both need 270 MiB, which would leave neither able to reach 800.
  const RunTotals totals = run_on_test_node(std::vector(2, make_memory_borrower(800, 600)));
  BOOST_TEST(totals.paused_count == 1);
  BOOST_TEST(totals.max_pause_seconds == 75);
  BOOST_TEST(totals.wall_seconds == 275);
  BOOST_TEST(totals.slowed_count == 1);
}

BOOST_AUTO_TEST_CASE(borrower_is_delayed_by_an_unchanged_job_whose_end_the_policy_does_not_rely_on) {
  const RunTotals totals = run_on_test_node({make_unchanged_job(1, 500), make_memory_borrower(600, 50)});
  BOOST_TEST(totals.wait_seconds == 100);
  BOOST_TEST(totals.delayed_seconds == 100);
  BOOST_TEST(totals.paused_count == 0);
}

BOOST_AUTO_TEST_CASE(paused_job_holds_what_it_could_take_before_the_pause) {
  // The first job leaves 200 MiB to the others. At 25 s the second takes all that is left, so the third cannot grow.
  std::vector jobs(2, make_memory_borrower(800, 600));
  SimulatedJob& small_job = jobs.emplace_back(make_memory_borrower(900, 18));
  small_job.reserved.mib = 20;
  BOOST_TEST(run_on_test_node(jobs).paused_count == 2);
}

BOOST_AUTO_TEST_CASE(delayed_job_returns_to_the_queue_with_a_doubling_timeout) {
  // It is on the node from 0 to 30 s, from 35 to 95 s, and from 100 s until it begins at 150 s.
  const RunTotals totals =
      run_on_test_node({make_unchanged_job(1, 500, 150), make_memory_borrower(600, 50)}, {.margin_mib_per_cpu = 0});
  BOOST_TEST(totals.job_count == 2);
  BOOST_TEST(totals.returned_count == 1);
  BOOST_TEST(totals.delayed_seconds == 140);
  BOOST_TEST(totals.wait_seconds == 150);
}

BOOST_AUTO_TEST_CASE(margin_is_not_lent) {
  const std::vector jobs(2, make_memory_borrower(800, 100));
  BOOST_TEST(run_on_test_node(jobs, {.margin_mib_per_cpu = 10}).get_lost_seconds() == 0);
  BOOST_TEST(run_on_test_node(jobs, {.margin_mib_per_cpu = 24}).returned_count == 1);
}

BOOST_AUTO_TEST_CASE(jobs_without_a_time_limit_run_together_only_if_their_requests_fit) {
  SimulatedJob job = make_memory_borrower(600, 100);
  job.has_time_limit = false;
  BOOST_TEST(run_on_test_node({job, job}).delayed_seconds == 100);
}

BOOST_AUTO_TEST_CASE(borrowers_share_only_cores_that_no_unchanged_job_holds_by_reservation) {
  BOOST_TEST(run_on_test_node({make_cpu_borrower(1, 8)}).wall_seconds == 100);
  // They get 1 and 3 of 4 cores: the second ends at 200 s, and the first then has 75 s of work left for 4 cores.
  const RunTotals totals =
      run_on_test_node({make_unchanged_job(4, 1, 1000), make_cpu_borrower(1, 8), make_cpu_borrower(3, 6)});
  BOOST_TEST(totals.wall_seconds == 1000 + 200 + 350);
}

BOOST_AUTO_TEST_CASE(hard_cpu_limit_slows_only_the_busy_time) {
  SimulatedJob job = make_cpu_borrower(2, 8);
  job.limit_cpus = 2;
  job.busy_fraction = 0.25;
  BOOST_TEST(run_on_test_node({job}).wall_seconds == 75 + 4 * 25);
}

BOOST_AUTO_TEST_CASE(killed_job_runs_again_with_its_request) {
  const SimulatedJob rerun = make_unchanged_job(1, 900);
  SimulatedJob killed = make_unchanged_job(1, 100);
  killed.rerun = &rerun;
  const RunTotals totals = run_on_test_node({killed});
  BOOST_TEST(totals.job_count == 1);
  BOOST_TEST(totals.get_lost_seconds() == 100);
}

BOOST_AUTO_TEST_CASE(every_random_job_ends_and_the_operation_limit_truncates_the_queue) {
  std::mt19937 random(5);
  std::vector<SimulatedJob> jobs;
  for (int index = 0; index < 600; ++index) {
    const auto get_random = [&](unsigned max_value) { return static_cast<double>(1 + random() % max_value); };
    SimulatedJob& job = jobs.emplace_back(make_unchanged_job(get_random(8), get_random(1000), get_random(9999) / 7));
    job.reserved = {std::min(job.reserved.cpus, get_random(4)), std::min(job.reserved.mib, get_random(400))};
    job.peak_mib = get_random(1000);
    job.busy_fraction = (get_random(5) - 1) / 4;
    job.has_time_limit = index % 10 != 0;
    job.seed = static_cast<std::uint32_t>(random());
  }
  for (const GuardModel& guard : {ideal_guard, GuardModel{.margin_mib_per_cpu = 4}}) {
    const RunTotals totals = run_on_test_node(jobs, guard);
    BOOST_TEST(totals.job_count == 600);
    BOOST_TEST(totals.paused_count > 0);
  }
  const QueueResult truncated = simulate_queue(jobs, {&test_node, 1}, {}, 1000);
  BOOST_TEST(truncated.submitted_count < 300U);
  BOOST_TEST(truncated.totals.job_count == static_cast<double>(truncated.submitted_count));
}

BOOST_AUTO_TEST_CASE(nodes_are_sampled_in_proportion) {
  const Resources large{.cpus = 64, .mib = 4000};
  BOOST_TEST(
      (sample_nodes({{test_node, 300}, {large, 100}}, 4) == std::vector{test_node, test_node, test_node, large}));
  BOOST_TEST((sample_nodes({{test_node, 1}, {large, 1}}, 4) == std::vector{test_node, large}));
}

BOOST_AUTO_TEST_CASE(throughput_rises_until_another_resource_binds, *boost::unit_test::tolerance(0.01)) {
  const Catalog catalog(
      {{.name = "a", .count = 1, .cpus = Cpus{4}, .memory = gibibytes(32)},
       {.name = "g", .count = 1, .cpus = Cpus{8}, .memory = gibibytes(64), .gres = {{"gpu", "", 2}}}});
  JobList jobs;
  for (int index = 0; index < 200; ++index)
    jobs.emplace_back(make_finished_job(index, {.peak = gibibytes(1)})).gpu_count = index % 2;
  const ClusterEstimate cluster =
      estimate_throughput(jobs, std::vector<Allocation>(200, {gibibytes(2), Cpus{1}, LimitMode::lend}), catalog);
  BOOST_TEST_REQUIRE(cluster.partitions.size() == 2U);
  const PartitionEstimate &without_gpus = cluster.partitions[0], &with_gpus = cluster.partitions[1];
  BOOST_TEST(without_gpus.get_throughput_ratio() == 2.0);
  BOOST_TEST(find_binding_resource(without_gpus.requested_utilization).name == "memory");
  BOOST_TEST(find_binding_resource(without_gpus.lowered_utilization).name == "cpus");
  BOOST_TEST(without_gpus.lowered_at_load.wait_seconds <= without_gpus.requested_at_load.wait_seconds);
  BOOST_TEST(with_gpus.get_throughput_ratio() == 1.0);
  BOOST_TEST(find_binding_resource(with_gpus.lowered_utilization).name == "gpus");
  BOOST_TEST(cluster.covered_fraction == 1.0);
}

BOOST_AUTO_TEST_SUITE_END()
