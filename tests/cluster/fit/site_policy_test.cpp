// QOS and association limits on a real slurmctld, and changes to the cluster just before a submission.
#include <ctime>
#include <format>

#include "cluster/support/test_cluster.hpp"
#include "os/file.hpp"
#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(live_site_policy)

struct AccountingCluster {
  AccountingCluster() {
    for (const char* command : {"add account lab", "add qos small MaxTRESPerJob=cpu=2,mem=500",
                                "add user alice account=lab qos=normal,small defaultqos=small"})
      run_as_root(std::string("sacctmgr -i ") + command);
    BOOST_REQUIRE(wait_until([&] { return is_rejected("-c3"); }, Seconds{60}));
  }

  void run_as_root(const std::string& command) const { cluster.get_output(split_tokens(command)); }

  [[nodiscard]] ProcessResult run_as_alice(const std::string& command) const {
    return cluster.run(split_tokens(command + " --wrap=true"), User::alice);
  }

  [[nodiscard]] bool is_rejected(const std::string& options) const {
    return run_as_alice("sbatch --test-only " + options).errors.contains("snugjob: this request can never start");
  }

  TestCluster cluster{{.slurm_conf = "AccountingStorageEnforce=limits,qos\nDefMemPerCPU=100\n"
                                     "NodeName=node1 CPUs=8 RealMemory=4000 Features=base\n"
                                     "PartitionName=main Nodes=ALL Default=YES MaxTime=60",
                       .plugin = true,
                       .accounting = true,
                       .slurmd = true}};
};

BOOST_FIXTURE_TEST_CASE(default_qos_limit_is_reported_by_the_hook_explain_and_audit, AccountingCluster) {
  for (const char* command : {"sbatch -c3", "snugjob explain -- sbatch -c3"}) {
    const ProcessResult result = run_as_alice(command);
    BOOST_TEST(contains_text(result.output + result.errors, "QOS small has MaxTRESPerJob cpu=2"));
    BOOST_TEST(contains_text(result.output + result.errors, "--qos=normal"));
  }
  BOOST_TEST(contains_text(run_as_alice("snugjob explain -- sbatch -c2").output, "accepted: it fits"));
  BOOST_TEST(
      contains_text(run_as_alice("snugjob explain -- sbatch -Aother").output, "association or QOS is not known"));

  write_file_atomically(TestCluster::snugjob_json, R"({"fit": {"mode": "observe"}})");
  BOOST_REQUIRE(wait_until([&] { return !is_rejected("-c3"); }));
  const std::string job_id = cluster.submit({"-c3", "--wrap=true"});
  BOOST_TEST(
      wait_until([&] { return cluster.get_output({"snugjob", "audit"}).contains("can never start"); }, Seconds{30}));
  BOOST_TEST(contains_text(cluster.run({"snugjob", "sync"}).errors, "can never start: " + job_id));
  // The first `sync` creates the directory that the hook writes its decision log to.
  const std::string logged_id = cluster.submit({"-c4", "--job-name=large", "--wrap=true"});
  BOOST_TEST(wait_until(
      [&] {
        run_as_root("snugjob sync");
        return cluster.get_output(split_tokens("snugjob report --would-reject"))
            .contains(logged_id + " (large): pending");
      },
      Seconds{20}));
}

BOOST_FIXTURE_TEST_CASE(lowering_stays_within_the_limits_of_the_default_qos, AccountingCluster) {
  run_as_root("sacctmgr -i modify qos small set MinTRESPerJob=mem=400");
  BOOST_REQUIRE(wait_until([&] { return is_rejected("--mem=399"); }, Seconds{60}));
  std::string history = "job_id,submit_s,start_s,end_s,user,name,req_cpus,req_mem_mib,used_cpus,peak_mem_mib,state\n";
  for (std::int64_t id = 1; id <= 60; ++id) {
    const std::int64_t start = std::time(nullptr) - 1000 * id;
    history += std::format("{0},{1},{1},{2},alice,align,1,500,1,20,COMPLETED\n", 1000 + id, start, start + 600);
    history += std::format("{0},{1},{1},{2},alice,merge,1,600,1,20,COMPLETED\n", 2000 + id, start, start + 600);
  }
  write_file_atomically(TestCluster::get_home_path("history.csv"), history);
  write_file_atomically(TestCluster::snugjob_json, R"({"fit": {"mode": "off"}, "memory": {"unprotected": "allow"}})");
  run_as_root("snugjob import " + TestCluster::get_home_path("history.csv"));
  const auto get_granted_memory = [&](const char* name_option, const char* memory_option) {
    return cluster.get_job_field(cluster.submit({"-H", name_option, memory_option, "--wrap=true"}), "MinMemoryNode");
  };
  BOOST_TEST(wait_until([&] { return get_granted_memory("-Jalign", "--mem=500") == "400M"; }, Seconds{20}));
  BOOST_TEST(get_granted_memory("-Jmerge", "--mem=600") == "600M");
}

// Each job is first rejected, so the hook's view is current until the change.
BOOST_FIXTURE_TEST_CASE(job_that_needs_a_change_is_accepted_right_after_it, AccountingCluster) {
  const auto check_change = [&](const std::string& command, const std::string& options) {
    BOOST_REQUIRE_MESSAGE(wait_until([&] { return is_rejected(options); }, Seconds{60}), options);
    run_as_root(command);
    // slurmdbd notifies slurmctld asynchronously.
    if (command.starts_with("sacctmgr")) {
      BOOST_REQUIRE(wait_until([&] {
        return cluster.get_output(split_tokens("scontrol show assoc_mgr flags=qos qos=small"))
            .contains("MaxTRESPJ=cpu=" + options.substr(2));
      }));
    }
    BOOST_TEST(!is_rejected(options), command);
  };
  for (int index = 3; index < 6; ++index) {
    check_change(std::format("scontrol update NodeName=node1 AvailableFeatures=f{0} ActiveFeatures=f{0}", index),
                 std::format("-Cf{}", index));
    check_change(std::format("scontrol update PartitionName=main MaxTime={}", 60 + index),
                 std::format("-t{}", 60 + index));
    check_change(std::format("sacctmgr -i modify qos small set MaxTRESPerJob=cpu={}", index),
                 std::format("-c{}", index));
  }
}

BOOST_AUTO_TEST_SUITE_END()
