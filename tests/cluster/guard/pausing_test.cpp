// On a full node, borrowers wait instead of being killed, and unchanged jobs get their whole request.

#include <future>

#include "base/strings.hpp"
#include "small_node.hpp"
#include "support/checks.hpp"

namespace snugjob::testing {

BOOST_FIXTURE_TEST_SUITE(pausing, SmallNode)

BOOST_AUTO_TEST_CASE(borrower_is_paused_visibly_and_gets_the_time_back) {
  const auto holder = start_holder();
  const auto borrower = submit_borrower(800, "echo began >>runs; srun stress_job take 700", {"--no-requeue"});
  BOOST_TEST(wait_for_notice(borrower).has_begun);
  BOOST_TEST(get_job_field(borrower, "TimeLimit") == "00:11:00");
  const auto late_job = submit_unchanged(20, "touch late");
  BOOST_TEST(!wait_for_notice(late_job).has_begun);
  BOOST_TEST(!file_exists(get_home_path("late")));

  touch_file("release");
  for (const auto& job : {holder, borrower, late_job}) {
    BOOST_TEST(has_completed_without_restart(job));
    BOOST_TEST(!find_notice(job));
  }
  BOOST_TEST(read_file(get_home_path("runs")) == "began\n");
  BOOST_TEST(get_usage_report(borrower).pause_count >= 1);
  BOOST_TEST(get_usage_report(borrower).paused_time >= Seconds{1});
  BOOST_TEST(get_usage_report(holder).pause_count == 0);
  BOOST_TEST(get_usage_report(late_job).start_delay >= Seconds{1});
}

BOOST_AUTO_TEST_CASE(array_that_outgrows_a_full_node_runs_once_beside_an_unchanged_job) {
  const auto unchanged_job = submit_unchanged(280, "stress_job take 260 touch held await release");
  wait_for_file("held");
  submit_stamped(make_lowered_stamp(30, 180), "echo $SLURM_ARRAY_TASK_ID >>runs; stress_job sleep 1 take 150 sleep 0.2",
                 {"--array=1-24", "--time=10"});
  const auto list_states = [&](const char* states) {
    return get_output({"squeue", "--noheader", "--array", "--format=%T", "--states", states});
  };
  const bool has_array_ended = wait_until([&] { return list_states("pending,running,completing") == "RUNNING\n"; });
  BOOST_TEST_REQUIRE(has_array_ended, get_output({"squeue", "--Format=JobID,State,Reason,admin_comment:300"}));
  touch_file("release");

  BOOST_TEST(has_completed_without_restart(unchanged_job));
  BOOST_TEST(split_tokens(list_states("completed")).size() == 25);
  BOOST_TEST(split_tokens(read_file(get_home_path("runs"))).size() == 24);
}

BOOST_AUTO_TEST_CASE(many_fast_processes_are_paused_before_the_node_runs_out) {
  const auto holder = start_holder();
  const auto burst_job =
      submit_borrower(800, "for n in $(seq 24); do (stress_job take 25 await release && echo finished) & done; wait");
  wait_for_notice(burst_job);
  touch_file("release");

  BOOST_TEST(has_completed_without_restart(holder));
  BOOST_TEST(has_completed_without_restart(burst_job));
  BOOST_TEST(split_tokens(read_job_output(burst_job)).size() == 24);
}

BOOST_AUTO_TEST_CASE(interactive_job_waits_for_its_whole_request) {
  const auto holder = start_holder();
  auto session = std::async(std::launch::async, [&] {
    return run({"srun", "--mem=600", "stress_job", "touch", "began", "take", "550"}, User::bob);
  });
  BOOST_REQUIRE(wait_until([&] { return run({"scontrol", "show", "job", "2"}).status == 0; }));
  BOOST_TEST(!wait_for_notice("2").has_begun);
  BOOST_TEST(!file_exists(get_home_path("began", User::bob)));
  touch_file("release");

  BOOST_TEST(session.get().status == 0);
  BOOST_TEST(has_completed_without_restart(holder));
  // Its claim ends with it.
  BOOST_TEST(has_completed_without_restart(submit_borrower(900, "stress_job take 800")));
}

BOOST_AUTO_TEST_CASE(job_that_cannot_begin_returns_to_the_queue_and_cannot_tell) {
  set_guard_arguments("start_timeout=2");
  std::ignore = start_holder();
  const auto job =
      submit_unchanged(600, "echo restarts=${SLURM_RESTART_COUNT:-0} >>runs", {"--no-requeue", "--time=5"});
  const auto dependent_job = submit_unchanged(20, "true", {"--dependency=afterok:" + job});
  BOOST_REQUIRE(wait_until([&] { return get_job_field(job, "Restarts") != "0"; }));
  touch_file("release");

  BOOST_TEST(wait_for_end(job) == "COMPLETED");
  BOOST_TEST(wait_for_end(dependent_job) == "COMPLETED");
  BOOST_TEST(read_file(get_home_path("runs")) == "restarts=0\n");
  BOOST_TEST(get_job_field(job, "Requeue") == "0");
  BOOST_TEST(std::to_string(get_usage_report(job).restart_count) == get_job_field(job, "Restarts"));
  BOOST_TEST(get_usage_report(job).return_count == get_usage_report(job).restart_count);
}

BOOST_AUTO_TEST_CASE(overdue_pause_requeues_only_a_job_whose_owner_allows_it) {
  set_guard_arguments("max_pause=2");
  const auto holder = start_holder();
  Stamp stamp = make_lowered_stamp(100, 800);
  stamp.owner_allows_requeue = true;
  const auto requeued_job = submit_stamped(
      stamp, "trap 'echo terminated >>runs; exit' TERM; echo began >>runs; stress_job take 700 & wait", {"--time=10"});
  BOOST_REQUIRE(wait_until([&] { return get_job_field(requeued_job, "MinMemoryNode") == "800M"; }));
  get_output({"scontrol", "hold", requeued_job});

  const auto waiting_job = submit_borrower(800, "stress_job take 700");
  BOOST_TEST(wait_until([&] { return wait_for_notice(waiting_job).is_overdue; }));
  touch_file("release");
  BOOST_TEST(has_completed_without_restart(holder));
  BOOST_TEST(has_completed_without_restart(waiting_job));
  get_output({"scontrol", "update", "JobId=" + requeued_job, "StartTime=now"});
  get_output({"scontrol", "release", requeued_job});
  BOOST_TEST(wait_for_end(requeued_job) == "COMPLETED");
  BOOST_TEST(read_file(get_home_path("runs")) == "began\nterminated\nbegan\n");
}

BOOST_AUTO_TEST_CASE(unchanged_job_keeps_its_page_cache) {
  const auto unchanged_job =
      submit_unchanged(400, R"(cd $SNUGJOB_DISK; dd if=/dev/zero of=index bs=1M count=300 conv=fsync status=none
    stress_job touch ~/cached await ~/release; fincore --noheadings --bytes --output RES index)");
  wait_for_file("cached");
  submit_borrower(400, "stress_job take 150 touch held await release");
  wait_for_file("held");
  const auto writer = submit_borrower(550, R"(for n in $(seq 20); do
    dd if=/dev/zero of=$SNUGJOB_DISK/$n bs=1M count=40 conv=fsync status=none; sleep 0.1; done)");
  BOOST_TEST(has_completed_without_restart(writer));
  touch_file("release");

  BOOST_TEST(has_completed_without_restart(unchanged_job));
  // The host may drop caches for reasons of its own. The jobs can cause a loss only by reaching the node's cap.
  const auto cached_bytes = parse_integer(trim(read_job_output(unchanged_job)));
  BOOST_TEST((cached_bytes == 300 << 20 || read_peak_charged() < mebibyte * 999),
             cached_bytes.value_or(0) << " bytes are cached, and the node's peak was " << read_peak_charged().value);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace snugjob::testing
