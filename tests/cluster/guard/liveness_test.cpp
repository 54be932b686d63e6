// Nothing that happens to a paused job, to the jobs around it or to Slurm leaves a job frozen or the node drained.

#include <csignal>
#include <filesystem>

#include "base/strings.hpp"
#include "small_node.hpp"
#include "support/checks.hpp"

namespace snugjob::testing {

BOOST_FIXTURE_TEST_SUITE(liveness, SmallNode)

BOOST_AUTO_TEST_CASE(cancelled_or_timed_out_job_runs_its_trap_and_ends) {
  const auto holder = start_holder();
  const auto paused_job = submit_borrower(800, "trap 'touch cleaned; exit' TERM; stress_job take 700 & wait");
  wait_for_notice(paused_job);
  const auto delayed_job = submit_unchanged(100, "touch began");
  wait_for_notice(delayed_job);
  get_output({"scancel", delayed_job});
  BOOST_TEST(wait_for_end(delayed_job) == "CANCELLED");
  get_output({"scancel", paused_job});
  BOOST_TEST(wait_for_end(paused_job) == "CANCELLED");
  BOOST_TEST(file_exists(get_home_path("cleaned")));
  BOOST_TEST(!file_exists(get_home_path("began")));

  const auto expiring_job = submit_borrower(800, "srun stress_job take 700");
  wait_for_notice(expiring_job);
  get_output({"scontrol", "update", "JobId=" + expiring_job, "EndTime=now+1"});
  BOOST_TEST(wait_for_end(expiring_job) == "TIMEOUT");
  touch_file("release");
  BOOST_TEST(has_completed_without_restart(holder));
  BOOST_TEST(is_idle_after_all_jobs());
}

BOOST_AUTO_TEST_CASE(signals_and_resumption_do_not_end_a_pause_and_its_end_does_not_resume) {
  const auto holder = start_holder();
  const auto job = submit_borrower(800, "stress_job take 700 touch grown");
  wait_for_notice(job);
  get_output({"scancel", "--signal=CONT", "--full", job}, User::alice);
  get_output({"scontrol", "suspend", job});
  get_output({"sleep", "3"});
  get_output({"scontrol", "resume", job});
  get_output({"sleep", "2"});
  BOOST_TEST(!file_exists(get_home_path("grown")));

  get_output({"scontrol", "suspend", job});
  get_output({"sleep", "3"});
  touch_file("release");
  BOOST_TEST(has_completed_without_restart(holder));
  get_output({"sleep", "2"});
  BOOST_TEST(!file_exists(get_home_path("grown")));
  get_output({"scontrol", "resume", job});
  BOOST_TEST(has_completed_without_restart(job));
}

BOOST_AUTO_TEST_CASE(paused_job_continues_after_slurmd_and_the_job_before_it_crash) {
  const auto holder = submit_borrower(700, "echo $PPID $$; exec stress_job take 600 touch held await release");
  wait_for_file("held");
  const auto job = submit_borrower(800, "stress_job take 700 touch grown");
  wait_for_notice(job);

  std::vector<std::string> processes = split_tokens(read_job_output(holder));
  processes.insert(processes.begin(), std::string(trim(read_file("/run/cluster/pids/slurmd"))));
  for (const std::string& process : processes) ::kill(std::stoi(process), SIGKILL);
  wait_for_file("grown");
  restart_node();
  BOOST_TEST(has_completed_without_restart(job));
}

BOOST_AUTO_TEST_CASE(driver_and_its_tasks_share_the_node) {
  // The tasks are stamped by the test, so the driver submits a small job of its own and then waits for them.
  const auto driver = submit_borrower(300, "sbatch --mem=10 --wrap true; stress_job take 250 touch held await release");
  wait_for_file("held");
  const auto large_job = submit_borrower(900, "stress_job take 850");
  wait_for_notice(large_job);
  const auto first_task = submit_borrower(600, "stress_job take 550");
  const auto second_task = submit_borrower(600, "stress_job take 550");

  BOOST_TEST(wait_for_end(first_task) == "COMPLETED");
  BOOST_TEST(wait_for_end(second_task) == "COMPLETED");
  touch_file("release");
  BOOST_TEST(has_completed_without_restart(driver));
  BOOST_TEST(wait_for_end(large_job) == "COMPLETED");
}

BOOST_AUTO_TEST_CASE(no_job_begins_that_would_need_a_job_without_time_limit_to_end) {
  submit_stamped(make_lowered_stamp(100, 500), "stress_job take 400 touch held await release");
  wait_for_file("held");
  const auto large_job = submit_borrower(800, "stress_job take 700");
  BOOST_TEST(!wait_for_notice(large_job).has_begun);
  BOOST_TEST(has_completed_without_restart(submit_borrower(450, "stress_job take 400")));
  touch_file("release");
  BOOST_TEST(wait_for_end(large_job) == "COMPLETED");
}

BOOST_AUTO_TEST_CASE(files_left_in_shared_memory_reduce_what_is_lent) {
  BOOST_TEST(has_completed_without_restart(submit_borrower(500, "head -c 400M /dev/zero >/dev/shm/left")));
  std::vector<std::string> jobs;
  jobs.reserve(4);
  for (int index = 0; index < 4; ++index) jobs.push_back(submit_borrower(550, "stress_job take 450 sleep 0.5"));
  for (const auto& job : jobs) BOOST_TEST(has_completed_without_restart(job));
  std::filesystem::remove("/dev/shm/left");
}

BOOST_AUTO_TEST_CASE(paused_job_is_written_to_swap, *boost::unit_test::precondition([](auto /*test*/) {
                       boost::test_tools::assertion_result result(split(read_file("/proc/swaps"), '\n').size() > 2);
                       result.message() << "the host has no swap; tests/run-cgroup-v2 provides some";
                       return result;
                     })) {
  set_guard_arguments("swap_delay=1");
  const auto holder = start_holder();
  BOOST_TEST(has_completed_without_restart(submit_borrower(800, "stress_job take 600")));
  touch_file("release");
  BOOST_TEST(has_completed_without_restart(holder));
}

struct RequeueRefusingNode : SmallNode {
  RequeueRefusingNode()
      : SmallNode("JobSubmitPlugins=lua", [] {
          write_file_atomically("/etc/slurm/job_submit.lua", R"(
            function slurm_job_submit() return slurm.SUCCESS end
            function slurm_job_modify(job) return job.requeue == 1 and slurm.ESLURM_ACCESS_DENIED or slurm.SUCCESS end)");
        }) {}
};

BOOST_FIXTURE_TEST_CASE(job_whose_return_to_the_queue_is_refused_runs_once, RequeueRefusingNode) {
  set_guard_arguments("start_timeout=1");
  std::ignore = start_holder();
  const auto job = submit_unchanged(600, "true", {"--no-requeue"});
  BOOST_REQUIRE(wait_until([&] { return read_log("slurmd").contains("cannot update the job"); }, minutes(1)));
  touch_file("release");
  BOOST_TEST(has_completed_without_restart(job));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace snugjob::testing
