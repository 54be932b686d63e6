// Times the esub as a whole process beside another esub, taking turns so that both meet the same load.
// Usage: bench_esub BASELINE_ESUB [CLASSES]
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <format>
#include <print>

#include "base/strings.hpp"
#include "decision_log/log_files.hpp"
#include "large_model.hpp"
#include "lsf/cluster_snapshot.hpp"
#include "os/clock.hpp"
#include "os/file.hpp"
#include "os/user.hpp"
#include "state/state_directory.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;

namespace {

struct Scenario {
  std::string title;
  std::string catalog;  // the configuration's keys
  std::string parameters;
  int status = 0;
  bool has_snapshot = true;  // without one, a rejection by listed hosts tries to run lshosts
};

// Hosts of a hundred shapes.
std::string write_host_listings(testing::TestDirectory& directory, int hosts) {
  std::string lshosts = "HOST_NAME type model cpuf ncpus maxmem maxswp server RESOURCES\n";
  std::string bhosts = "HOST_NAME STATUS JL/U MAX NJOBS RUN SSUSP USUSP RSV\n";
  for (int host = 0; host < hosts; ++host) {
    lshosts += std::format("node{:<26} X86_64 Xeon_Gold  60.0    64 {}.5G     4G    Yes (rhel9 avx512 ib)\n", host,
                           200 + host % 100);
    bhosts += std::format("node{:<14} ok              -     64      0      0      0      0      0\n", host);
  }
  return std::format(R"(, "lshosts": "{}", "bhosts": "{}"}})",
                     directory.write_file(std::format("lshosts{}", hosts), lshosts),
                     directory.write_file(std::format("bhosts{}", hosts), bhosts));
}

std::string make_instance_types_json(int count) {
  std::vector<std::string> types(count);
  for (int type = 0; type < count; ++type)
    types[type] = std::format(R"({{"name": "t{}", "cpus": 64, "memory": {}}})", type, 200000 + type);
  return R"(}, "instance_types": [)" + join(types, ",") + "]";
}

double measure_milliseconds(std::vector<std::string> command, int expected_status, const std::string& scratch) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& token) { return token.data(); });
  std::filesystem::remove(scratch + "/modify");
  std::filesystem::remove(scratch + "/environment");
  const auto start = std::chrono::steady_clock::now();
  pid_t child = 0;
  int status = -1;
  if (::posix_spawn(&child, arguments[0], nullptr, nullptr, arguments.data(), environ) == 0)
    ::waitpid(child, &status, 0);
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  if (status != W_EXITCODE(expected_status, 0) || (expected_status == 0 && !file_exists(scratch + "/modify"))) {
    throw InputError(command.back(), "it did not lower or reject the job");
  }
  return elapsed.count();
}

void measure_scenario(const Scenario& scenario, const std::string& baseline, testing::TestDirectory& directory) {
  constexpr std::size_t rounds = 100;
  directory.write_file("parm", scenario.parameters);
  directory.write_file("snugjob.json", R"({"state_dir": "state", "memory": {"unprotected": "allow"},
                                   "lsf": {"unit_for_limits": "MB", "reserve": "host")" +
                                           scenario.catalog + "}");
  const lsf::QueueSnapshot snapshot{get_current_time(), {{.name = "normal", .is_default = true}}};
  directory.write_file("state/lsf-live-queues.digest",
                       scenario.has_snapshot ? lsf::format_queue_snapshot(snapshot) : "");
  std::vector<double> snugjob_samples;
  std::vector<double> baseline_samples;
  for (std::size_t round = 0; round < rounds; ++round) {
    snugjob_samples.push_back(
        measure_milliseconds({testing::get_build_path("bin/esub.snugjob")}, scenario.status, directory.get_path()));
    baseline_samples.push_back(measure_milliseconds({"/bin/bash", baseline}, scenario.status, directory.get_path()));
  }
  std::ranges::sort(snugjob_samples);
  std::ranges::sort(baseline_samples);
  std::print("| {} | {:.2f} | {:.2f} | {:.2f} | {:.2f} |\n", scenario.title, snugjob_samples[rounds / 2],
             snugjob_samples[rounds * 95 / 100], baseline_samples[rounds / 2],
             snugjob_samples[rounds / 2] / baseline_samples[rounds / 2]);
}

void run_benchmark(const std::string& baseline, std::int64_t classes) {
  testing::TestDirectory directory;
  publish_classes(load_config(directory.get_path("snugjob.json")), classes, get_current_user_name());
  // As `sync` leaves it, so that each decision is logged.
  const std::filesystem::path spool_file = StateDirectory(directory.get_path("state")).get_esub_spool_path(::getuid());
  std::filesystem::create_directories(spool_file.parent_path());
  write_file_atomically(spool_file, "");
  for (const auto& [name, file] : {std::pair{"SNUGJOB_CONFIG", "snugjob.json"},
                                   {"SNUGJOB_LOG", "log"},
                                   {"LSB_SUB_PARM_FILE", "parm"},
                                   {"LSB_SUB_MODIFY_FILE", "modify"},
                                   {"LSB_SUB_MODIFY_ENVFILE", "environment"}}) {
    ::setenv(name, directory.get_path(file).c_str(), 1);
  }
  ::setenv("LSB_SUB_ABORT_VALUE", "97", 1);
  const auto make_parameters = [](int memory) {
    return std::format(
        "LSB_SUB_JOB_NAME=\"{1}\"\nLSB_SUB_NUM_PROCESSORS=4\nLSB_SUB_MAX_NUM_PROCESSORS=4\n"
        "LSB_SUB_RES_REQ=\"select[mem>{0}] rusage[mem={0}] span[hosts=1]\"\n",
        memory, make_busy_class_name(0));
  };
  const std::string many_hosts = write_host_listings(directory, 10000);
  std::print("| Catalog and job | Median ms | 95th percentile | Baseline's median | Ratio |\n|---|--:|--:|--:|--:|\n");
  if (std::freopen("/dev/null", "w", stderr) == nullptr) throw make_file_error("/dev/null", "write");
  for (const Scenario& scenario :
       {Scenario{"2 instance types, lowered", make_instance_types_json(2), make_parameters(32000)},
        {"100 instance types, lowered", make_instance_types_json(100), make_parameters(32000)},
        {"1,000 instance types, lowered", make_instance_types_json(1000), make_parameters(32000)},
        {"1,000 instance types, rejected", make_instance_types_json(1000), make_parameters(900000), 97},
        {"10,000 hosts, lowered", many_hosts, make_parameters(32000)},
        {"10,000 hosts, rejected", many_hosts, make_parameters(900000), 97},
        {"10,000 hosts, rejected, without a snapshot", many_hosts, make_parameters(900000), 97, false},
        {"10,000 hosts, lowered, with -m", many_hosts, make_parameters(32000) + "LSB_SUB_HOSTS=\"node7 \"\n"}}) {
    measure_scenario(scenario, baseline, directory);
  }
}

}  // namespace

int main(int count, char** arguments) try {
  if (count < 2) throw InputError("usage: bench_esub BASELINE_ESUB [CLASSES]");
  run_benchmark(arguments[1], parse_integer(count > 2 ? arguments[2] : "").value_or(1000000));
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}
