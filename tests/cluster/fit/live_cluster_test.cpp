// Rejection and `audit` on a real slurmctld, as its cluster is configured and changed.
#include "cluster/support/test_cluster.hpp"
#include "formats/json.hpp"
#include "os/file.hpp"
#include "support/checks.hpp"
#include "support/random_cluster.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(live_cluster)

ProcessResult run_sbatch(const TestCluster& cluster, const std::string& options, User user = User::alice) {
  return cluster.run(split_tokens("sbatch --parsable " + options + " --wrap=true"), user);
}

bool is_rejected_by_plugin(const TestCluster& cluster, const std::string& options) {
  return run_sbatch(cluster, "--test-only " + options).errors.contains("snugjob: this request can never start");
}

ClusterOptions make_sample_cluster_options(std::optional<std::string> snugjob_json = {}) {
  return {.slurm_conf = cloud_settings + read_file(get_source_path("tests/data/slurm/nodes.conf")),
          .snugjob_json = std::move(snugjob_json),
          .plugin = true,
          .before_start = [] {
            write_file_atomically("/etc/slurm/gres.conf", read_file(get_source_path("tests/data/slurm/gres.conf")));
          }};
}

std::vector<std::string> read_unsatisfiable_jobs() {
  std::vector<std::string> lines = split_tokens(read_file(get_source_path("tests/data/slurm/unsatisfiable.txt")), "\n");
  lines.erase(lines.begin());
  return lines;
}

BOOST_AUTO_TEST_CASE(unsatisfiable_jobs_are_rejected_with_amounts) {
  const TestCluster cluster(make_sample_cluster_options());
  BOOST_REQUIRE(wait_until([&] { return is_rejected_by_plugin(cluster, "-p cpu --gres=gpu:1"); }));
  for (const std::string& options : read_unsatisfiable_jobs()) {
    const ProcessResult result = run_sbatch(cluster, options);
    if (options == "-p down") {
      BOOST_TEST(result.status == 0);
    } else if (!result.errors.contains("Invalid generic resource")) {  // sbatch refuses that job client-side
      BOOST_TEST((result.status != 0 && result.errors.contains("requested:") && result.errors.contains("MiB")),
                 options << "\n"
                         << result.errors);
    }
  }
  for (const char* control : {"-p cpu,mem --mem=50000", "-p cpu -c16 --mem=30000"}) {
    cluster.wait_for_state(std::string(trim(run_sbatch(cluster, control).output)), "CONFIGURING");
  }
  BOOST_TEST(contains_text(cluster.run({"srun", "-pcpu", "-c17", "true"}, User::alice).errors, "--cpus-per-task=16"));
  BOOST_TEST(contains_text(cluster.run({"salloc", "-pcpu", "-N4", "true"}, User::alice).errors, "--nodes=3"));
  BOOST_TEST(contains_text(run_sbatch(cluster, "-pcpu -c1 --mem=1G : -pcpu -c64 --mem=900G").errors, "in component 2"));
}

BOOST_AUTO_TEST_CASE(scontrol_updates_refresh_the_catalog) {
  const TestCluster cluster(make_sample_cluster_options());
  BOOST_TEST(wait_until([&] { return is_rejected_by_plugin(cluster, "-p cpu -t 100"); }));
  cluster.get_output({"scontrol", "create", "PartitionName=fresh", "Nodes=r[1-2]"});
  BOOST_TEST(run_sbatch(cluster, "-H -p fresh --mem=50000").status == 0);
  BOOST_TEST(wait_until([&] { return is_rejected_by_plugin(cluster, "-p fresh --mem=59000"); }));

  cluster.get_output({"scontrol", "update", "PartitionName=cpu", "MaxTime=200"});
  BOOST_TEST(run_sbatch(cluster, "-H -p cpu -t 100").status == 0);
  BOOST_TEST(wait_until([&] { return is_rejected_by_plugin(cluster, "-p cpu -t 201"); }));

  BOOST_TEST(wait_until([&] { return is_rejected_by_plugin(cluster, "-p cpu -C new"); }));
  cluster.get_output(
      {"scontrol", "update", "NodeName=c2", "AvailableFeatures=c5,intel,new", "ActiveFeatures=c5,intel,new"});
  BOOST_TEST(wait_until([&] {
    return !is_rejected_by_plugin(cluster, "-p cpu -C new") && is_rejected_by_plugin(cluster, "-p cpu -C new -N2");
  }));
  BOOST_TEST(
      cluster.run(split_tokens("snugjob explain -- sbatch -p cpu -t 100 -C new --wrap=true"), User::alice).status == 0);
  BOOST_TEST(cluster.run(split_tokens("snugjob explain -- sbatch -p fresh -N3 --wrap=true"), User::alice).status == 1);
}

BOOST_AUTO_TEST_CASE(later_submit_plugin_disables_rejection_in_hook_and_explain_but_not_audit) {
  const TestCluster cluster(
      {.slurm_conf = "JobSubmitPlugins=snugjob,logging\nPartitionName=main Nodes=ALL Default=YES MaxTime=10"});
  const std::string job_id = cluster.submit({"-t60", "--wrap=true"});
  BOOST_TEST(contains_text(cluster.read_log(), "snugjob is not last in JobSubmitPlugins"));
  for (const std::string options : {"", "--slurm-conf /etc/slurm/slurm.conf"}) {
    const ProcessResult result =
        cluster.run(split_tokens("snugjob explain " + options + " -- sbatch -t60 --wrap=true"), User::alice);
    BOOST_TEST((result.status == 0 && result.errors.empty()), options << "\n" << result.output << result.errors);
  }
  const JsonDocument audit("audit", cluster.get_output({"snugjob", "audit", "--json"}));
  BOOST_TEST(audit.get_root().raw().size() == 1U, "job " << job_id << " is not listed");
}

BOOST_AUTO_TEST_CASE(default_qos_overrides_partition_time_limit) {
  const TestCluster cluster(
      {.slurm_conf = "PartitionName=main Nodes=ALL Default=YES MaxTime=10\nAccountingStorageEnforce=associations,qos",
       .plugin = true,
       .accounting = true,
       .slurmd = true});
  cluster.get_output(split_tokens("sacctmgr -i add account lab"));
  cluster.get_output(split_tokens("sacctmgr -i add user alice account=lab"));
  BOOST_TEST(wait_until([&] { return is_rejected_by_plugin(cluster, "-t 60"); }));

  cluster.get_output(split_tokens("sacctmgr -i add qos long Flags=PartitionTimeLimit"));
  cluster.get_output(split_tokens("sacctmgr -i modify user alice set qos+=long defaultqos=long"));
  BOOST_TEST(wait_until([&] { return run_sbatch(cluster, "--test-only -t 60").status == 0; }));
  BOOST_TEST(cluster.wait_for_end(cluster.submit({"-t60", "--wrap=true"})) == "COMPLETED");
  BOOST_TEST(wait_until([&] { return is_rejected_by_plugin(cluster, "-t 60 --qos=normal"); }));
  BOOST_TEST(cluster.run(split_tokens("snugjob explain -- sbatch -t60 --wrap=true"), User::alice).status == 0);
  BOOST_TEST(cluster.run(split_tokens("snugjob explain -- sbatch -t60 --qos=normal --wrap=true"), User::alice).status ==
             1);
}

BOOST_AUTO_TEST_CASE(configured_instance_types_yield_memory_and_cpu_suggestions) {
  const TestCluster cluster({.slurm_conf = "NodeName=node1 CPUs=32 RealMemory=700000",
                             .snugjob_json = R"({"instance_types": [{"name": "fat", "cpus": 8, "memory": "640GiB"},
                                                                    {"name": "wide", "cpus": 32, "memory": "256GiB"}]})",
                             .plugin = true});
  const std::string message = run_sbatch(cluster, "-N1 -c16 --mem=300G").errors;
  BOOST_TEST((message.contains("--mem=256G") && message.contains("--cpus-per-task=8")), message);
  BOOST_TEST(run_sbatch(cluster, "-N1 -c8 --mem=300G").status == 0);
}

BOOST_AUTO_TEST_CASE(later_submit_plugin_disables_rejection_by_configured_instance_types) {
  const TestCluster cluster(
      {.slurm_conf = "JobSubmitPlugins=snugjob,logging",
       .snugjob_json = R"({"instance_types": [{"name": "small", "cpus": 2, "memory": "4GiB"}]})"});
  BOOST_TEST(run_sbatch(cluster, "-H -c4").status == 0);
  BOOST_TEST(cluster.run(split_tokens("snugjob explain -- sbatch -c4 --wrap=true"), User::alice).status == 0);
}

BOOST_AUTO_TEST_CASE(audit_lists_unsatisfiable_jobs_and_cancels_only_with_cancel_option) {
  const TestCluster cluster(make_sample_cluster_options(R"({"fit": {"mode": "off"}})"));
  std::map<std::string, std::string> options_by_job_id;
  for (const std::string& options : read_unsatisfiable_jobs()) {
    if (const ProcessResult result = run_sbatch(cluster, options); result.status == 0)
      options_by_job_id.emplace(trim(result.output), options);
  }
  const std::string valid_job_id = cluster.submit(split_tokens("-H -p cpu -N3 -c16 --mem=30000 -t 60 --wrap=true"));
  const auto list_queued_jobs = [&] {
    return split_tokens(cluster.get_output(split_tokens("squeue --noheader --format=%i")));
  };
  const auto is_every_job_listed = [&] {
    return JsonDocument("audit", cluster.get_output({"snugjob", "audit", "--json"})).get_root().raw().size() ==
           options_by_job_id.size();
  };
  BOOST_TEST(options_by_job_id.size() > 10U);
  BOOST_TEST(wait_until(is_every_job_listed, Seconds{20}), cluster.get_output({"snugjob", "audit"})
                                                               << cluster.get_output({"squeue"}));
  BOOST_TEST(contains_text(cluster.get_output({"snugjob", "audit"}), "partition down is not up"));
  BOOST_TEST(list_queued_jobs().size() == options_by_job_id.size() + 1);

  // A job over its partition's MaxTime is cancelled only after Slurm has set that as its pending reason.
  const auto cancel_and_check_queue = [&] {
    cluster.get_output({"snugjob", "audit", "--cancel"});
    return list_queued_jobs().size() == 2;
  };
  BOOST_TEST(wait_until(cancel_and_check_queue, Seconds{60}));
  for (const std::string& id : list_queued_jobs())
    BOOST_TEST((id == valid_job_id || options_by_job_id.at(id) == "-p down"), id);

  cluster.submit(split_tokens("-H -p cpu -t 61 --wrap=true"));
  BOOST_TEST(
      contains_text(cluster.get_output({"snugjob", "audit", "--cancel"}), "only if an operator set its time limit"));
  BOOST_TEST(list_queued_jobs().size() == 3U);
}

BOOST_AUTO_TEST_SUITE_END()
