// Plugins that an upgrade of Slurm has left behind, or that are damaged, under real daemons.
#include <cstdlib>
#include <filesystem>

#include "os/file.hpp"
#include "serving.hpp"
#include "setup/slurm_version.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(upgrade)

constexpr std::uint32_t patch_bit = 1;
constexpr std::uint32_t series_bit = 1 << 16;

std::string find_hook_path() { return expand_glob("/run/cluster/lib/snugjob_hook-*.so").at(0); }

// Returns the hexadecimal number that follows the token `name` by `distance` tokens in the output of `command`.
std::size_t read_hex_field(const Arguments& command, const std::string& name, int distance) {
  const std::vector<std::string> fields = split_tokens(capture_output({command}));
  return std::stoul(fields.at(std::ranges::find(fields, name) - fields.begin() + distance), nullptr, 16);
}

// Before the .data section, a variable's address is also its file offset.
std::size_t find_file_offset(const std::string& path, const std::string& symbol) {
  const std::size_t address = read_hex_field({"nm", "--dynamic", "--portability", path}, symbol, 2);
  const std::size_t data_address = read_hex_field({"objdump", "--headers", path}, ".data", 2);
  const std::size_t data_offset = read_hex_field({"objdump", "--headers", path}, ".data", 4);
  return address < data_address ? address : address - data_address + data_offset;
}

void flip_version_bits(const std::string& path, const std::string& symbol, std::uint32_t bits) {
  const std::uint32_t expected_number = read_plugin_version(path).value().number ^ bits;
  const std::size_t offset = find_file_offset(path, symbol);
  std::string content = read_file(path);
  content.replace(offset, sizeof expected_number, reinterpret_cast<const char*>(&expected_number),
                  sizeof expected_number);
  write_file_atomically(path, content);
  BOOST_TEST_REQUIRE(read_plugin_version(path).value().number == expected_number);
}

std::string read_sync_metrics(const TestCluster& cluster) {
  cluster.get_output({"snugjob", "sync"});
  return read_file("/var/lib/snugjob/metrics/snugjob.prom");
}

// Checks that `check` predicts the failure, that slurmctld then runs without the hook, and that it recovers.
void check_hook_failure(const std::function<void(const std::string&)>& damage_hook, std::string_view check_cause,
                        std::string_view log_cause) {
  const TestCluster cluster({.slurm_conf = short_partition, .plugin = true});
  const std::string path = find_hook_path();
  const std::string valid_hook = read_file(path);
  damage_hook(path);
  const ProcessResult check = cluster.run({"snugjob", "check"});
  BOOST_TEST(check.status == 1);
  BOOST_TEST(contains_text(check.output, check_cause));
  BOOST_TEST(contains_text(check.output, "; jobs would pass unchanged"));

  cluster.restart_controller();
  BOOST_TEST(contains_text(cluster.read_log(), "cannot load " + path + ", so jobs pass unchanged"));
  BOOST_TEST(contains_text(cluster.read_log(), log_cause));
  const std::string job = cluster.submit({"--time=61", "--mem=2000", "--wrap=true"});
  BOOST_TEST(cluster.get_job_field(job, "MinMemoryNode") == "2000M");
  BOOST_TEST(cluster.run({"scontrol", "update", "job", job, "TimeLimit=62"}).status == 0);
  BOOST_TEST(contains_text(read_sync_metrics(cluster), "\nsnugjob_controller_hook_loaded 0\n"));

  write_file_atomically(path, valid_hook);
  BOOST_TEST(contains_text(cluster.get_output({"snugjob", "check"}), "running slurmctld has not loaded this hook"));
  cluster.restart_controller();
  BOOST_TEST(wait_until([&] { return is_rejecting_unsatisfiable_jobs(cluster); }, Seconds{30}));
}

BOOST_AUTO_TEST_CASE(hook_built_for_another_patch_release_works) {
  const TestCluster cluster({.slurm_conf = short_partition, .plugin = true, .before_start = [] {
                               flip_version_bits(find_hook_path(), "plugin_version", patch_bit);
                             }});
  BOOST_TEST(cluster.run({"snugjob", "check"}).status == 0);
  BOOST_TEST(wait_until([&] { return is_rejecting_unsatisfiable_jobs(cluster); }, Seconds{30}));
  BOOST_TEST(contains_text(read_sync_metrics(cluster), "\nsnugjob_controller_hook_loaded 1\n"));
}

BOOST_AUTO_TEST_CASE(hook_built_for_another_series_is_not_run) {
  check_hook_failure([](const std::string& path) { flip_version_bits(path, "plugin_version", series_bit); },
                     "was built for Slurm", "not a hook built for this Slurm series");
}

BOOST_AUTO_TEST_CASE(truncated_hook_leaves_jobs_unchanged) {
  check_hook_failure([](const std::string& path) { write_file_atomically(path, read_file(path).substr(0, 100000)); },
                     "truncated", "truncated");
}

BOOST_AUTO_TEST_CASE(missing_hook_leaves_jobs_unchanged) {
  check_hook_failure(
      [](const std::string& path) { std::filesystem::rename(path, "/run/cluster/lib/snugjob_hook-21.08.so"); },
      "fix: install a build for Slurm", "No such file");
}

// Only the library in /run/cluster/private has the renamed dependency's file name.
BOOST_AUTO_TEST_CASE(check_uses_library_path_of_slurmctld_and_not_of_its_caller) {
  const auto hide_dependency = [](const std::string& path) {
    std::string content = read_file(path);
    content.replace(content.find("libjsoncpp.so"), 4, "libJ");
    write_file_atomically(path, content);
  };
  check_hook_failure(hide_dependency, "lacks a library (libJsoncpp", "libJsoncpp");

  const TestCluster cluster({.plugin = true});
  hide_dependency(find_hook_path());
  cluster.get_output(
      {"sh", "-c", R"(mkdir /run/cluster/private; for file in $(ldconfig -p | grep -o '/.*libjsoncpp.*'); do
                                       ln -sf "$file" "/run/cluster/private/libJ${file##*/libj}"; done)"});
  BOOST_TEST(cluster.run({"env", "LD_LIBRARY_PATH=/run/cluster/private", "snugjob", "check"}).status == 1);
  ::setenv("LD_LIBRARY_PATH", "/run/cluster/private", 1);
  cluster.restart_controller();
  ::unsetenv("LD_LIBRARY_PATH");
  BOOST_TEST(cluster.run({"snugjob", "check"}).status == 0);
}

BOOST_AUTO_TEST_CASE(truncated_loader_is_reported_before_restart) {
  const TestCluster cluster({.plugin = true});
  const std::string path = "/run/cluster/lib/job_submit_snugjob.so";
  write_file_atomically(path, read_file(path).substr(0, 5000));
  BOOST_TEST(contains_text(cluster.run({"snugjob", "check"}).output, "truncated; slurmctld would not start"));
}

BOOST_AUTO_TEST_CASE(guard_built_for_another_patch_release_passes_check_and_missing_guard_fails) {
  const TestCluster cluster({.snugjob_json = R"({"memory": {"guard": true}})", .plugin = true, .guard = true});
  const std::string path = "/run/cluster/lib/snugjob_guard.so";
  flip_version_bits(path, "snugjob_build_version", patch_bit);
  BOOST_TEST(cluster.run({"snugjob", "check"}).status == 0);
  std::filesystem::remove(path);
  BOOST_TEST(cluster.run({"snugjob", "check"}).status == 1);
}

BOOST_AUTO_TEST_CASE(required_guard_built_for_another_series_stops_no_job_and_publishes_no_status) {
  const TestCluster cluster({.slurmd = true, .before_start = [] {
                               const std::string path = "/run/cluster/lib/snugjob_guard.so";
                               flip_version_bits(path, "snugjob_build_version", series_bit);
                               write_file_atomically("/etc/slurm/plugstack.conf", "required " + path + "\n");
                             }});
  BOOST_TEST(cluster.wait_for_end(cluster.submit({"--wrap=srun true"})) == "COMPLETED");
  BOOST_TEST(contains_text(cluster.read_log("slurmd"), "built for another Slurm series"));
  BOOST_TEST(!cluster.get_output({"scontrol", "show", "node"}).contains("snugjob-guard:"));
  BOOST_TEST(contains_text(cluster.run({"snugjob", "check"}).output, "snugjob_guard.so was built for Slurm"));
}

BOOST_AUTO_TEST_SUITE_END()
