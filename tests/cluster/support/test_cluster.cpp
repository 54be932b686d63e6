#include "cluster/support/test_cluster.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <format>
#include <iostream>
#include <stdexcept>
#include <thread>

#include "base/strings.hpp"
#include "os/file.hpp"
#include "support/test_directory.hpp"

namespace snugjob::testing {
namespace {

std::string get_user_name(User user) {
  constexpr std::array names{"root", "slurm", "alice", "bob"};
  return names.at(static_cast<std::size_t>(user));
}

Process make_user_process(User user, const Arguments& command, std::string input) {
  const std::string name = get_user_name(user);
  const std::string home = TestCluster::get_home_path("", user);
  Arguments arguments{"setpriv", "--reuid", name, "--regid", name, "--clear-groups", "env", "--chdir", home};
  arguments.insert(arguments.end(), command.begin(), command.end());
  return {.arguments = arguments, .environment = {"HOME=" + home, "USER=" + name}, .input = std::move(input)};
}

void run_cluster_script(Arguments arguments, std::string input = "") {
  arguments.insert(arguments.begin(), get_source_path("tests/cluster/slurm"));
  const ProcessResult result = run_process({.arguments = arguments, .input = std::move(input)});
  if (result.status != 0) throw std::runtime_error(result.errors);
}

Arguments make_start_arguments(const ClusterOptions& options) {
  Arguments arguments{"start"};
  if (options.plugin) arguments.emplace_back("--plugin");
  if (options.accounting) arguments.emplace_back("--accounting");
  if (options.slurmd) arguments.emplace_back("--slurmd");
  if (options.guard) arguments.emplace_back("--guard");
  if (options.memory_cap) arguments.push_back(std::format("--cap={}", options.memory_cap->value));
  return arguments;
}

bool has_ended(std::string_view state) {
  return !std::ranges::contains(Arguments{"PENDING", "CONFIGURING", "RUNNING", "SUSPENDED", "COMPLETING", "REQUEUED"},
                                state);
}

std::string get_log_tail(std::string_view log) {
  constexpr std::size_t max_length = 3000;
  return std::string(log.substr(log.size() - std::min(max_length, log.size())));
}

}  // namespace

bool wait_until(const std::function<bool()>& condition, Seconds timeout) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::seconds(timeout.value);
  for (auto poll_start = Clock::now(); !condition(); poll_start = Clock::now()) {
    if (Clock::now() > deadline) return false;
    // On a slow or emulated machine, polling must leave most of the CPU to the daemons and jobs.
    std::this_thread::sleep_for(std::chrono::milliseconds(70) + 3 * (Clock::now() - poll_start));
  }
  return true;
}

TestCluster::TestCluster(const ClusterOptions& options) {
  run_cluster_script({"install", get_build_path("")});
  if (options.snugjob_json) write_file_atomically(snugjob_json, *options.snugjob_json);
  if (options.before_start) options.before_start();
  run_cluster_script(make_start_arguments(options), options.slurm_conf + "\n");
}

TestCluster::~TestCluster() {
  try {
    run_cluster_script({"stop"});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
}

ProcessResult TestCluster::run(const Arguments& command, User user, std::string input) const {
  return snugjob::run_process(make_user_process(user, command, std::move(input)));
}

std::string TestCluster::get_output(const Arguments& command, User user, std::string input) const {
  return capture_output(make_user_process(user, command, std::move(input)));
}

std::string TestCluster::submit(Arguments arguments, User user) const {
  arguments.insert(arguments.begin(), {"sbatch", "--parsable"});
  return std::string(trim(get_output(arguments, user)));
}

std::string TestCluster::get_job_field(const std::string& job, std::string_view name) const {
  const std::string record = " " + capture_output({.arguments = {"scontrol", "show", "job", job}});
  const std::string key = std::format(" {}=", name);
  const std::size_t position = record.find(key);
  if (position == std::string::npos) return "";
  const std::string_view rest = std::string_view(record).substr(position + key.size());
  const bool free_text = name.ends_with("Comment") || name == "JobName";
  return std::string(trim(rest.substr(0, rest.find_first_of(free_text ? "\n" : " \n"))));
}

std::string TestCluster::wait_for_state_or_end(const std::string& job, std::string_view expected) const {
  std::string state;
  const bool in_time =
      wait_until([&] { return (state = get_job_field(job, "JobState")) == expected || has_ended(state); });
  if (in_time && (expected.empty() || state == expected)) return state;
  throw std::runtime_error(std::format("job {} is {} ({})\n{}\n{}", job, state, get_job_field(job, "Reason"),
                                       get_log_tail(read_log()), get_log_tail(read_log("slurmd"))));
}

void TestCluster::wait_for_state(const std::string& job, std::string_view state) const {
  wait_for_state_or_end(job, state);
}

std::string TestCluster::wait_for_end(const std::string& job) const { return wait_for_state_or_end(job, ""); }

std::string TestCluster::get_home_path(std::string_view file, User user) {
  return std::format("/run/cluster/home/{}/{}", get_user_name(user), file);
}

std::string TestCluster::read_log(std::string_view daemon) const {
  const std::string path = std::format("/run/cluster/log/{}.log", daemon);
  return file_exists(path) ? read_file(path) : "";
}

void TestCluster::restart_node() const { run_cluster_script({"restart_node"}); }

void TestCluster::restart_controller() const { run_cluster_script({"restart"}); }

}  // namespace snugjob::testing
