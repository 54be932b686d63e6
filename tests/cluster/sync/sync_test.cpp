// `sync` on a real Slurm cluster, with the hook and real jobs.
#include <format>

#include "cluster/support/guarded_node.hpp"
#include "core/annotations/guard_status.hpp"
#include "core/annotations/stamp.hpp"
#include "history/store.hpp"
#include "os/file.hpp"
#include "slurm/conf_line.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

std::vector<FinishedJob> read_synced_jobs() {
  std::vector<FinishedJob> jobs;
  History(TestCluster::state_dir).for_each_job(0, [&](const FinishedJob& job) { jobs.push_back(job); });
  return jobs;
}

bool sync_until_job_count(const TestCluster& cluster, std::size_t min_job_count) {
  return wait_until([&] {
    cluster.get_output({"snugjob", "sync"});
    return read_synced_jobs().size() >= min_job_count;
  });
}

}  // namespace

BOOST_AUTO_TEST_SUITE(live_sync)

BOOST_AUTO_TEST_CASE(without_accounting_pending_tasks_are_lowered_unless_edited) {
  const TestCluster cluster(
      {.snugjob_json = R"({"memory": {"guard": true}})", .plugin = true, .slurmd = true, .guard = true});
  const std::string array =
      cluster.submit({"-Jalign", "--array=1-20", "--mem=500", "--hold", "--wrap=stress_job take 40"});
  const auto format_task_id = [&](std::string_view index) { return std::format("{}_{}", array, index); };
  cluster.get_output({"scontrol", "update", "JobId=" + format_task_id("20"), "MinMemoryNode=450"}, User::alice);
  cluster.get_output({"scontrol", "release", format_task_id("[1-16]")}, User::alice);
  BOOST_TEST_REQUIRE(sync_until_job_count(cluster, 16));

  BOOST_TEST((read_synced_jobs()[0].peak_memory >= MiB{40} && read_synced_jobs()[0].peak_memory < MiB{80}));
  BOOST_TEST(cluster.get_job_field(format_task_id("20"), "MinMemoryNode") == "450M");
  const Stamp stamp = find_stamp(cluster.get_job_field(format_task_id("18"), "AdminComment")).value_or(Stamp{});
  const MiB granted = stamp.granted_memory.value_or(MiB{500});
  BOOST_TEST(granted < MiB{300});
  BOOST_TEST(cluster.get_job_field(format_task_id("18"), "MinMemoryNode") == std::format("{}M", granted.value));

  cluster.get_output({"scontrol", "release", format_task_id("18")}, User::alice);
  BOOST_TEST_REQUIRE(sync_until_job_count(cluster, 17));
  BOOST_TEST(read_synced_jobs().back().outcome == Outcome::completed);
  BOOST_TEST(read_synced_jobs().back().requested_memory == MiB{500});
  BOOST_TEST(read_synced_jobs().back().granted_memory == granted);
}

BOOST_AUTO_TEST_CASE(accounting_jobs_are_imported_once_and_unguarded_node_suspends_lowering) {
  const TestCluster cluster({.slurm_conf = "JobAcctGatherFrequency=task=1\nAccountingStoreFlags=job_script\n",
                             .snugjob_json = R"({"memory": {"guard": true}})",
                             .plugin = true,
                             .accounting = true,
                             .slurmd = true});
  const Arguments job{"--job-name=a|b\nc", "--comment=rule_x", "--mem=500", "--wrap=stress_job take 40 sleep 1.5"};
  Arguments array = job;
  array.emplace_back("--array=1-8");
  cluster.submit(array);
  BOOST_TEST_REQUIRE(sync_until_job_count(cluster, 8));
  BOOST_TEST(contains_text(cluster.get_output({"snugjob", "sync"}), "trained on 0 jobs"));
  for (const FinishedJob& finished : read_synced_jobs()) {
    BOOST_TEST(finished.identity.user == "alice");
    BOOST_TEST(finished.identity.name == "a|b\nc");
    BOOST_TEST(finished.identity.comment == "rule_x");
    BOOST_TEST(finished.peak_memory >= MiB{40});
  }

  // A status that has outlived its guard.
  const std::string node = cluster.get_output({"env", "SLURM_TIME_FORMAT=%s", "scontrol", "show", "node", "node1"});
  const auto start_time = slurm::ConfLine::parse(node, "scontrol", false).get_integer("slurmdstarttime").value();
  cluster.get_output(
      {"scontrol", "update", "NodeName=node1", "Comment=" + set_guard_status("", {Seconds{start_time}})});
  const auto probe_granted_memory = [&] {
    Arguments held_arguments = job;
    held_arguments.emplace_back("--hold");
    return cluster.get_job_field(cluster.submit(held_arguments), "MinMemoryNode");
  };
  BOOST_TEST_REQUIRE(wait_until([&] { return probe_granted_memory() != "500M"; }, Seconds{30}));
  cluster.wait_for_state(cluster.submit(job), "COMPLETED");
  BOOST_TEST(contains_text(cluster.run({"snugjob", "sync"}).errors, "ran on node1 without the guard"));
  BOOST_TEST(wait_until([&] { return probe_granted_memory() == "500M"; }));
  BOOST_TEST(cluster.run({"snugjob", "sync", "--resume"}).errors == "");
}

BOOST_AUTO_TEST_CASE(documented_export_command_prevents_row_injection_by_job_name) {
  const TestCluster cluster({.snugjob_json = "{}", .accounting = true, .slurmd = true});
  const std::string name =
      std::format("x\n9|9|y|bob||main|COMPLETED|{0}||{0}||{0}|0|1|1|1||1G|20M|00:01||\nz", std::time(nullptr));
  cluster.wait_for_state(cluster.submit({"--job-name=" + name, "--mem=500", "--wrap=true"}), "COMPLETED");
  const std::string manual = read_file(get_source_path("docs/history.md"));
  const std::size_t start = manual.find("sacct -a");
  const std::string commands = manual.substr(start, manual.find("```", start) - start);
  BOOST_TEST_REQUIRE(
      wait_until([&] { return cluster.run({"bash", "-ec", commands}).output.contains("added 1 job;"); }, Seconds{60}));
  BOOST_TEST_REQUIRE(read_synced_jobs().size() == 1U);
  BOOST_TEST((read_synced_jobs()[0].identity == JobIdentity{"alice", name}));
}

BOOST_AUTO_TEST_CASE(reclaimed_attempt_and_its_rerun_are_each_imported_once) {
  for (const bool accounting : {false, true}) BOOST_TEST_CONTEXT("accounting " << accounting) {
      const GuardedNode node(
          {.slurm_conf = "NodeName=node1 CPUs=8 RealMemory=600", .accounting = accounting, .memory_cap = MiB{600}});
      GuardedNode::set_guard_arguments("max_pause=2");
      node.submit_stamped(make_lowered_stamp(200, 400), "stress_job take 380 touch full await again", {"--time=10"});
      GuardedNode::wait_for_file("full");
      Stamp stamp = make_lowered_stamp(50, 500);
      stamp.owner_allows_requeue = true;
      const auto requeued_job = node.submit_stamped(stamp, "stress_job take 300 sleep 1", {"-Jgr\"ow", "--time=10"});
      BOOST_TEST_REQUIRE(sync_until_job_count(node, 1));
      node.wait_for_state(requeued_job, "PENDING");
      node.get_output({"scontrol", "update", "JobId=" + requeued_job, "StartTime=now"});
      GuardedNode::touch_file("again");
      BOOST_TEST_REQUIRE(sync_until_job_count(node, 3));
      if (accounting) {
        BOOST_TEST(wait_until([&] {
          return split_tokens(node.get_output({"sacct", "-aDXnP", "-oJobName,End", "-sCD", "-Snow-600", "-Enow"}), "\n")
                     .size() == 2;
        }));
      }
      node.get_output({"snugjob", "sync"});

      const std::vector<FinishedJob> jobs = read_synced_jobs();
      BOOST_TEST(jobs.size() == 3U);
      BOOST_TEST(jobs.front().killed_by_lowering);
      BOOST_TEST(jobs.front().granted_memory == MiB{50});
      BOOST_TEST(jobs.front().requested_memory == MiB{500});
      BOOST_TEST(std::ranges::count(jobs, true, &FinishedJob::killed_by_lowering) == 1);
    }
}

BOOST_AUTO_TEST_SUITE_END()
