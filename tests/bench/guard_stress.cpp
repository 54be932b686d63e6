// Runs a seeded mix of real jobs on a node that their requests overcommit several times, and counts those that were
// killed, ran twice or were left frozen. It also measures how far a fast allocator overshoots before it is frozen.
//
//   tests/cluster/sandbox build/tests/bench/bench_guard_stress [JOBS [SEED]]

#include <algorithm>
#include <format>
#include <map>
#include <print>
#include <set>
#include <thread>

#include "base/strings.hpp"
#include "cluster/guard/small_node.hpp"
#include "support/random_source.hpp"

namespace snugjob::testing {
namespace {

std::string make_workload(RandomSource& random, std::int64_t peak_mib) {
  const std::string hold = std::format("sleep 0.{}", random.pick_integer(0, 3));
  switch (random.pick_integer(0, 4)) {
    case 0:
      return std::format("for n in 1 2 3 4 5 6; do stress_job take {} {} & done; wait", peak_mib / 6, hold);
    case 1:
      return std::format("srun stress_job take {} {}", peak_mib, hold);
    case 2:
      return std::format(R"(file=/dev/shm/$SLURM_JOB_ID; exec 3>$file; rm $file; head -c {}M /dev/zero >&3 && {})",
                         peak_mib, hold);
    default:
      return std::format("stress_job take {} {}", peak_mib, hold);
  }
}

std::vector<std::string> list_jobs(const SmallNode& node, const char* states, const char* format) {
  return split_tokens(node.get_output({"squeue", "--noheader", "--states", states, "--Format", format}));
}

// Cancels or briefly suspends a running job. Slurm refuses if the job has just ended.
void disturb_job(const SmallNode& node, RandomSource& random, std::vector<std::jthread>& threads) {
  const auto running = list_jobs(node, "running", "JobID");
  if (running.empty()) return;
  const std::string job = random.pick(running);
  if (random.pick_bool(75)) return static_cast<void>(node.run({"scancel", job}));
  threads.emplace_back([&node, job] {
    if (node.run({"scontrol", "suspend", job}).status != 0) return;
    std::this_thread::sleep_for(std::chrono::seconds(3));
    std::ignore = node.run({"scontrol", "resume", job});
  });
}

// Has one entry for each run of a script after its first.
std::vector<std::string> list_rerun_jobs(const SmallNode& node) {
  std::vector<std::string> rerun_jobs;
  std::set<std::string> started_jobs;
  for (const std::string& job : split_tokens(read_file(node.get_home_path("runs")))) {
    if (!started_jobs.insert(job).second) rerun_jobs.push_back(job);
  }
  return rerun_jobs;
}

// Prints the output and the daemons' log lines of each job that has failed or run twice, and is not in `reported_jobs`.
void print_new_failures(const SmallNode& node, std::set<std::string>& reported_jobs) {
  std::vector<std::string> jobs = list_jobs(node, "failed", "JobID");
  jobs.append_range(list_rerun_jobs(node));
  for (const std::string& job : jobs) {
    if (!reported_jobs.insert(job).second) continue;
    std::println("job {} failed or ran twice: {}\n{}", job, node.get_job_field(job, "AdminComment"),
                 node.read_job_output(job));
    for (const std::string& line : split_tokens(node.read_log("slurmctld") + node.read_log("slurmd"), "\n")) {
      if (line.contains("JobId=" + job + " ") || line.ends_with("JobId=" + job) || line.contains("[" + job + "."))
        std::println("  {}", line);
    }
  }
}

bool run_stress(std::int64_t job_count, std::uint64_t seed) {
  // In an emulator, a slurmstepd can take a minute to start. By default Slurm then fails the step or requeues the job.
  const SmallNode node("MinJobAge=36000\nMaxJobCount=100000\nMessageTimeout=100\nBatchStartTimeout=300");
  RandomSource random(seed);
  std::vector<std::jthread> threads;
  std::set<std::string> reported_jobs;
  for (std::int64_t index = 0; index < job_count; ++index) {
    const std::int64_t requested_mib = random.pick_integer(60, 400);
    const std::string script =
        "echo $SLURM_JOB_ID >>runs; " + make_workload(random, random.pick_integer(6, requested_mib - 20));
    random.pick_bool(90) ? node.submit_stamped(make_lowered_stamp(40, requested_mib), script, {"--time=10"})
                         : node.submit_unchanged(requested_mib, script);
    if (random.pick_bool(4)) disturb_job(node, random, threads);
    if (index % 20 == 0) wait_until([&] { return list_jobs(node, "pending", "JobID").size() < 40; });
    if (index % 100 != 99) continue;
    std::println("{} submitted", index + 1);
    print_new_failures(node, reported_jobs);
  }
  threads.clear();
  const bool has_drained = wait_until([&] { return node.get_output({"squeue", "--noheader"}).empty(); }, minutes(10));

  std::map<std::string, std::int64_t> state_counts;
  for (const std::string& state : list_jobs(node, "all", "State")) ++state_counts[state];
  print_new_failures(node, reported_jobs);
  std::int64_t paused_count = 0;
  std::int64_t returned_count = 0;
  for (const std::string& token : list_jobs(node, "all", "admin_comment:1000")) {
    const UsageReport report = find_usage_report(token).value_or(UsageReport{});
    paused_count += report.pause_count > 0 ? 1 : 0;
    returned_count += report.return_count > 0 ? 1 : 0;
  }
  const std::size_t rerun_count = list_rerun_jobs(node).size();
  const bool has_oom_kill = node.read_log("slurmd").contains("kill event");
  const bool is_idle = has_drained && node.is_idle_after_all_jobs();
  for (const auto& [state, count] : state_counts) std::println("{} {}", count, state);
  std::println("{} paused, {} returned to the queue, {} ran twice; OOM kill: {}; node idle at the end: {}",
               paused_count, returned_count, rerun_count, has_oom_kill, is_idle);
  return state_counts["COMPLETED"] + state_counts["CANCELLED"] == job_count && rerun_count == 0 && !has_oom_kill &&
         is_idle;
}

// Beside a job that holds 600 of its 700 MiB, a borrower must stop by the time that 100 MiB are left.
void measure_overshoot() {
  const SmallNode node;
  std::ignore = node.start_holder();
  std::vector<std::int64_t> spare_mib;
  for (int round = 0; round < 10; ++round) {
    const auto job = node.submit_borrower(800, "for n in 1 2 3 4; do stress_job take 180 await never & done; wait");
    node.wait_for_notice(job);
    const std::string stat =
        node.get_output({"sh", "-c", "cat $(find /sys/fs/cgroup -path '*/job_'$0/memory.stat)", job});
    const auto tokens = split_tokens(stat);
    const auto key = std::ranges::find(tokens, stat.contains("total_rss") ? "total_rss" : "anon");
    spare_mib.push_back(300 - parse_integer(*std::next(key)).value() / mebibyte.value);
    node.get_output({"scancel", job});
    node.wait_for_end(job);
  }
  std::ranges::sort(spare_mib);
  std::println("four allocating processes were frozen {} to {} MiB (median {}) before the unsafe size",
               spare_mib.front(), spare_mib.back(), spare_mib[spare_mib.size() / 2]);
}

}  // namespace
}  // namespace snugjob::testing

int main(int argc, char** argv) try {
  const bool has_passed =
      snugjob::testing::run_stress(argc > 1 ? std::stoll(argv[1]) : 2000, argc > 2 ? std::stoull(argv[2]) : 1);
  snugjob::testing::measure_overshoot();
  return has_passed ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}
