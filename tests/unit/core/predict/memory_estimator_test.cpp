// Tests the default memory predictor for hard limits through the production decision logic.
#include <format>
#include <random>

#include "support/single_user_history.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_FIXTURE_TEST_SUITE(memory_sizing, SingleUserHistory)

BOOST_AUTO_TEST_CASE(memory_is_lowered_after_five_stable_runs_but_not_two) {
  for (const Seconds duration : {Seconds{1}, hours(5)}) {
    for (const MiB requested : {MiB{400}, gibibytes(64)}) {
      const RunSpec job{.requested_memory = requested, .peak = MiB{requested.value / 10}, .duration = duration};
      updater = StatsUpdater();
      add_runs(2, job);
      BOOST_TEST(is_unchanged(job));
      add_runs(3, job);
      BOOST_TEST(get_recommended_memory(job, LimitMode::hard).value <= requested.value * 2 / 3);
      BOOST_TEST(get_recommended_memory(job) > job.peak);
    }
  }
}

BOOST_AUTO_TEST_CASE(small_stable_class_is_lowered_despite_large_jobs_of_same_user) {
  add_runs(50, {.name = "assemble", .requested_memory = gibibytes(500), .peak = gibibytes(200), .duration = days(2)});
  const RunSpec small{.requested_memory = gibibytes(4), .peak = MiB{400}, .duration = minutes(1)};
  add_runs(20, small);
  BOOST_TEST(get_recommended_memory(small) <= gibibytes(2));
}

BOOST_AUTO_TEST_CASE(history_of_other_users_does_not_affect_prediction) {
  add_runs(30, {.peak = MiB{1000}});
  const MiB expected_memory = get_recommended_memory({});
  BOOST_TEST(is_unchanged({.user = "bob"}));
  add_runs(30, {.requested_memory = gibibytes(64), .peak = gibibytes(60), .duration = days(1), .user = "bob"});
  set_queue_counts({.user = "bob"}, {.pending = 500, .running = 500});
  BOOST_TEST(get_recommended_memory({}) == expected_memory);
}

BOOST_AUTO_TEST_CASE(few_dispersed_peaks_keep_request_unchanged) {
  for (const int peak : {168, 1034, 149, 1300, 1365})
    add_runs(1, {.requested_memory = gibibytes(8), .peak = MiB{peak}});
  BOOST_TEST(is_unchanged({.requested_memory = gibibytes(8)}));
}

BOOST_AUTO_TEST_CASE(max_peak_is_lower_bound_at_any_position_in_history) {
  for (const int max_peak_index : {0, 29, 50, 99}) {
    for (const bool numbered : {false, true}) {
      updater = StatsUpdater();
      for (int run = 0; run <= std::max(max_peak_index, 29) + (max_peak_index == 50 ? 49 : 0); ++run) {
        add_runs(1, {.name = std::format("align_{}", numbered ? run : 999),
                     .peak = MiB{run == max_peak_index ? 9000 : 1000}});
      }
      BOOST_TEST(get_recommended_memory({.name = "align_999"}, LimitMode::hard) >= MiB{9450});
    }
  }
}

BOOST_AUTO_TEST_CASE(memory_is_not_lowered_while_most_jobs_of_class_are_running) {
  add_runs(30, {.peak = MiB{1000}});
  set_queue_counts({}, {.running = 170, .start_time_sum = 170 * (simulated_time - 1200)});
  BOOST_TEST(is_unchanged({}));
  set_queue_counts({}, {.pending = 170});
  const MiB with_pending_siblings = get_recommended_memory({});
  set_queue_counts({}, {});
  BOOST_TEST(get_recommended_memory({}) <= with_pending_siblings);
  BOOST_TEST(with_pending_siblings < gibibytes(8));
}

BOOST_AUTO_TEST_CASE(hard_limit_exceeds_fixed_java_heap) {
  const RunSpec spec{.requested_memory = gibibytes(36), .peak = gibibytes(6)};
  add_runs(30, spec);
  Job job = make_submitted_job(spec);
  job.script = "java -Xmx29g -jar picard.jar";
  BOOST_TEST(make_decision(job).memory.recommended.value_or(spec.requested_memory) > gibibytes(29));
}

BOOST_AUTO_TEST_CASE(jobs_of_engines_without_requeue_support_are_lowered_under_the_guard) {
  policy.memory.guarded.match_all = true;
  for (const auto& [name, reason] : {std::pair{"nf-SORT_(s7)", Reason::lowered},
                                     {"cromwell_1a2b3c4d_sortBam", Reason::lowered},
                                     {"align", Reason::lowered}}) {
    add_runs(30, {.name = name, .peak = MiB{1000}});
    const Decision decision = decide_job(make_submitted_job({.name = name}), policy, {}, &updater);
    BOOST_TEST(decision.memory.reason == reason);
    BOOST_TEST(decision.memory.recommended.has_value());
  }
}

BOOST_AUTO_TEST_CASE(retry_is_not_lowered) {
  const auto make_sort_spec = [](int sample, int gib) {
    return RunSpec{
        .name = std::format("nf-SORT_(s{})", sample), .requested_memory = gibibytes(gib), .peak = gibibytes(3)};
  };
  for (int sample = 10; sample < 40; ++sample) add_runs(1, make_sort_spec(sample, 12));
  BOOST_TEST(!is_unchanged(make_sort_spec(7, 12)));
  BOOST_TEST(is_unchanged(make_sort_spec(7, 24)));
  BOOST_TEST(is_unchanged({.name = "nf-SORT_(s7)", .requested_memory = gibibytes(12) + MiB{1}}));

  Job declared_retry = make_submitted_job(make_sort_spec(7, 12));
  declared_retry.script = "snakemake --attempt 2 --target-jobs sort";
  BOOST_TEST(make_decision(declared_retry).memory.reason == Reason::retry);

  // Earlier retries in the history must not prevent the detection of the next one.
  for (int sample = 40; sample < 44; ++sample) add_runs(1, make_sort_spec(sample, 24));
  BOOST_TEST(get_recommended_memory(make_sort_spec(7, 24), LimitMode::hard) == gibibytes(24));
}

BOOST_AUTO_TEST_CASE(oom_killed_task_is_exempt_until_it_succeeds) {
  const auto make_sample_spec = [](int sample_number) {
    return RunSpec{.name = std::format("nf-SORT_(s{})", sample_number), .peak = gibibytes(3)};
  };
  add_runs(30, make_sample_spec(1));
  add_runs(1, {.name = make_sample_spec(7).name,
               .peak = MiB{900},
               .outcome = Outcome::out_of_memory,
               .granted_memory = gibibytes(4)});
  BOOST_TEST(is_unchanged(make_sample_spec(7)));
  BOOST_TEST(get_recommended_memory(make_sample_spec(8)) > gibibytes(4));
  add_runs(60, make_sample_spec(2));
  BOOST_TEST(make_decision(make_submitted_job(make_sample_spec(7))).memory.reason == Reason::retry);
  add_runs(1, make_sample_spec(7));
  BOOST_TEST(!is_unchanged(make_sample_spec(7)));
}

BOOST_AUTO_TEST_CASE(jobs_submitted_before_oom_kill_do_not_clear_it) {
  const JobClass job_class = classify_job(make_submitted_job({}).identity, {});
  updater.add_job(
      make_finished_job(simulated_time, {.outcome = Outcome::out_of_memory, .granted_memory = gibibytes(2)}),
      job_class);
  for (int task = 0; task < 99; ++task)
    updater.add_job(make_finished_job(simulated_time, {.peak = MiB{1000}, .duration = hours(1)}), job_class);
  BOOST_TEST(is_unchanged({}));
}

BOOST_AUTO_TEST_CASE(a_lowered_job_that_fails_near_its_limit_counts_as_killed) {
  add_runs(30, {.peak = MiB{1000}});
  add_runs(1, {.peak = MiB{300}, .outcome = Outcome::failed, .granted_memory = MiB{1500}});
  BOOST_TEST(!is_unchanged({}));
  add_runs(1, {.peak = MiB{1400}, .outcome = Outcome::failed, .granted_memory = MiB{1500}});
  BOOST_TEST(is_unchanged({}));
}

BOOST_AUTO_TEST_CASE(kills_caused_by_lowering_increase_recommended_memory) {
  const auto get_memory_after_kills = [&](bool by_lowering) {
    updater = StatsUpdater();
    for (int run = 0; run < 40; ++run) {
      add_runs(1, {.peak = MiB{1000 + 50 * (run % 9)}});
      FinishedJob killed = make_finished_job(simulated_time, {.name = "sort", .outcome = Outcome::out_of_memory});
      killed.killed_by_lowering = by_lowering;
      updater.add_job(killed, classify_job(killed.identity, {}));
    }
    return get_recommended_memory({});
  };
  BOOST_TEST(get_memory_after_kills(true) > get_memory_after_kills(false));
}

BOOST_AUTO_TEST_CASE(limit_of_oom_killed_run_is_lower_bound_regardless_of_sampled_peak) {
  add_runs(30, {.name = "sort_1", .peak = MiB{900}});
  add_runs(1,
           {.name = "sort_2", .requested_memory = gibibytes(8), .peak = MiB{900}, .outcome = Outcome::out_of_memory});
  BOOST_TEST(get_recommended_memory({.name = "sort_3"}) > gibibytes(8));
}

BOOST_AUTO_TEST_CASE(incomplete_runs_and_runs_without_peak_do_not_enable_lowering) {
  add_runs(30, {.mean_cpus = 0.5});
  add_runs(30, {.peak = MiB{0}});
  for (const Outcome outcome : {Outcome::failed, Outcome::cancelled, Outcome::timed_out})
    add_runs(10, {.peak = MiB{200}, .outcome = outcome});
  BOOST_TEST(is_unchanged({}));
}

BOOST_AUTO_TEST_CASE(peak_of_requeued_run_is_lower_bound) {
  add_runs(1, {.peak = gibibytes(13), .outcome = Outcome::requeued});
  add_runs(30, {.peak = gibibytes(2)});
  BOOST_TEST(get_recommended_memory({}) > gibibytes(13));
}

BOOST_AUTO_TEST_CASE(peak_at_limit_keeps_request_unchanged) {
  const RunSpec cached{.requested_memory = gibibytes(10), .peak = MiB{10221}};
  add_runs(30, cached);
  BOOST_TEST(is_unchanged(cached));
  const Decision decision = make_decision(make_submitted_job(cached));
  BOOST_TEST(contains_text(join(format_prediction(decision.prediction.value_or(Prediction{}), LimitMode::hard), "\n"),
                           "required memory is unknown"));
}

BOOST_AUTO_TEST_CASE(oom_kill_penalty_expires) {
  const RunSpec job{.requested_memory = gibibytes(8), .peak = gibibytes(2)};
  add_runs(10, {.requested_memory = gibibytes(8), .outcome = Outcome::out_of_memory});
  add_runs(5, job);
  BOOST_TEST(is_unchanged(job));
  add_runs(45, job);
  BOOST_TEST(get_recommended_memory(job) < gibibytes(4));
}

BOOST_AUTO_TEST_CASE(rules_of_one_snakemake_run_are_sized_separately) {
  const auto make_rule_spec = [](char run, const char* comment, MiB peak) {
    return RunSpec{.name = run + std::string("b0e3f6a-5c1d-4e7b-9a52-7d1c2f3e4a5b"),
                   .requested_memory = gibibytes(64),
                   .peak = peak,
                   .comment = comment};
  };
  add_runs(20, make_rule_spec('1', "rule_qc_wildcards_s1", MiB{200}));
  add_runs(20, make_rule_spec('1', "rule_align_wildcards_s1", gibibytes(30)));
  add_runs(20, make_rule_spec('1', "", MiB{200}));
  BOOST_TEST(get_recommended_memory(make_rule_spec('2', "rule_qc_wildcards_s2", {})) < gibibytes(16));
  BOOST_TEST(get_recommended_memory(make_rule_spec('2', "rule_align_wildcards_s2", {})) > gibibytes(30));
  BOOST_TEST(is_unchanged(make_rule_spec('2', "", {})));
}

BOOST_AUTO_TEST_CASE(input_size_distinguishes_small_and_large_jobs) {
  const auto make_spec_with_input = [](std::int64_t gib) {
    return RunSpec{.requested_memory = gibibytes(64), .peak = gibibytes(gib), .hints = {.input_bytes = gib << 30}};
  };
  for (int run = 0; run < 120; ++run) add_runs(1, make_spec_with_input(std::array{1, 4, 30}.at(run % 3)));
  BOOST_TEST(get_recommended_memory(make_spec_with_input(1)) < gibibytes(8));
  BOOST_TEST(get_recommended_memory(make_spec_with_input(30)) > gibibytes(30));
  BOOST_TEST(is_unchanged(make_spec_with_input(300)));
}

BOOST_AUTO_TEST_CASE(prediction_falls_back_to_fewer_attributes) {
  const auto make_build_spec = [](const char* attributes, int gib = 0) {
    return RunSpec{.name = "build",
                   .requested_memory = gibibytes(64),
                   .peak = gibibytes(gib),
                   .hints = {.attributes = attributes}};
  };
  add_runs(20, make_build_spec("llvm,17,gcc", 2));
  add_runs(20, make_build_spec("llvm,18,gcc", 20));
  BOOST_TEST(get_recommended_memory(make_build_spec("llvm,17,gcc")) < gibibytes(10));
  BOOST_TEST(get_recommended_memory(make_build_spec("llvm,17,clang")) < gibibytes(10));
  BOOST_TEST(get_recommended_memory(make_build_spec("llvm,19,gcc")) > gibibytes(20));
  BOOST_TEST(!is_unchanged(make_build_spec("llvm,19,gcc")));
  BOOST_TEST(is_unchanged(make_build_spec("zlib,17,gcc")));
}

BOOST_AUTO_TEST_CASE(new_step_is_predicted_only_from_enough_steps_of_same_workflow) {
  for (char step = 'A'; step <= 'T'; ++step) {
    if (step <= 'H') BOOST_TEST(is_unchanged({.name = "nf-NEW"}));
    add_runs(3, {.name = std::string("nf-") + step, .peak = MiB{300}});
  }
  BOOST_TEST(get_recommended_memory({.name = "nf-NEW"}) < gibibytes(8));
  BOOST_TEST(is_unchanged({.name = "nf-NEW", .requested_memory = gibibytes(17)}));
  BOOST_TEST(is_unchanged({.name = "unheard_of"}));
}

BOOST_AUTO_TEST_CASE(late_import_of_old_history_does_not_evict_recent_runs) {
  add_runs(20, {.peak = gibibytes(6)});
  simulated_time -= days(60).to_double();
  add_runs(300, {.peak = MiB{500}});
  BOOST_TEST(get_recommended_memory({}) > gibibytes(6));
}

BOOST_AUTO_TEST_CASE(prediction_is_between_zero_and_request_for_random_history) {
  std::mt19937_64 random(5);
  const auto generate_value = [&] { return static_cast<std::int64_t>(random() >> (12 + random() % 52)); };
  int prediction_count = 0;
  for (int run = 0; run < 3000; ++run) {
    const RunSpec spec{.name = std::string("nf-") + static_cast<char>('A' + run / 100),
                       .requested_memory = run % 3 == 0 ? MiB{generate_value()} : gibibytes(64),
                       .peak = MiB{generate_value() % (run % 50 == 0 ? unbounded : 9000)},
                       .outcome = run % 40 == 0 ? static_cast<Outcome>(random() % 6) : Outcome::completed,
                       .hints = {.input_bytes = generate_value()},
                       .cpus = Cpus{generate_value()},
                       .mean_cpus = generate_value(),
                       .duration = Seconds{generate_value() % 1'000'000}};
    const Job job = make_submitted_job(spec);
    const auto kind = static_cast<PredictorOptions::Kind>(run % 4);
    const bool is_lent = run / 4 % 2 == 0;
    const Prediction prediction = updater
                                      .predict({job.identity,
                                                classify_job(job.identity, {}),
                                                spec.requested_memory,
                                                spec.cpus,
                                                1,
                                                {kind},
                                                spec.duration,
                                                is_lent ? LimitMode::lend : LimitMode::hard,
                                                is_lent})
                                      .value_or(Prediction{});
    BOOST_TEST_REQUIRE(prediction.cpus_if_lent.value_or(Cpus{1}) <= std::max(spec.cpus, Cpus{1}));
    for (const auto& memory : {prediction.memory_if_hard, prediction.memory_if_lent}) {
      if (!memory) continue;
      ++prediction_count;
      BOOST_TEST_REQUIRE((*memory >= MiB{0} && *memory <= spec.requested_memory));
    }
    add_runs(1, spec);
  }
  BOOST_TEST(prediction_count > 1000);
}

BOOST_AUTO_TEST_CASE(no_hard_limit_reason_is_reported_only_in_hard_mode) {
  for (const char* step : {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"})
    add_runs(5, {.name = std::string("step_") + step, .peak = MiB{1000}});
  add_runs(2, {.peak = MiB{1000}});
  const Prediction prediction = make_decision(make_submitted_job({})).prediction.value_or(Prediction{});
  const std::string hard_limit_text = join(format_prediction(prediction, LimitMode::hard), "; ");
  BOOST_TEST(contains_text(hard_limit_text, "too few successful runs"));
  BOOST_TEST(!hard_limit_text.contains("justify its risk"));
  BOOST_TEST(!join(format_prediction(prediction, LimitMode::lend), "; ").contains("too few"));
}

BOOST_AUTO_TEST_SUITE_END()
