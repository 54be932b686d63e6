// Tests the usage report that the guard writes for every batch job, on a cluster without slurmdbd.

#include "cluster/support/guarded_node.hpp"
#include "support/checks.hpp"

namespace snugjob::testing {

BOOST_FIXTURE_TEST_SUITE(usage, GuardedNode)

BOOST_AUTO_TEST_CASE(peak_includes_spikes_and_all_steps_and_excludes_page_cache) {
  const std::string write_command = "dd if=/dev/zero of=$SNUGJOB_DISK/$SLURM_JOB_ID bs=1M count=300; sleep 1; ";
  const auto spike_job = submit_unchanged(500, "stress_job take 200 free sleep 1");
  const auto spike_after_cache_job = submit_unchanged(300, write_command + "srun stress_job take 200");
  const auto concurrent_steps_job = submit_unchanged(
      500, "stress_job take 100 touch a await b & srun stress_job await a take 100 sleep 2 touch b; wait");
  // In small parts, because cache that is written and reclaimed between two readings looks like a spike.
  const auto cache_only_job =
      submit_unchanged(500, "for n in $(seq 6); do head -c 25M /dev/zero >$SNUGJOB_DISK/part$n; sleep 1; done");

  for (const auto& job : {spike_job, spike_after_cache_job, concurrent_steps_job}) {
    wait_for_state(job, "COMPLETED");
    BOOST_TEST(get_usage_report(job).peak.value().to_double() == 220, boost::test_tools::tolerance(0.15));
  }
  wait_for_state(cache_only_job, "COMPLETED");
  BOOST_TEST(get_usage_report(cache_only_job).peak.value() < MiB{50});
}

BOOST_AUTO_TEST_CASE(cpu_profile_distinguishes_busy_from_idle_time) {
  const auto job = submit_unchanged(100, "stress_job sleep 2.3 spin 1 1");

  wait_for_state(job, "COMPLETED");
  const auto profile = get_usage_report(job).cpu_profile;
  BOOST_REQUIRE(profile.size() == 10);
  BOOST_TEST(profile.back() > 3 * profile.front() + 0.02);
  BOOST_TEST(profile.back() < 1.2);
}

BOOST_AUTO_TEST_CASE(overwritten_admin_comment_is_kept_and_stamp_is_restored) {
  const auto job = submit_stamped(make_lowered_stamp(100, 500), "stress_job touch began await overwritten take 300");
  wait_for_file("began");
  get_output({"scontrol", "update", "JobId=" + job, "AdminComment=JS1:theirs"});
  touch_file("overwritten");

  wait_for_state(job, "COMPLETED");
  const std::string comment = get_job_field(job, "AdminComment");
  BOOST_TEST(comment.starts_with("JS1:theirs "));
  BOOST_TEST((find_stamp(comment) == make_lowered_stamp(100, 500)));
  BOOST_TEST(get_usage_report(job).peak.value() >= MiB{300});
}

BOOST_AUTO_TEST_CASE(job_that_the_hook_has_not_marked_gets_no_report) {
  const auto job = submit({"--mem=100", "--wrap", "true"});
  wait_for_state(job, "COMPLETED");
  BOOST_TEST(get_job_field(job, "AdminComment") == "");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace snugjob::testing
