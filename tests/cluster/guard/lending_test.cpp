// Tests that a lowered job keeps its requested memory limit, and that no other job's limit changes.

#include <cstdlib>
#include <format>

#include "cluster/support/guarded_node.hpp"
#include "core/annotations/guard_status.hpp"
#include "os/file.hpp"
#include "support/checks.hpp"

namespace snugjob::testing {
namespace {

// Writes a script that prints every memory limit from its own cgroup up to the job's, and its mount namespace.
void write_limits_script() {
  write_file_atomically(TestCluster::get_home_path("limits"), R"sh(#!/bin/bash
cd "/sys/fs/cgroup/memory$(sed -n 's/^[0-9]*:memory://p' /proc/self/cgroup)" 2>/dev/null ||
  cd "/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)"
while [[ $PWD == */step_* ]]; do
  [[ $PWD == */task_* ]] || grep -s . memory.{limit_in_bytes,memsw.limit_in_bytes,max,high,swap.max}
  cd ..
done
grep -s . {.,step_extern,step_extern/user}/memory.{limit_in_bytes,memsw.limit_in_bytes,max,high,swap.max}
readlink /proc/self/ns/mnt
)sh",
                        0755);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(lending)

BOOST_AUTO_TEST_CASE(lowered_job_can_use_its_request_and_is_killed_above_it) {
  const GuardedNode node;
  const auto borrowing_job = node.submit_stamped(make_lowered_stamp(100, 500), "stress_job take 300");
  const auto borrowing_step_job = node.submit_stamped(make_lowered_stamp(100, 500), "srun stress_job take 300");
  const auto per_cpu_job =
      node.submit_stamped(make_lowered_stamp(50, 250, Per::cpu), "srun -n2 stress_job take 150 sleep 0.5", {"-n2"});
  const auto over_limit_job = node.submit_stamped(make_lowered_stamp(100, 500), "stress_job take 700");
  const auto over_limit_step_job = node.submit_stamped(make_lowered_stamp(100, 500), "srun stress_job take 700");
  const auto tiny_job = node.submit_stamped(make_lowered_stamp(10, 100), "stress_job take 200");  // below MinRAMSpace
  const auto unchanged_job = node.submit_unchanged(100, "stress_job take 300");

  for (const auto& job : {borrowing_job, borrowing_step_job, per_cpu_job})
    BOOST_TEST(node.wait_for_end(job) == "COMPLETED");
  for (const auto& job : {over_limit_job, tiny_job, unchanged_job})
    BOOST_TEST(node.wait_for_end(job) == "OUT_OF_MEMORY");
  BOOST_TEST(node.wait_for_end(over_limit_step_job) != "COMPLETED");
  for (const auto& job : {over_limit_job, over_limit_step_job}) BOOST_TEST(node.get_job_field(job, "Restarts") == "0");
  BOOST_TEST(node.read_job_output(borrowing_job) == "");
  BOOST_TEST(node.get_usage_report(borrowing_job).lent);
  BOOST_TEST(!node.get_usage_report(unchanged_job).lent);
}

BOOST_AUTO_TEST_CASE(steps_start_while_job_is_borrowing) {
  const GuardedNode node;
  const auto job = node.submit_stamped(make_lowered_stamp(100, 500), R"(set -e
    stress_job take 300 touch taken await finished & borrower=$!
    stress_job await taken
    for step in 1 2 3 4; do srun --overlap stress_job take 10 touch $step & done
    srun --overlap stress_job await 1 await 2 await 3 await 4 take 50 touch finished
    wait $borrower)");

  BOOST_TEST(node.wait_for_end(job) == "COMPLETED");
  BOOST_TEST(node.get_job_field(job, "Restarts") == "0");
}

BOOST_AUTO_TEST_CASE(step_borrows_after_an_earlier_step_ran_without_the_guard) {
  const GuardedNode node;
  const auto job = node.submit_stamped(make_lowered_stamp(100, 500), "stress_job touch began await finished");
  node.wait_for_file("began");
  write_file_atomically("/etc/slurm/plugstack.conf", "");
  node.get_output({"srun", "--jobid", job, "true"}, User::alice);
  node.set_guard_arguments("");
  node.get_output({"srun", "--jobid", job, "stress_job", "take", "300", "touch", "finished"}, User::alice);
  BOOST_REQUIRE(file_exists(node.get_home_path("finished")));
  BOOST_TEST(node.wait_for_end(job) == "COMPLETED");
}

BOOST_AUTO_TEST_CASE(limits_equal_those_that_slurm_sets_for_original_request) {
  const auto collect_limits = [](bool is_guard_enabled) {
    const GuardedNode node({.slurm_conf = "PrologFlags=Contain", .before_start = [] {
                              write_limits_script();
                              write_file_atomically("/etc/slurm/cgroup.conf",
                                                    "AllowedRAMSpace=150\nAllowedSwapSpace=50\n");
                            }});
    if (!is_guard_enabled) write_file_atomically("/etc/slurm/plugstack.conf", "");
    const std::string script = "./limits; srun --quiet ./limits; srun --quiet --mem=40 ./limits";
    const auto lowered_job = is_guard_enabled ? node.submit_stamped(make_lowered_stamp(100, 500), script)
                                              : node.submit_unchanged(500, script);
    const auto unchanged_job = node.submit_unchanged(200, script);
    node.wait_for_state(lowered_job, "COMPLETED");
    node.wait_for_state(unchanged_job, "COMPLETED");
    BOOST_TEST(find_usage_report(node.get_job_field(unchanged_job, "AdminComment")).has_value() == is_guard_enabled);
    return node.read_job_output(lowered_job) + node.read_job_output(unchanged_job);
  };

  const std::string without_guard = collect_limits(false);
  BOOST_TEST(contains_text(without_guard, std::to_string(750 << 20)));
  BOOST_TEST(split_tokens(collect_limits(true)) == split_tokens(without_guard), boost::test_tools::per_element());
}

// Each line prints what a program can see of its memory.
BOOST_AUTO_TEST_CASE(lowered_job_and_its_steps_see_what_an_unchanged_job_sees) {
  const GuardedNode node;
  write_file_atomically(
      node.get_home_path("show"),
      "#!/bin/bash\necho ${SLURM_MEM_PER_NODE:--} ${SLURM_MEM_PER_CPU:--} $(ulimit -m) $(ulimit -Hm)\n", 0755);
  const std::string common_steps = R"(./show; srun -n1 ./show; srun -n1 --export=NONE ./show; )";
  const std::string per_node_script = common_steps + R"(srun --mem 700M ./show; srun --mem=0 ./show
    SLURM_MEM_PER_NODE=333 srun ./show
    env -u SLURM_MEM_PER_NODE srun --immediate=2 --mem-per-cpu=1G ./show 2>/dev/null || echo refused
    env -i $(command -v srun) --jobid=$SLURM_JOB_ID --mem=600 ./show
    srun --immediate=2 --mem=801 true 2>/dev/null || echo refused
    sbatch --quiet --wait --mem=200 --output=child --wrap ./show; cat child)";
  const std::string per_cpu_script = common_steps + "srun -n1 --exact --mem-per-cpu=300 ./show";

  const auto compare_outputs = [&](const std::string& lowered_job, const std::string& unchanged_job) {
    for (const auto& job : {lowered_job, unchanged_job}) node.wait_for_state(job, "COMPLETED");
    BOOST_TEST(node.read_job_output(lowered_job) == node.read_job_output(unchanged_job));
  };
  const auto per_node_job = node.submit_stamped(make_lowered_stamp(128, 800), per_node_script);
  node.wait_for_state(per_node_job, "COMPLETED");
  compare_outputs(per_node_job, node.submit_unchanged(800, per_node_script));
  BOOST_TEST(node.read_job_output(per_node_job).starts_with("800 - 819200 819200\n"));
  compare_outputs(node.submit_stamped(make_lowered_stamp(64, 400, Per::cpu), per_cpu_script, {"-n2"}),
                  node.submit({"-n2", "--mem-per-cpu=400", "--wrap", per_cpu_script}));
}

BOOST_AUTO_TEST_CASE(steps_that_divide_the_request_run_concurrently) {
  const GuardedNode node;
  const auto job = node.submit_stamped(make_lowered_stamp(100, 900), R"(set -e; for step in 1 2 3; do
    srun -n1 --exact --mem=300 stress_job take 250 touch $step await 1 await 2 await 3 & done; wait)",
                                       {"-n3"});
  BOOST_TEST(node.wait_for_end(job) == "COMPLETED");
  BOOST_TEST(node.read_job_output(job) == "");
}

BOOST_AUTO_TEST_CASE(user_writable_fields_cannot_raise_limit) {
  const GuardedNode node;
  const std::string stamp = set_stamp("", make_lowered_stamp(100, 500));
  const auto forged_job = node.submit_unchanged(
      100, "stress_job take 300", {"--export=ALL,SNUGJOB_ASKED_MEM_MIB=500", "--comment", stamp, "--job-name", stamp});
  const auto inflated_job = node.submit_stamped(make_lowered_stamp(100, 200), "stress_job take 300",
                                                {"--export=ALL,SNUGJOB_ASKED_MEM_MIB=500"});
  const auto forged_step_job = node.submit_unchanged(100, "SNUGJOB_ASKED_MEM_MIB=500 srun stress_job take 300");
  const auto edited_job =
      node.submit_stamped(make_lowered_stamp(200, 500), "stress_job take 300", {"--begin=now+1hour"});
  BOOST_TEST(node.run({"scontrol", "update", "JobId=" + edited_job, "AdminComment=" + stamp}, User::alice).status != 0);
  node.get_output({"scontrol", "update", "JobId=" + edited_job, "MinMemoryNode=100", "StartTime=now"}, User::alice);

  for (const auto& job : {forged_job, inflated_job, edited_job}) BOOST_TEST(node.wait_for_end(job) == "OUT_OF_MEMORY");
  BOOST_TEST(node.wait_for_end(forged_step_job) != "COMPLETED");
}

BOOST_AUTO_TEST_CASE(job_gets_its_request_back_before_it_begins_if_lending_is_unavailable) {
  const GuardedNode node({.slurm_conf = "VSizeFactor=150"});
  BOOST_TEST(contains_text(node.get_output({"scontrol", "show", "node"}), "cannot_lend=VSizeFactor"));
  const auto job =
      node.submit_stamped(make_lowered_stamp(100, 500), "echo began >>runs; stress_job take 300", {"--no-requeue"});

  BOOST_TEST(node.wait_for_end(job) == "COMPLETED");
  BOOST_TEST(read_file(node.get_home_path("runs")) == "began\n");
  BOOST_TEST(node.get_job_field(job, "Requeue") == "0");
  BOOST_TEST(contains_text(to_string(node.get_usage_report(job).lending_failure.value()), "node1 could not lend"));
  BOOST_TEST(contains_text(node.read_log("slurmd"), "cannot lend memory under VSizeFactor"));
}

BOOST_AUTO_TEST_CASE(job_gets_its_request_back_if_another_tool_removes_the_stamp) {
  const auto write_prolog = [] {
    const char* const command = "scontrol update JobId=$SLURM_JOB_ID AdminComment=rate=4";
    write_file_atomically("/run/tmp/prolog", std::format("#!/bin/sh\nPATH='{}' {}\n", std::getenv("PATH"), command),
                          0755);
  };
  const GuardedNode node({.slurm_conf = "PrologSlurmctld=/run/tmp/prolog", .before_start = write_prolog});
  const auto job = node.submit_stamped(make_lowered_stamp(100, 500), "echo began >>runs; stress_job take 300");
  BOOST_TEST(node.wait_for_end(job) == "COMPLETED");
  BOOST_TEST(read_file(node.get_home_path("runs")) == "began\n");
  BOOST_TEST(node.get_job_field(job, "MinMemoryNode") == "500M");
}

BOOST_AUTO_TEST_CASE(node_status_follows_slurmd_and_plugstack_conf) {
  const GuardedNode node;
  const auto has_status = [&](const std::string& obstacle) {
    const std::string text = node.get_output({"env", "SLURM_TIME_FORMAT=%s", "scontrol", "show", "node"});
    const auto status = find_guard_status(text.substr(text.find("Comment=") + 8));
    return status && status->obstacle == obstacle &&
           text.contains(std::format("SlurmdStartTime={}", status->slurmd_start_time.value));
  };
  BOOST_TEST(has_status(""));
  node.get_output({"sleep", "1"});
  node.restart_node();
  BOOST_TEST(wait_until([&] { return has_status(""); }));
  write_file_atomically("/etc/slurm/plugstack.conf", "");
  BOOST_TEST(wait_until([&] { return has_status("removed from plugstack.conf"); }));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace snugjob::testing
