// Jobs lowered by the plugin, through a real sbatch, and run by a real slurmd.
#include <format>
#include "cluster/support/test_cluster.hpp"
#include "cluster/support/warm_history.hpp"
#include "core/annotations/stamp.hpp"
#include "os/file.hpp"
#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(lowering)

std::int64_t get_numeric_field(const TestCluster& cluster, const std::string& job, std::string_view field) {
  return round_up_mib(parse_mebibytes(cluster.get_job_field(job, field), UnitBase::binary).value()).value;
}

std::string wait_for_job_output(const TestCluster& cluster, const std::string& job) {
  cluster.wait_for_state(job, "COMPLETED");
  return read_file(TestCluster::get_home_path("slurm-" + job + ".out"));
}

// The checks share one cluster, since each start takes seconds.
BOOST_AUTO_TEST_CASE(jobs_with_history_are_lowered_without_output_and_complete) {
  const TestCluster cluster(
      {.snugjob_json =
           R"({"memory": {"unprotected": "allow"}, "cpu": {"mode": "enforce", "export_as": ["OMP_NUM_THREADS"]}})",
       .plugin = true,
       .slurmd = true,
       .before_start = import_warm_history});
  const std::string script =
      "--wrap=srun sh -c 'echo $SLURM_CPUS_ON_NODE $SLURM_CPUS_PER_TASK $OMP_NUM_THREADS $SNUGJOB_ASKED_MEM_MIB'; "
      "stress_job take 150";
  const ProcessResult submitted = cluster.run(
      {"env", "OMP_NUM_THREADS=8", "sbatch", "--parsable", "-Jwarm", "--comment=mine", "-c8", "--mem=2000", script},
      User::alice);
  const std::string job(trim(submitted.output));
  BOOST_TEST(parse_integer(job).has_value());
  BOOST_TEST(submitted.errors == "");

  const std::string cpus = cluster.get_job_field(job, "CPUs/Task");
  BOOST_TEST(get_numeric_field(cluster, job, "MinMemoryNode") < 1000);
  BOOST_TEST(get_numeric_field(cluster, job, "NumCPUs") < 8);
  BOOST_TEST(wait_for_job_output(cluster, job) == std::format("{0} {0} {0} 2000\n", cpus));
  BOOST_TEST((cluster.get_job_field(job, "JobName") == "warm" && cluster.get_job_field(job, "Comment") == "mine" &&
              cluster.get_job_field(job, "Requeue") == "1"));
  const Stamp stamp = find_stamp(cluster.get_job_field(job, "AdminComment")).value();
  BOOST_TEST((stamp.requested_memory == MemoryRequest{MiB{2000}} && stamp.requested_cpus == Cpus{8}));

  BOOST_TEST_CONTEXT("--mem-per-cpu stays per CPU, and the total covers the job's usage") {
    const std::string per_cpu_job =
        cluster.submit({"-Jwarm", "-c8", "--mem-per-cpu=250", "--wrap=stress_job take 150"});
    BOOST_TEST(get_numeric_field(cluster, per_cpu_job, "MinMemoryCPU") *
                   get_numeric_field(cluster, per_cpu_job, "NumCPUs") <
               1000);
    BOOST_TEST(cluster.wait_for_end(per_cpu_job) == "COMPLETED");
  }
  BOOST_TEST_CONTEXT("jobs without history, of another user, with pinned steps or opted out are unchanged") {
    for (const std::string& unchanged_job :
         {cluster.submit({"-H", "-Jcold", "-c8", "--mem=2000", "--wrap=true"}),
          cluster.submit({"-H", "-Jwarm", "-c8", "--mem=2000", "--wrap=true"}, User::bob),
          cluster.submit({"-H", "-Jwarm", "-c8", "--mem=2000", "--wrap=srun -c8 true"}),
          cluster.submit({"-H", "-Jwarm", "-c8", "--mem=2000", "--export=ALL,SNUGJOB=off", "--wrap=true"})}) {
      BOOST_TEST((cluster.get_job_field(unchanged_job, "MinMemoryNode") == "2000M" &&
                  cluster.get_job_field(unchanged_job, "NumCPUs") == "8"),
                 unchanged_job);
    }
  }
  BOOST_TEST_CONTEXT("explain prints the values that the plugin applied") {
    const std::string explanation = cluster.get_output(
        {"snugjob", "explain", "--", "sbatch", "-Jwarm", "-c8", "--mem=2000", "--wrap=true"}, User::alice);
    BOOST_TEST(contains_text(
        explanation, std::format("--mem={} --cpus-per-task={}", cluster.get_job_field(job, "MinMemoryNode"), cpus)));
  }
  BOOST_TEST_CONTEXT("the owner's update is kept, unless it fits no node") {
    const std::string held_job = cluster.submit({"-H", "-Jwarm", "-c8", "--mem=2000", "--wrap=true"});
    cluster.get_output({"scontrol", "update", "JobId=" + held_job, "MinMemoryNode=2000"}, User::alice);
    BOOST_TEST(cluster.run({"scontrol", "update", "JobId=" + held_job, "MinMemoryNode=900000"}, User::alice).status !=
               0);
    cluster.get_output({"scontrol", "update", "JobId=" + held_job, "TimeLimit=10"});
    BOOST_TEST(cluster.get_job_field(held_job, "MinMemoryNode") == "2000M");
  }
}

BOOST_AUTO_TEST_SUITE_END()
