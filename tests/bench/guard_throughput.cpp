// Runs jobs from a trace on a real node of two cores, under plain Slurm and under the safe configuration by turns.
//
//   tests/cluster/sandbox build/tests/bench/bench_guard_throughput TRACE [JOB_COUNT [RUN_COUNT]]
//
// With a RUN_COUNT of 0 it prints only the simulation's estimate, and needs no sandbox. It fails unless every job
// completes, runs once, and prints the same checksum in every run.

#include <chrono>
#include <print>
#include <ranges>

#include "core/annotations/stamp.hpp"
#include "core/annotations/usage_report.hpp"
#include "scaled_workload.hpp"

namespace snugjob::testing {
namespace {

struct RunResult {
  double seconds = 0;
  std::vector<std::string> outputs;  // one for each job
};

Arguments make_sbatch_arguments(const FinishedJob& job, std::size_t index, double units_per_second) {
  const double unit_count = units_per_second * scaled_run_seconds;
  const double parallel_fraction = job.mean_cpus.value() - 1;
  return {"--job-name",
          job.identity.name,
          std::format("--cpus-per-task={}", job.requested_cpus.value().value),
          std::format("--mem={}", job.requested_memory.value().value),
          "--time=1",
          "--wrap",
          std::format("echo began >>{0}.result; bench_compute_job {0} {1} {2:.0f} {3:.0f} >>{0}.result; : >{0}.done",
                      index, (job.peak_memory.value() - process_overhead).value, (1 - parallel_fraction) * unit_count,
                      parallel_fraction * unit_count)};
}

void print_job_counts(const TestCluster& cluster, const std::vector<std::string>& job_ids) {
  int memory_lowered_count = 0;
  int cpus_lowered_count = 0;
  int paused_count = 0;
  int delayed_count = 0;
  for (const std::string& job_id : job_ids) {
    const std::string comment = cluster.get_job_field(job_id, "AdminComment");
    const Stamp stamp = find_stamp(comment).value_or(Stamp{});
    const UsageReport report = find_usage_report(comment).value_or(UsageReport{});
    memory_lowered_count += stamp.granted_memory ? 1 : 0;
    cpus_lowered_count += stamp.granted_cpus ? 1 : 0;
    paused_count += report.pause_count > 0 ? 1 : 0;
    delayed_count += report.start_delay > Seconds{0} ? 1 : 0;
  }
  std::println("jobs with lowered memory {}, with lowered CPUs {}, paused {}, delayed {}", memory_lowered_count,
               cpus_lowered_count, paused_count, delayed_count);
  std::fflush(stdout);
}

RunResult run_workload(const ScaledWorkload& workload, double units_per_second, bool with_snugjob) {
  ClusterOptions options = make_two_core_options();
  options.plugin = options.guard = with_snugjob;
  options.snugjob_json = std::format(
      R"({{"memory": {{"guard": true, "floor": "{}MiB"}}, "cpu": {{"mode": "enforce"}}}})", scaled_memory_floor.value);
  const TestCluster cluster(options);
  if (with_snugjob) {
    cluster.get_output({"snugjob", "import", "-"}, User::root, format_trace(workload.history));
    cluster.restart_controller();
    // The hook lowers no job until it has read the guard's status from the controller.
    std::this_thread::sleep_for(std::chrono::seconds(3));
  }
  // A controller that has just started takes some seconds to schedule its first job.
  cluster.wait_for_state(cluster.submit({"--mem=100", "--wrap", "true"}), "COMPLETED");

  const auto start = std::chrono::steady_clock::now();
  std::vector<std::string> job_ids;
  for (const FinishedJob& job : workload.jobs)
    job_ids.push_back(cluster.submit(make_sbatch_arguments(job, job_ids.size(), units_per_second)));
  // Polling with squeue would take CPU time from the jobs.
  for (std::size_t index = 0; index < job_ids.size(); ++index) {
    if (!wait_until([&] { return file_exists(TestCluster::get_home_path(std::format("{}.done", index))); }))
      throw SchedulerError(std::format("job {} did not end\n{}", job_ids[index], cluster.read_log("slurmd")));
  }
  RunResult result{std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};

  for (const auto& [index, job_id] : job_ids | std::views::enumerate) {
    cluster.wait_for_state(job_id, "COMPLETED");
    const std::string& output =
        result.outputs.emplace_back(read_file(TestCluster::get_home_path(std::format("{}.result", index))));
    const std::vector<std::string> lines = split_tokens(output);
    if (lines.size() != 2 || lines.back() == "began")
      throw SchedulerError(std::format("job {} did not run exactly once; it wrote:\n{}", job_id, output));
  }
  std::print("{}: {:.1f} s; ", with_snugjob ? "snugjob" : "plain Slurm", result.seconds);
  print_job_counts(cluster, job_ids);
  return result;
}

void run_benchmark(const std::string& trace_path, std::size_t job_count, std::size_t run_count) {
  const ScaledWorkload workload = make_scaled_workload(trace_path, job_count);
  std::println("simulated: {:.2f} times the throughput", estimate_scaled_throughput(workload).get_throughput_ratio());
  if (run_count == 0) return;

  const double units_per_second = measure_units_per_second();
  std::vector<double> ratios;
  std::optional<RunResult> first_result;
  while (ratios.size() < run_count) {
    const RunResult plain = run_workload(workload, units_per_second, false);
    const RunResult lowered = run_workload(workload, units_per_second, true);
    if (!first_result) first_result = plain;
    if (plain.outputs != first_result->outputs || lowered.outputs != first_result->outputs)
      throw SchedulerError("the outputs of the jobs differ between runs");
    ratios.push_back(plain.seconds / lowered.seconds);
  }
  std::println("measured: {:.2f} times the throughput, the median of {::.2f}", compute_median(ratios), ratios);
}

}  // namespace
}  // namespace snugjob::testing

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 4) throw snugjob::InputError("usage: bench_guard_throughput TRACE [JOB_COUNT [RUN_COUNT]]");
  snugjob::testing::run_benchmark(argv[1], argc > 2 ? std::stoul(argv[2]) : 30, argc > 3 ? std::stoul(argv[3]) : 3);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
