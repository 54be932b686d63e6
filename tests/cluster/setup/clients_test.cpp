// Real workflow engines, which parse what sbatch prints and poll for their jobs. Run by tests/run-clients.
#include <format>

#include "cluster/support/test_cluster.hpp"
#include "os/file.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

struct SubmittedJob {
  std::string state;
  std::int64_t memory_mib;
  std::int64_t cpu_count;
};

class WorkflowCluster : public TestCluster {
 public:
  // Toil waits for SchedulerTimeSlice between polls.
  explicit WorkflowCluster(bool with_snugjob)
      : TestCluster({.slurm_conf = "SchedulerTimeSlice=5\nMinJobAge=3600\nNodeName=node1 CPUs=8 RealMemory=8000\n",
                     .snugjob_json = R"({"memory": {"guard": true}, "cpu": {"mode": "enforce"}})",
                     .plugin = with_snugjob,
                     .accounting = true,
                     .slurmd = true,
                     .guard = with_snugjob}) {
    for (const std::string name : {"Snakefile", "count.cwl"})
      write_file_atomically(get_home_path(name), read_file(get_source_path("tests/data/workflows/" + name)));
  }

  // Each runs its workflow in the new directory `directory`, and returns the workflow's result.
  std::string run_snakemake(const std::string& directory, const std::string& settings = "") const {
    return run_in_directory(
        directory,
        std::format("cp ../Snakefile . && snakemake --slurm --jobs 8 --retries 1 --max-status-checks-per-second 2 "
                    "--config samples=8 {} >&2 && cat result.txt",
                    settings));
  }
  std::string run_toil(const std::string& directory) const {
    return run_in_directory(directory,
                            "toil-cwl-runner --batchSystem slurm --disableCaching --retryCount 0 --defaultMemory 900M "
                            "--jobStore ./store --workDir . --outdir out ../count.cwl >&2 && sha256sum out/*");
  }

  // Waits for the queue to drain, and returns the jobs submitted since the previous call.
  std::vector<SubmittedJob> collect_new_jobs() {
    BOOST_TEST_REQUIRE(wait_until([&] { return get_output({"squeue", "--noheader"}).empty(); }));
    const std::vector<std::string> ids =
        split_tokens(get_output({"squeue", "--noheader", "--states=all", "--sort=i", "--format=%i"}));
    std::vector<SubmittedJob> jobs;
    for (; seen_job_count_ < ids.size(); ++seen_job_count_) {
      const auto memory = parse_mebibytes(get_job_field(ids[seen_job_count_], "MinMemoryNode"), UnitBase::binary);
      jobs.push_back({get_job_field(ids[seen_job_count_], "JobState"), round_up_mib(memory.value_or(0)).value,
                      parse_integer(get_job_field(ids[seen_job_count_], "NumCPUs")).value_or(0)});
      BOOST_TEST_MESSAGE(get_job_field(ids[seen_job_count_], "JobName")
                         << ' ' << jobs.back().state << ' ' << get_job_field(ids[seen_job_count_], "AdminComment"));
    }
    return jobs;
  }

 private:
  std::string run_in_directory(const std::string& directory, const std::string& command_line) const {
    // Toil fails if PATH contains a directory that the user may not search.
    const ProcessResult result = run(
        {"env", "PATH=/usr/bin:/bin", "sh", "-c", std::format("mkdir {0} && cd {0} && {1}", directory, command_line)},
        User::alice);
    BOOST_TEST_REQUIRE(result.status == 0, result.errors);
    BOOST_TEST(!result.errors.contains("snugjob"), result.errors);
    return result.output;
  }

  std::size_t seen_job_count_ = 0;
};

std::int64_t count_lowered_jobs(const std::vector<SubmittedJob>& jobs) {
  return std::ranges::count_if(jobs, [](const SubmittedJob& job) { return job.memory_mib < 900; });
}

}  // namespace

BOOST_AUTO_TEST_SUITE(clients, *boost::unit_test::disabled())

BOOST_AUTO_TEST_CASE(snakemake_result_is_identical_with_second_run_lowered_and_retry_unchanged) {
  const std::string expected = WorkflowCluster(false).run_snakemake("plain");
  BOOST_TEST(split_tokens(expected, "\n").size() == 8);
  BOOST_TEST(expected.ends_with(" cpus=4\n"), expected);

  WorkflowCluster cluster(true);
  BOOST_TEST(cluster.run_snakemake("first") == expected);
  BOOST_TEST(count_lowered_jobs(cluster.collect_new_jobs()) == 0);
  cluster.get_output({"snugjob", "sync"});

  BOOST_TEST(cluster.run_snakemake("second", "flaky=1") == expected);
  const std::vector<SubmittedJob> jobs = cluster.collect_new_jobs();
  BOOST_TEST_REQUIRE(jobs.size() == 9);
  BOOST_TEST(count_lowered_jobs(jobs) == 8);
  BOOST_TEST(std::ranges::count_if(jobs, [](const SubmittedJob& job) { return job.cpu_count < 4; }) == 8);
  BOOST_TEST(jobs.back().memory_mib == 1800);
  BOOST_TEST(jobs.back().cpu_count == 4);
  BOOST_TEST(std::ranges::count(jobs, "FAILED", &SubmittedJob::state) == 1);
}

BOOST_AUTO_TEST_CASE(toil_result_is_identical_with_second_run_lowered) {
  const std::string expected = WorkflowCluster(false).run_toil("plain");
  BOOST_TEST(split_tokens(expected, "\n").size() == 8);

  WorkflowCluster cluster(true);
  BOOST_TEST(cluster.run_toil("first") == expected);
  BOOST_TEST(count_lowered_jobs(cluster.collect_new_jobs()) == 0);
  cluster.get_output({"snugjob", "sync"});

  BOOST_TEST(cluster.run_toil("second") == expected);
  BOOST_TEST(count_lowered_jobs(cluster.collect_new_jobs()) >= 8);
}

BOOST_AUTO_TEST_SUITE_END()
