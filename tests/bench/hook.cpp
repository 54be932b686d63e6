// Times the submit hook inside a real slurmctld, taking turns with a Lua hook.
// Usage: tests/cluster/sandbox bench_hook BASELINE_LUA [CLASSES [NODE_TYPES [JOBS [ASSOCIATIONS [POLLING_SECONDS]]]]]
// With ASSOCIATIONS, the cluster has slurmdbd and 200 QOS, and enforces their limits.

#include <algorithm>
#include <array>
#include <ctime>
#include <filesystem>
#include <format>
#include <print>
#include <thread>

#include "api_job.hpp"
#include "base/strings.hpp"
#include "cluster/support/test_cluster.hpp"
#include "controller_memory.hpp"
#include "large_accounting.hpp"
#include "large_model.hpp"
#include "os/file.hpp"
#include "state/state_directory.hpp"
#include "support/random_cluster.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

constexpr const char* timings_path = "/run/cluster/log/timings";

std::string make_slurm_conf(std::int64_t types) {
  std::string conf = std::string(cloud_settings) +
                     "PrivateData=cloud\nJobSubmitPlugins=timed_snugjob\nPartitionName=mem Nodes=ALL Default=YES\n";
  for (std::int64_t type = 0; type < types; ++type) {
    conf += std::format("NodeName=t{0} NodeAddr=127.1.{1}.{2} State=CLOUD CPUs={3} RealMemory={4}\n", type, type / 200,
                        type % 200 + 1, 2 << (type % 6), 8000 + 100 * type);
  }
  return conf + "NodeName=wide NodeAddr=127.2.0.1 State=CLOUD CPUs=8 RealMemory=40000\n";
}

void install_hooks(const std::string& lua_script) {
  const std::string lua_plugin =
      capture_output({{"find", "/usr/lib", "-name", "job_submit_lua.so", "-print", "-quit"}});
  std::filesystem::create_symlink(trim(lua_plugin), "/run/cluster/lib/lua.so");
  std::filesystem::copy(get_build_path("tests/bench/job_submit_timed_snugjob.so"), "/run/cluster/lib");
  write_file_atomically("/etc/slurm/job_submit.lua", lua_script);
}

std::string make_10_kb_script() {
  std::string script = "#!/bin/bash\nset -euo pipefail\n";
  for (int step = 0; script.size() < 10000; ++step) {
    script += std::format("samtools sort -@ 4 --output sorted/sample-{0}.bam raw/sample-{0}.bam  # step {0}\n", step);
  }
  return script + "srun ./summarise\n";
}

void wait_for_rejection(const TestCluster& cluster, const std::string& option, std::string_view expected_text) {
  const Arguments command{"sbatch", "--test-only", "-pmem", option, "--wrap=true"};
  // Only one of two jobs goes to snugjob's hook.
  const auto is_rejected = [&] {
    return (cluster.run(command).errors + cluster.run(command).errors).contains(expected_text);
  };
  if (!wait_until(is_rejected, minutes(10))) throw std::runtime_error("the hook does not reject " + option);
}

// Returns the percentage of a CPU that slurmctld uses while a node changes every second, as on a busy cluster.
double measure_controller_load(const TestCluster& cluster, Seconds duration) {
  clockid_t controller_clock{};
  ::clock_getcpuclockid(static_cast<pid_t>(parse_integer(trim(read_file("/run/cluster/pids/slurmctld"))).value()),
                        &controller_clock);
  const auto read_seconds = [](clockid_t clock) {
    timespec time{};
    ::clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
  };
  const double start_cpu_time = read_seconds(controller_clock);
  const double start_time = read_seconds(CLOCK_MONOTONIC);
  for (; read_seconds(CLOCK_MONOTONIC) < start_time + duration.to_double();
       std::this_thread::sleep_for(std::chrono::seconds(1)))
    cluster.get_output({"scontrol", "update", "NodeName=wide", "Extra=busy"});
  return 100 * (read_seconds(controller_clock) - start_cpu_time) / (read_seconds(CLOCK_MONOTONIC) - start_time);
}

void measure_polling(const TestCluster& cluster, Seconds duration) {
  const double with_hook = measure_controller_load(cluster, duration);
  cluster.get_output({"sed", "-i", "/^JobSubmitPlugins/d", TestCluster::slurm_conf});
  cluster.restart_controller();
  std::this_thread::sleep_for(std::chrono::seconds(10));
  std::println("\nslurmctld uses {:.2f}% of a CPU while the hook polls, and {:.2f}% without the hook", with_hook,
               measure_controller_load(cluster, duration));
}

enum class Client { library, sbatch };

// Each job is sent twice, once for each hook. `between` runs before every hundredth.
void measure_submissions(
    std::string_view title, Client client, std::int64_t jobs, MiB memory,
    const std::function<void()>& run_between_batches = [] {}) {
  const std::size_t previous_size = read_file(timings_path).size();
  ApiJob job{.partition = "mem", .script = make_10_kb_script(), .memory = memory};
  for (std::int64_t sent = 0; sent < 2 * jobs; ++sent) {
    if (sent % 200 == 0) run_between_batches();
    job.name = make_busy_class_name(sent / 2);
    if (client == Client::library) {
      job.submit_held();
    } else {
      run_process(
          {.arguments = {"sbatch", "--hold", "-pmem", "-J", job.name, "-c4", std::format("--mem={}", memory.value)},
           .input = job.script});
    }
  }
  std::array<std::vector<double>, 2> elapsed;
  int lowered = 0;
  for (const std::string& line : split_tokens(read_file(timings_path).substr(previous_size), "\n")) {
    const std::vector<std::string> fields = split_tokens(line);
    elapsed.at(parse_integer(fields.at(0)).value()).push_back(parse_double(fields.at(1)).value());
    lowered += fields.at(2) == "1" ? 1 : 0;
  }
  for (auto& samples : elapsed) std::ranges::sort(samples);
  std::print("| {} | {} ", title, client == Client::library ? "C library" : "`sbatch`");
  for (const std::size_t percent : {50, 99}) {
    const double snugjob_time = elapsed[0].at(elapsed[0].size() * percent / 100);
    const double lua = elapsed[1].at(elapsed[1].size() * percent / 100);
    std::print("| {:.1f} | {:.1f} | {:.2f} ", snugjob_time, lua, snugjob_time / lua);
  }
  std::print("| {} of {} |\n", lowered, elapsed[0].size());
  std::fflush(stdout);
  capture_output({{"scancel", "--user=root"}});
}

void run_benchmark(const std::vector<std::string>& arguments) {
  const auto get_number_argument = [&](std::size_t index, std::int64_t fallback) {
    return index < arguments.size() ? parse_integer(arguments[index]).value() : fallback;
  };
  const std::string lua_script = read_file(arguments.at(0));
  const std::int64_t jobs = get_number_argument(3, 1000);
  const std::int64_t association_count = get_number_argument(4, 0);
  const TestCluster cluster({.slurm_conf = make_slurm_conf(get_number_argument(2, 1000)) + "MaxJobCount=100000\n" +
                                           (association_count > 0 ? "AccountingStorageEnforce=limits,qos" : ""),
                             .snugjob_json = R"({"memory": {"guard": true}, "cpu": {"mode": "enforce"}})",
                             .accounting = association_count > 0,
                             .before_start = [&] { install_hooks(lua_script); }});
  if (association_count > 0) add_accounting_records(cluster, association_count);
  // No slurmd runs, so each node's last status stands.
  cluster.get_output({"scontrol", "update", "NodeName=ALL", "Comment=snugjob-guard:1,started=1,required"});
  if (association_count > 0) wait_for_rejection(cluster, "--mem=70000", "QOS q0");
  const double without_model = read_controller_memory_mib("VmRSS");
  publish_classes(load_config(TestCluster::snugjob_json), get_number_argument(1, 1000000), "root");
  wait_until([&] { return cluster.read_log().contains("the model is OK"); });

  const std::string model = StateDirectory(TestCluster::state_dir).get_model_path();
  const auto trigger_reload = [&] {
    std::filesystem::last_write_time(model, std::filesystem::file_time_type::clock::now());
  };
  trigger_reload();
  capture_output({{"sleep", "5"}});
  // The hook rejects an unknown feature only once its view of the nodes, with their guard status, is current.
  wait_for_rejection(cluster, "--constraint=absent", "does not match");
  std::print("the model adds {:.0f} MiB to slurmctld, at the height of a reload\n",
             read_controller_memory_mib("VmHWM") - without_model);
  std::print(
      "\n| Jobs | Client | Median, µs | Lua's | Ratio | 99th percentile | Lua's | Ratio | Lowered |\n"
      "|---|---|--:|--:|--:|--:|--:|--:|--:|\n");
  std::fflush(stdout);
  start_slurm_library();
  for (const Client client : {Client::library, Client::sbatch}) {
    measure_submissions("Fitting", client, jobs, MiB{32000});
    measure_submissions("Fitting, during reloads", client, jobs, MiB{32000}, trigger_reload);
    measure_submissions("Rejected", client, jobs / 4, MiB{900000});
    if (association_count > 0) measure_submissions("Rejected by a QOS", client, jobs / 4, MiB{70000});
  }
  if (const Seconds duration{get_number_argument(5, 0)}; duration > Seconds{0}) measure_polling(cluster, duration);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    run_benchmark({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 2;
  }
}
