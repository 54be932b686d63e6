// Rollout filters, on a real controller that reloads the configuration without a restart.
#include "watched_cluster.hpp"

using namespace snugjob;
using namespace snugjob::testing;

const std::string two_partitions = "PartitionName=main Nodes=ALL Default=YES\nPartitionName=trial Nodes=ALL\n";

BOOST_AUTO_TEST_SUITE(rollout)

BOOST_AUTO_TEST_CASE(rollout_filters_by_partition_user_and_fraction_and_enabled_false_disables_all) {
  const MonitoredCluster cluster({.slurm_conf = two_partitions});
  const auto submit_oversized_job = [&] {
    return cluster.run({"sbatch", "--hold", "--mem=9G", "--wrap=true"}, User::alice).errors;
  };

  cluster.write_config(R"("rollout": {"include": {"partitions": ["trial"]}, "exclude": {"users": ["bob"]}})");
  BOOST_TEST_REQUIRE(wait_until([&] { return !cluster.is_lowered(); }));
  BOOST_TEST(cluster.is_lowered({"-ptrial"}));
  BOOST_TEST(!cluster.is_lowered({"-ptrial,main"}));
  BOOST_TEST(!cluster.is_lowered({"-ptrial"}, User::bob));

  cluster.write_config(R"("rollout": {"share": 0})");
  BOOST_TEST_REQUIRE(wait_until([&] { return !cluster.is_lowered({"-ptrial"}); }));
  const std::string control_job = cluster.submit_align_job();
  BOOST_TEST(cluster.get_job_field(control_job, "AdminComment") == "");
  BOOST_TEST(cluster.wait_for_explanation(control_job, "the job is in the control group"));

  cluster.write_config("");
  BOOST_TEST_REQUIRE(wait_until([&] { return cluster.is_lowered(); }));
  const std::string pending_job = cluster.submit_align_job();
  BOOST_TEST(contains_text(submit_oversized_job(), "snugjob"));
  cluster.write_config(R"("enabled": false)");
  BOOST_TEST_REQUIRE(wait_until([&] { return !cluster.is_lowered(); }));
  BOOST_TEST(cluster.get_job_field(cluster.submit_align_job(), "AdminComment") == "");
  BOOST_TEST(!submit_oversized_job().contains("snugjob"));
  cluster.get_output({"snugjob", "sync"});
  BOOST_TEST(cluster.get_job_field(pending_job, "MinMemoryNode") == "2000M");
}

BOOST_AUTO_TEST_CASE(job_without_account_is_filtered_by_owners_default_account) {
  const MonitoredCluster cluster({.accounting = true});
  cluster.get_output({"sacctmgr", "-i", "add", "account", "genomics"});
  cluster.get_output({"sacctmgr", "-i", "add", "user", "alice", "Account=genomics"});
  const auto explain_align_job = [&] {
    return cluster.get_output({"snugjob", "explain", "--", "sbatch", "-Jalign", "--mem=2000", "--wrap=true"},
                              User::alice);
  };

  cluster.write_config(R"("rollout": {"include": {"accounts": ["genomics"]}})");
  BOOST_TEST_REQUIRE(wait_until([&] { return !cluster.is_lowered({}, User::bob) && cluster.is_lowered(); }));
  BOOST_TEST(!cluster.is_lowered({"-Aphysics"}));
  BOOST_TEST(cluster.is_lowered({"-AGenomics"}));
  BOOST_TEST(contains_text(explain_align_job(), "lowered to"));

  cluster.write_config(R"("rollout": {"exclude": {"accounts": ["genomics"]}})");
  BOOST_TEST_REQUIRE(wait_until([&] { return cluster.is_lowered({"-Aphysics"}); }));
  BOOST_TEST(!cluster.is_lowered());
  BOOST_TEST(!cluster.is_lowered({}, User::bob));  // bob has no association in slurmdbd
  BOOST_TEST(contains_text(explain_align_job(), "the rollout does not include this job"));
}

BOOST_AUTO_TEST_CASE(partition_set_by_lua_plugin_is_used_for_rollout_and_fit) {
  const auto write_hook = [] {
    write_file_atomically("/etc/slurm/job_submit.lua", R"(
      function slurm_job_submit(job) if job.comment == "move" then job.partition = "trial" end return slurm.SUCCESS end
      function slurm_job_modify() return slurm.SUCCESS end)");
  };
  const MonitoredCluster cluster({.slurm_conf =
                                      "JobSubmitPlugins=lua,snugjob\nNodeName=node1 CPUs=8 RealMemory=4000\n"
                                      "NodeName=fat NodeAddr=127.0.0.2 CPUs=8 RealMemory=64000\n"
                                      "PartitionName=main Nodes=node1 Default=YES\nPartitionName=trial Nodes=fat\n",
                                  .before_start = write_hook});
  cluster.write_config(R"("rollout": {"include": {"partitions": ["trial"]}})");
  BOOST_TEST_REQUIRE(wait_until([&] { return !cluster.is_lowered(); }));
  BOOST_TEST(cluster.is_lowered({"--comment=move"}));
  BOOST_TEST(contains_text(cluster.run({"sbatch", "--mem=30G", "--wrap=true"}, User::alice).errors, "snugjob"));
  BOOST_TEST(cluster.get_job_field(cluster.submit({"--mem=30G", "--comment=move", "--wrap=true"}), "Partition") ==
             "trial");
}

BOOST_AUTO_TEST_SUITE_END()
