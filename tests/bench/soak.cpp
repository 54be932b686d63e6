// Submissions from several clients into a real slurmctld, while snugjob's files are swapped, corrupted and deleted and
// the controller is reconfigured. It fails if the controller dies or a job that fits is refused, and shows its memory.
// Usage: tests/cluster/sandbox bench_soak [SUBMISSIONS [held]]
// They are --test-only submissions, which the controller does not keep, so that any growth in its memory is a leak; or
// real, held jobs.

#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>
#include <print>
#include <thread>

#include "api_job.hpp"
#include "cluster/support/test_cluster.hpp"
#include "controller_memory.hpp"
#include "large_model.hpp"
#include "state/state_directory.hpp"
#include "support/random_source.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

constexpr const char* lower_all_config =
    R"({"memory": {"unprotected": "allow"}, "cpu": {"mode": "enforce", "export_as": ["N"]}})";

struct Counts {
  std::atomic<std::int64_t> sent = 0;
  std::mutex mutex;
  std::map<int, std::int64_t> errors;  // of jobs that fit, by Slurm's number
};

void submit_jobs(std::int64_t total, bool held, Counts& counts) {
  for (std::int64_t number = counts.sent++; number < total; number = counts.sent++) {
    const bool fits = number % 10 != 0;
    ApiJob job{make_busy_class_name(number), "main", "#!/bin/sh\nsrun ./align\n", MiB{fits ? 32000 : 900000}};
    const int status = held ? job.submit_held() : job.submit_test_only();
    const std::scoped_lock lock(counts.mutex);
    if (fits && status != 0) ++counts.errors[status];
  }
}

void corrupt_file(RandomSource& random, const std::string& path, std::string content) {
  const std::int64_t choice = random.pick_integer(0, 5);
  if (choice == 0) return static_cast<void>(std::filesystem::remove(path));
  if (choice == 1) content.resize(random.pick_integer(0, std::ssize(content) - 1));
  if (choice == 2) content[random.pick_integer(0, std::ssize(content) - 1)] ^= 4;
  write_file_atomically(path, content);
}

bool run_soak(std::int64_t total, bool held) {
  const auto publish_model = [] { publish_classes(load_config(TestCluster::snugjob_json), 10000, "root"); };
  const TestCluster cluster(
      {.slurm_conf = "NodeName=node1 CPUs=8 RealMemory=64000\nSlurmctldDebug=error\nMaxJobCount=1000000",
       .snugjob_json = lower_all_config,
       .plugin = true,
       .slurmd = true,
       .before_start = publish_model});
  const std::string model_file = StateDirectory(TestCluster::state_dir).get_model_path();
  const std::string model = read_file(model_file);
  start_slurm_library();
  Counts counts;
  std::vector<std::jthread> clients(4);
  for (std::jthread& client : clients) client = std::jthread([&] { submit_jobs(total, held, counts); });

  RandomSource random(1);
  int rounds = 0;
  for (std::int64_t next_report = 0; counts.sent < total; ++rounds) {
    corrupt_file(random, TestCluster::snugjob_json, lower_all_config);
    corrupt_file(random, model_file, model);
    if (rounds % 20 == 19) run_process({{"scontrol", "reconfigure"}});
    std::this_thread::sleep_for(std::chrono::milliseconds(150));
    if (!file_exists(get_controller_status_path())) break;
    if (counts.sent < next_report) continue;
    std::print("{:>7} sent, slurmctld holds {:.1f} MiB\n", counts.sent.load(), read_controller_memory_mib("VmRSS"));
    next_report += total / 10;
  }
  counts.sent = total;
  clients.clear();
  const bool is_up = cluster.run({"scontrol", "ping"}).status == 0;
  std::print("after {} rounds of corruption slurmctld is {}\n", rounds, is_up ? "up" : "DOWN");
  if (!is_up) std::print("{}\n", read_file("/run/cluster/log/slurmctld.out"));
  for (const auto& [error, count] : counts.errors) std::print("{} that fit got: {}\n", count, slurm_strerror(error));
  return is_up && !counts.errors.contains(ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run_soak(argc > 1 ? parse_integer(argv[1]).value() : 100000, argc > 2) ? 0 : 1;
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 2;
  }
}
