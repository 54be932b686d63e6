#include "config/config.hpp"

#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(configuration)

std::string get_config_error(const std::string& text) {
  return capture_error_message([&] { parse_config("c.json", text); });
}

BOOST_AUTO_TEST_CASE(default_policy_enforces_fit_and_does_not_lower_unprotected_jobs) {
  const Policy policy = parse_config("c.json", "{}").policy;
  BOOST_TEST((policy.fit == Mode::enforce && policy.memory.mode == Mode::enforce && policy.cpu.mode == Mode::observe));
  BOOST_TEST((!policy.memory.guarded.match_all && !policy.memory.unprotected.match_all));
}

BOOST_AUTO_TEST_CASE(config_with_bom_crlf_and_comments_is_parsed) {
  const Config config = parse_config("/etc/x/c.json",
                                     "\xEF\xBB\xBF// site\r\n{\"state_dir\": \"state\", // here\r\n"
                                     R"("memory": {"mode": "Observe", "guard": ["a"], "unprotected": {"users": ["u"]}},
      "instance_types": [{"name": "fat", "cpus": 8, "memory": "640GiB", "scratch": "640GB", "count": 2}]})");
  BOOST_TEST(config.state_dir == "/etc/x/state");
  BOOST_TEST(config.policy.memory.mode == Mode::observe);
  BOOST_TEST(config.policy.memory.guarded.partitions.at(0) == "a");
  BOOST_TEST(config.policy.memory.unprotected.users.at(0) == "u");
  BOOST_TEST(config.instance_types.at(0).memory == gibibytes(640));
  BOOST_TEST(config.instance_types.at(0).scratch == MiB{610351});
}

BOOST_AUTO_TEST_CASE(config_errors_include_line_and_key_path) {
  BOOST_TEST(contains_text(get_config_error("{\n\"fit\": {\n\"mod\": \"off\"}}"), "c.json:3: fit.mod: unknown key"));
  BOOST_TEST(contains_text(get_config_error("{\n\"cpu\": {\"mode\": \"on\"}}"),
                           "c.json:2: cpu.mode: expected one of \"off\""));
  BOOST_TEST(contains_text(get_config_error("{\n\n\"fit\": {},\n}"), "c.json:4: not valid JSON"));
  BOOST_TEST(contains_text(get_config_error("{\"fit\": {},\n\"fit\": {}}"), "c.json:2: not valid JSON: Duplicate key"));
  BOOST_TEST(contains_text(get_config_error(R"({"instance_types": [{"name": "a", "cpus": 1, "memory": "lots"}]})"),
                           "instance_types[0].memory: expected a size"));
  BOOST_TEST(contains_text(get_config_error(R"({"cpu": {"export_as": ["A=B"]}})"),
                           "expected the name of an environment variable"));
  BOOST_TEST(contains_text(get_config_error(std::string(100000, '[')), "nested more than 64 deep"));
  BOOST_TEST(contains_text(capture_error_message([] { load_config("/no/such.json"); }), "/no/such.json: cannot read"));
}

BOOST_AUTO_TEST_SUITE_END()
