// Tests the replay simulation and its summary.
#include <format>
#include <random>
#include <set>

#include "replay/summary.hpp"
#include "support/single_user_history.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(replay_simulation)

std::vector<Allocation> replay_with_limit_mode(const JobList& jobs, LimitMode limit_mode) {
  return replay_jobs(jobs, {make_replay_policy({}, limit_mode)});
}

// Overlapping jobs of 2 users and 14 classes. About half are pending for a while before they start.
JobList make_busy_history(std::mt19937& random) {
  JobList jobs;
  for (int index = 0; index < 900; ++index) {
    const auto step = static_cast<int>(random() % 14);
    FinishedJob& job = jobs.emplace_back(
        make_finished_job(7.3 * index + static_cast<double>(random() % 2 * (random() % 300)),
                          {.name = std::format("nf-STEP{}_({})", step, random() % 9),
                           .peak = MiB{std::lround(std::lognormal_distribution(6 + step / 9.0, 0.4)(random))},
                           .cpus = Cpus{8},
                           .mean_cpus = std::lognormal_distribution(0.0, 0.5)(random),
                           .duration = Seconds{1 + static_cast<int>(random() % 200)},
                           .user = index % 3 == 0 ? "alice" : "bob"}));
    job.submit_time = 7.3 * index;
  }
  return jobs;
}

BOOST_AUTO_TEST_CASE(predictors_replayed_together_decide_as_each_does_alone) {
  using Kind = PredictorOptions::Kind;
  std::mt19937 random(1);
  const JobList jobs = make_busy_history(random);
  for (const LimitMode limit_mode : {LimitMode::lend, LimitMode::hard}) {
    const ReplaySettings settings{make_replay_policy({}, limit_mode)};
    std::set<std::string> results;
    replay_predictors(jobs, settings, {Kind::gantry, Kind::cws_constant, Kind::snugjob},
                      [&](auto kind, const auto& allocations) {
                        ReplaySettings own_settings = settings;
                        own_settings.policy.predictor.kind = kind;
                        const std::string decisions = format_decisions_csv(jobs, allocations);
                        BOOST_TEST((decisions == format_decisions_csv(jobs, replay_jobs(jobs, own_settings))));
                        results.insert(decisions);
                      });
    BOOST_TEST(results.size() == 3);
  }
}

JobList corrupt_outcomes_after(double cutoff_time, JobList jobs, std::mt19937& random) {
  for (FinishedJob& job : jobs) {
    if (job.end_time <= cutoff_time) continue;
    job.peak_memory = random() % 4 == 0 ? std::nullopt : std::optional(MiB{static_cast<int>(random() % 20'000)});
    job.mean_memory = MiB{static_cast<int>(random() % 20'000)};
    job.mean_cpus = random() % 9;
    job.outcome = static_cast<Outcome>(random() % 6);
    job.end_time = std::max(job.start_time, cutoff_time) + 0.01 + static_cast<double>(random() % 500);
  }
  return jobs;
}

BOOST_AUTO_TEST_CASE(outcomes_after_cutoff_do_not_affect_jobs_started_before_it) {
  std::mt19937 random(3);
  const JobList jobs = make_busy_history(random);
  for (const LimitMode limit_mode : all_limit_modes) {
    const std::vector<Allocation> expected = replay_with_limit_mode(jobs, limit_mode);
    for (const double cutoff_time : {1500.0, 4004.5}) {
      const std::vector<Allocation> allocations =
          replay_with_limit_mode(corrupt_outcomes_after(cutoff_time, jobs, random), limit_mode);
      std::array<int, 2> change_counts{};
      for (std::size_t job = 0; job < jobs.size(); ++job) {
        const bool same =
            allocations[job].memory == expected[job].memory && allocations[job].cpus == expected[job].cpus;
        change_counts.at(jobs[job].start_time <= cutoff_time ? 0 : 1) += same ? 0 : 1;
      }
      BOOST_TEST(change_counts[0] == 0);
      BOOST_TEST(change_counts[1] > 50);
    }
  }
}

BOOST_AUTO_TEST_CASE(job_is_sized_only_from_published_statistics) {
  const RunSpec spec{.peak = MiB{1000}, .duration = Seconds{603}};
  JobList jobs(10, make_finished_job(0, spec));
  for (const double start : {700.0, 609.0}) jobs.emplace_back(make_finished_job(start, spec)).submit_time = 1;
  for (const double start : {605.0, 610.5, 611.0}) jobs.push_back(make_finished_job(start, spec));
  const std::vector<Allocation> allocations = replay_with_limit_mode(jobs, LimitMode::hard);
  std::vector<bool> lowered;
  for (std::size_t job = 10; job < jobs.size(); ++job)
    lowered.push_back(allocations[job].memory < spec.requested_memory);
  BOOST_TEST(lowered == (std::vector{true, false, false, false, true}));
}

BOOST_AUTO_TEST_CASE(oom_kill_is_counted_and_resubmission_is_not_lowered) {
  JobList jobs;
  for (int run = 0; run < 32; ++run)
    jobs.push_back(make_finished_job(1300 * run, {.peak = MiB{run < 30 ? 1000 : 15'000}}));
  const std::vector<Allocation> allocations = replay_with_limit_mode(jobs, LimitMode::hard);
  BOOST_TEST(summarize_replay(jobs, allocations, "").killed_job_ids == std::vector<std::string>{jobs[30].id});
  BOOST_TEST(allocations[31].memory == gibibytes(16));
  const ReplaySummary lending_summary = summarize_replay(jobs, replay_with_limit_mode(jobs, LimitMode::lend), "");
  BOOST_TEST(lending_summary.killed_job_ids.empty());
  BOOST_TEST(lending_summary.over_reservation_count == 2);
}

BOOST_AUTO_TEST_CASE(savings_are_net_of_borrowing_and_reruns) {
  const auto make_job = [](int peak) {
    return make_finished_job(peak, {.peak = gibibytes(peak), .cpus = Cpus{8}, .mean_cpus = 3, .duration = hours(1)});
  };
  const ReplaySummary summary = summarize_replay({make_job(2), make_job(5), make_job(6)},
                                                 {{gibibytes(4), Cpus{4}, LimitMode::lend, true},
                                                  {gibibytes(4), Cpus{2}, LimitMode::lend, false},
                                                  {gibibytes(4), Cpus{8}, LimitMode::hard, false}},
                                                 "");
  BOOST_TEST(summary.saved_gib_hours == 12 + 11 - 4);
  BOOST_TEST(summary.saved_unprotected_gib_hours == 11 - 4);
  BOOST_TEST(summary.get_remaining_waste_fraction() == 1 - 19.0 / 35);
  BOOST_TEST(summary.saved_core_hours == 4 + 5);
  BOOST_TEST(summary.cpu_starved_count == 1);
}

BOOST_AUTO_TEST_CASE(submission_has_the_recorded_tasks_nodes_and_gpus) {
  FinishedJob finished = make_finished_job(0, {.cpus = Cpus{32}});
  finished.node_count = 2;
  finished.task_count = 8;
  finished.gpu_count = 4;
  const Request request = to_submitted_job(finished, Scheduler::slurm).request;
  BOOST_TEST(get_task_count(request) == 8);
  BOOST_TEST(get_cpu_count(request) == Cpus{32});
  BOOST_TEST(get_unit_count(request, Per::gpu) == 4);
  BOOST_TEST(!is_single_node(request));
  for (const std::int64_t task_count : {5, 100}) {
    finished.task_count = task_count;
    BOOST_TEST(get_cpu_count(to_submitted_job(finished, Scheduler::slurm).request) == Cpus{32});
  }
}

BOOST_AUTO_TEST_CASE(cpus_of_single_cpu_tasks_are_not_lowered) {
  JobList jobs;
  for (int run = 0; run < 30; ++run)
    jobs.push_back(make_finished_job(1300 * run, {.peak = MiB{1000}, .cpus = Cpus{32}, .mean_cpus = 2}));
  BOOST_TEST(replay_with_limit_mode(jobs, LimitMode::lend).back().cpus < Cpus{32});
  for (FinishedJob& job : jobs) job.task_count = 32;
  BOOST_TEST(replay_with_limit_mode(jobs, LimitMode::lend).back().cpus == Cpus{32});
}

BOOST_AUTO_TEST_SUITE_END()
