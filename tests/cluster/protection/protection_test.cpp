// Jobs that the real hook lowers end as they would on plain Slurm.
#include <filesystem>

#include "cluster/support/test_cluster.hpp"
#include "cluster/support/warm_history.hpp"
#include "os/file.hpp"
#include "scheduler/slurm_client.hpp"
#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

struct LendingCluster : TestCluster {
  explicit LendingCluster(const std::string& settings = "",
                          const std::string& config = R"({"memory": {"guard": true}})")
      : TestCluster({.slurm_conf = settings,
                     .snugjob_json = config,
                     .plugin = true,
                     .slurmd = true,
                     .guard = true,
                     .before_start = import_warm_history}) {
    BOOST_TEST_REQUIRE(wait_until([&] { return is_new_job_lowered(); }, Seconds{60}));
  }

  [[nodiscard]] bool is_lowered(const std::string& job) const { return get_job_field(job, "MinMemoryNode") != "2000M"; }

  [[nodiscard]] bool is_new_job_lowered() const {
    const std::string job = submit({"-H", "-Jwarm", "--mem=2000", "--wrap=true"});
    const bool result = is_lowered(job);
    get_output({"scancel", job});
    return result;
  }

  [[nodiscard]] std::string wait_for_output(const std::string& job) const {
    wait_for_state(job, "COMPLETED");
    return read_file(get_home_path("slurm-" + job + ".out"));
  }
};

}  // namespace

BOOST_AUTO_TEST_SUITE(transparency)

BOOST_AUTO_TEST_CASE(lowered_job_sees_its_request_and_keeps_the_cpus_of_max_mem_per_cpu) {
  const LendingCluster cluster("MaxMemPerCPU=500\nEpilogSlurmctld=/bin/true\n");
  const std::string script =
      "--wrap=echo $SLURM_MEM_PER_NODE $SLURM_CPUS_ON_NODE $SLURM_TASKS_PER_NODE $(ulimit -m); "
      "srun -n1 --mem=1900 stress_job take 400";
  const std::string job = cluster.submit({"-Jwarm", "--no-requeue", "--mem=2000", script});
  BOOST_TEST(cluster.is_lowered(job));
  const std::string plain_job = cluster.submit({"-Jwarm", "--export=ALL,SNUGJOB=off", "--mem=2000", script});
  BOOST_TEST(cluster.wait_for_output(job).starts_with("2000 4 "));
  BOOST_TEST(cluster.wait_for_output(job) == cluster.wait_for_output(plain_job));

  BOOST_TEST_CONTEXT("Job Defense Shield decodes AdminComment, and Jobstats finds no statistics of its own") {
    for (const std::string& id : {job, plain_job}) {
      const std::string comment = cluster.get_output({"squeue", "-h", "-tall", "-j" + id, "-Oadmin_comment:0"});
      BOOST_TEST((comment.contains("snugjob-usage:1") && !comment.starts_with("JS1:")), comment);
      // The second decoding is that of a Python that skips padding, whichever this one is.
      const char* const decode = R"(
import base64, gzip, sys
for text in sys.argv[1][4:], sys.argv[1][4:].replace("=", ""):
    print(gzip.decompress(base64.b64decode(text))))";
      BOOST_TEST(cluster.get_output({"python3", "-c", decode, comment}) == "b'{}'\nb'{}'\n");
    }
  }
}

BOOST_AUTO_TEST_CASE(job_whose_stamp_is_overwritten_runs_once_at_its_request) {
  const LendingCluster cluster;
  const std::string job =
      cluster.submit({"-H", "-Jwarm", "--mem=2000", "--open-mode=append", "--wrap=echo started; stress_job take 600"});
  BOOST_TEST(cluster.is_lowered(job));
  cluster.get_output({"scontrol", "update", "JobId=" + job, "AdminComment=rate=0.04"});
  cluster.get_output({"scontrol", "release", job}, User::alice);
  BOOST_TEST(std::ranges::count(split_tokens(cluster.wait_for_output(job), "\n"), "started") == 1);
  BOOST_TEST(!cluster.is_lowered(job));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(evidence)

BOOST_AUTO_TEST_CASE(removing_the_guard_stops_lowering_and_restores_pending_jobs) {
  const LendingCluster cluster;
  const std::string job = cluster.submit({"-H", "-Jwarm", "--mem=2000", "--wrap=stress_job take 600"});
  cluster.get_output({"snugjob", "sync"});
  BOOST_TEST(cluster.is_lowered(job));

  std::filesystem::resize_file("/etc/slurm/plugstack.conf", 0);
  BOOST_TEST_REQUIRE(
      wait_until([&] { return cluster.read_log("slurmctld").contains("can no longer lend"); }, Seconds{60}));
  BOOST_TEST(!cluster.is_new_job_lowered());
  BOOST_TEST(cluster.run({"snugjob", "sync"}).errors == "");
  BOOST_TEST(!cluster.is_lowered(job));
  BOOST_TEST(contains_text(cluster.run({"snugjob", "check"}).output,
                           "node1 in partition main are unprotected: the guard cannot lend (removed from"));
  BOOST_TEST(contains_text(
      cluster.get_output({"snugjob", "explain", "--", "sbatch", "-Jwarm", "--mem=2000", "--wrap=true"}, User::alice),
      "not all of its nodes have shown that they can lend"));
  cluster.get_output({"scontrol", "release", job}, User::alice);
  BOOST_TEST(cluster.wait_for_end(job) == "COMPLETED");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(site_limits)

BOOST_AUTO_TEST_CASE(resized_job_stays_subject_to_a_group_limit) {
  const TestCluster cluster({.slurm_conf = "AccountingStorageEnforce=limits\n", .accounting = true, .slurmd = true});
  cluster.get_output({"sacctmgr", "-i", "add", "account", "lab"});
  cluster.get_output({"sacctmgr", "-i", "add", "user", "alice", "account=lab"});
  cluster.get_output({"sacctmgr", "-i", "modify", "qos", "normal", "set", "GrpTRES=mem=1000"});
  BOOST_TEST_REQUIRE(wait_until(
      [&] { return cluster.get_output({"scontrol", "show", "assoc_mgr", "flags=qos"}).contains("mem=1000("); }));
  const std::string running_job = cluster.submit({"--mem=900", "--wrap=sleep 600"});
  cluster.wait_for_state(running_job, "RUNNING");
  const std::string job = cluster.submit({"-H", "--mem=800", "--wrap=true"});

  SlurmClient client;
  const std::vector<ListedJob> jobs{client.list_jobs(job).at(0), client.list_jobs(running_job).at(0)};
  BOOST_TEST(client.resize_jobs({{&jobs[0], {MiB{300}}, "stamp"}, {&jobs[1], {MiB{300}}, "stamp"}}).errors.empty());
  BOOST_TEST(cluster.get_job_field(job, "MinMemoryNode") == "300M");
  BOOST_TEST(cluster.get_job_field(running_job, "MinMemoryNode") == "900M");
  cluster.get_output({"scontrol", "release", job}, User::alice);
  BOOST_TEST(wait_until([&] { return cluster.get_job_field(job, "Reason") == "QOSGrpMemLimit"; }, Seconds{40}));
}

BOOST_AUTO_TEST_SUITE_END()
