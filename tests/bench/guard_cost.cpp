// What the guard adds to the start of a step, and to a running job's use of the CPU.
//
//   tests/cluster/sandbox build/tests/bench/bench_guard_cost

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <format>
#include <functional>
#include <print>
#include <thread>

#include "base/strings.hpp"
#include "cluster/support/guarded_node.hpp"
#include "os/file.hpp"

namespace snugjob::testing {
namespace {

// slurmstepd and srun read this file each time they start, so the guard can be switched between any two steps.
void set_guard_enabled(bool on) {
  write_file_atomically("/etc/slurm/plugstack.conf", on ? "optional /run/cluster/lib/snugjob_guard.so\n" : "");
}

double compute_median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

// With and without by turns, so that a change in the machine's load falls on both.
void compare_starts(std::string_view title, int pairs, const std::function<double()>& measure_start_milliseconds) {
  std::array<std::vector<double>, 2> times;
  for (int turn = 0; turn < 2 * pairs; ++turn) {
    set_guard_enabled(turn % 2 == 1);
    times.at(turn % 2).push_back(measure_start_milliseconds());
  }
  std::print("{} starts in {:.1f} ms without the guard and {:.1f} ms with it: {:+.1f} ms (medians of {})\n", title,
             compute_median(times[0]), compute_median(times[1]), compute_median(times[1]) - compute_median(times[0]),
             pairs);
}

double get_epoch_milliseconds() {
  return std::chrono::duration<double, std::milli>(std::chrono::system_clock::now().time_since_epoch()).count();
}

void time_srun(const GuardedNode& node) {
  const auto job = node.submit_stamped(make_lowered_stamp(100, 500), "stress_job touch began await timed");
  node.wait_for_file("began");
  compare_starts("an srun step", 150, [&] {
    const double before = get_epoch_milliseconds();
    return 1000 * std::stod(node.get_output({"srun", "--jobid", job, "date", "+%s.%N"}, User::alice)) - before;
  });
  node.touch_file("timed");
  node.wait_for_end(job);
}

// From slurmd's own note of the launch, as the wait for the scheduler is up to a second.
void time_batch(const GuardedNode& node) {
  compare_starts("a batch script", 30, [&] {
    const auto job = node.submit_stamped(make_lowered_stamp(100, 500), "date +%s.%N");
    node.wait_for_state(job, "COMPLETED");
    const std::string log = node.read_log("slurmd");
    const std::size_t end = log.rfind("] Launching batch job " + job + " ");
    const std::size_t start = log.rfind('[', end) + 1;
    const std::string launched = node.get_output({"date", "+%s.%N", "--date", log.substr(start, end - start)});
    return 1000 * (std::stod(node.read_job_output(job)) - std::stod(launched));
  });
}

double read_cpu_seconds(const std::string& process) {
  double total = 0;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/" + process + "/task")) {
    total += std::stod(read_file(thread.path() / "schedstat")) / 1e9;
  }
  return total;
}

// All threads of each job's slurmstepd, Slurm's own among them.
void measure_running_jobs(const GuardedNode& node) {
  constexpr int seconds = 40;
  std::vector<std::pair<std::string, std::string>> jobs;
  const auto start_job = [&](const std::string& title, bool guard, bool lower, const std::string& work) {
    set_guard_enabled(guard);
    const std::string script = std::format("echo $PPID; stress_job touch {}; {}", jobs.size(), work);
    const auto job =
        lower ? node.submit_stamped(make_lowered_stamp(100, 500), script) : node.submit_unchanged(500, script);
    node.wait_for_file(std::to_string(jobs.size()));
    jobs.emplace_back(title, trim(node.read_job_output(job)));
  };
  const std::string changing = "while stress_job take 150 sleep 0.7; do sleep 0.3; done";
  start_job("without the guard", false, false, changing);
  start_job("untouched", true, false, changing);
  start_job("lowered, inside its reservation", true, true, "stress_job take 50 await never");
  start_job("lowered, borrowing by turns", true, true, changing);

  std::vector<double> before(jobs.size());
  std::ranges::transform(jobs, before.begin(), [](const auto& job) { return read_cpu_seconds(job.second); });
  std::this_thread::sleep_for(std::chrono::seconds(seconds));
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    const auto& [title, process] = jobs[index];
    std::print("slurmstepd takes {:.3f}% of a core: {}\n", 100 * (read_cpu_seconds(process) - before[index]) / seconds,
               title);
  }
}

}  // namespace
}  // namespace snugjob::testing

int main() try {
  using namespace snugjob::testing;
  const GuardedNode node({.memory_cap = snugjob::MiB{4000}});
  time_srun(node);
  time_batch(node);
  measure_running_jobs(node);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
