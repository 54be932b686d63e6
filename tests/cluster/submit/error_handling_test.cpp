// The plugin in a real slurmctld, with a missing or corrupt model or configuration file.
#include <filesystem>

#include "cluster/support/test_cluster.hpp"
#include "cluster/support/warm_history.hpp"
#include "model/table.hpp"
#include "os/file.hpp"
#include "state/state_directory.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(error_handling)

constexpr const char* lowering_allowed = R"({"memory": {"unprotected": "allow"}})";

bool is_lowered(const TestCluster& cluster) {
  return cluster.get_job_field(cluster.submit({"-H", "-Jwarm", "-c8", "--mem=2000", "--wrap=true"}), "MinMemoryNode") !=
         "2000M";
}

bool is_rejected(const TestCluster& cluster) {
  return cluster.run({"sbatch", "-H", "--mem=9000", "--wrap=true"}).errors.contains("snugjob:");
}

// Runs `action`, then returns whether slurmctld logs `cause` within 30 s.
bool wait_for_log_message(const TestCluster& cluster, const std::string& cause, const std::function<void()>& action) {
  const std::size_t initial_log_size = cluster.read_log().size();
  action();
  return wait_until([&] { return cluster.read_log().substr(initial_log_size).contains(cause); }, Seconds{30});
}

std::string flip_bit(std::string model) {
  const auto last_used = model.find_last_not_of('\0');
  model[last_used - 8] ^= 0x10;
  return model;
}

// SQLite keeps user_version in bytes 60 to 63 of its header.
std::string increment_format_version(std::string model) {
  model[63] = model_format_version + 1;
  return model;
}

BOOST_AUTO_TEST_CASE(unusable_model_disables_only_lowering_and_logs_the_cause) {
  const TestCluster cluster({.snugjob_json = lowering_allowed, .plugin = true, .before_start = import_warm_history});
  const std::string path = StateDirectory(TestCluster::state_dir).get_model_path();
  const std::string valid_model = read_file(path);
  const std::vector<std::pair<std::string, std::function<void()>>> failure_cases{
      {"the model is missing", [&] { std::filesystem::remove(path); }},
      {"corrupt", [&] { std::filesystem::resize_file(path, valid_model.size() / 2); }},
      {"corrupt", [&] { write_file_atomically(path, flip_bit(valid_model)); }},
      {"newer", [&] { write_file_atomically(path, increment_format_version(valid_model)); }}};
  for (const auto& [cause, inject_failure] : failure_cases) {
    BOOST_TEST(is_lowered(cluster));
    BOOST_TEST(wait_for_log_message(cluster, cause, inject_failure), cause << " is not in:\n" << cluster.read_log());
    BOOST_TEST(!is_lowered(cluster), cause);
    BOOST_TEST(is_rejected(cluster), cause);
    BOOST_REQUIRE(
        wait_for_log_message(cluster, "the model is OK again", [&] { write_file_atomically(path, valid_model); }));
  }
}

BOOST_AUTO_TEST_CASE(invalid_config_changes_no_job_and_valid_config_reloads_without_restart) {
  const TestCluster cluster({.plugin = true, .before_start = [] {
                               import_warm_history();
                               write_file_atomically(TestCluster::snugjob_json,
                                                     "{\n\"memory\": {\"unprotected\": \"allow\",}}");
                             }});
  BOOST_TEST(contains_text(cluster.read_log(), "snugjob.json:2: not valid JSON"));
  BOOST_TEST((!is_lowered(cluster) && !is_rejected(cluster)));

  write_file_atomically(TestCluster::snugjob_json, lowering_allowed);
  BOOST_TEST(wait_until([&] { return is_lowered(cluster) && is_rejected(cluster); }));

  BOOST_TEST(wait_for_log_message(cluster, "memry: unknown key",
                                  [] { write_file_atomically(TestCluster::snugjob_json, R"({"memry": {}})"); }));
  BOOST_TEST((is_lowered(cluster) && is_rejected(cluster)));

  write_file_atomically(TestCluster::snugjob_json, R"({"fit": {"mode": "observe"}})");
  BOOST_TEST(wait_until([&] { return !is_lowered(cluster) && !is_rejected(cluster); }));
}

BOOST_AUTO_TEST_CASE(plugin_exports_only_slurm_entry_points) {
  const std::string symbols = capture_output(
      {{"nm", "--dynamic", "--defined-only", "--format=just-symbols", get_build_path("lib/job_submit_snugjob.so")}});
  BOOST_TEST(join(split_tokens(symbols), " ") ==
             "fini init job_modify job_submit plugin_name plugin_type plugin_version");
}

BOOST_AUTO_TEST_SUITE_END()
