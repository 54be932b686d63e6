// Hashes whose values are stored, or must not change during a site's experiment.
#include <sstream>

#include "base/strings.hpp"
#include "compat_site.hpp"
#include "core/predict/run_stats.hpp"
#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(stored_hashes)

BOOST_AUTO_TEST_CASE(the_hash_is_64_bit_fnv1a_over_unsigned_bytes) {
  BOOST_TEST(hash_fnv1a("") == 0xcbf29ce484222325U);
  BOOST_TEST(hash_fnv1a("foobar") == 0x85944171f73967e8U);
  BOOST_TEST(hash_fnv1a("bar", hash_fnv1a("foo")) == 0x85944171f73967e8U);
  BOOST_TEST(hash_fnv1a("\xc3\xa9") == 0x0ac21707b7181e01U);
}

BOOST_AUTO_TEST_CASE(each_engine_has_its_released_class_key_and_workflow_key) {
  struct ExpectedKeys {
    Engine engine;
    std::uint64_t class_hash;
    std::uint64_t workflow_hash;
  };
  const std::vector<ExpectedKeys> expected{
      {Engine::none, 0xe450ddef13ac3280, 0xb733697e6fa9bd86},
      {Engine::nextflow, 0x635c266083a4747d, 0xd73d1efe341b3ed7},
      {Engine::snakemake, 0x6a6283a115fe00c2, 0x0db042c6bdde98d4},
      {Engine::cromwell, 0x72e5f1d2389c9625, 0x9c945bc365f350d5},
      {Engine::toil, 0x9b01be1f694b235a, 0x3d97e5c8e791de4a},
      {Engine::galaxy, 0xdc4fb330840937ca, 0x3c694021a16d84eb},
      {Engine::pilot, 0x90f528ee2294b4fa, 0x86b0d89439203a38},
  };
  for (const auto& [engine, class_hash, workflow_hash] : expected) {
    const JobClass job_class{.engine = engine, .name = "align", .workflow = "pipeline"};
    BOOST_TEST(make_class_keys(job_class).at(0) == class_hash);
    BOOST_TEST(make_workflow_key(job_class).value_or(0) == workflow_hash);
  }
}

BOOST_FIXTURE_TEST_CASE(each_class_stays_in_its_experiment_group, CompatSite) {
  const std::vector<std::string> lines = split_into_lines(read_fixture("control-group.txt"));
  BOOST_TEST_REQUIRE(lines.size() == 16U);
  for (const std::string& line : lines) {
    std::string user;
    std::string job_name;
    std::string group;
    std::istringstream(line) >> user >> job_name >> group;
    const Json::Value result = run_json_command({"--config", "experiment.json", "explain", "--user", user, "--",
                                                 "sbatch", "-J", job_name, "--mem=2000", "--wrap=true"});
    BOOST_TEST((result["memory_mib"]["reason"] == "control_group") == (group == "control"), line);
  }
}

BOOST_AUTO_TEST_SUITE_END()
