// Checks the Grafana dashboard and the alert rules in etc/monitoring.
#include <re2/re2.h>

#include "formats/json.hpp"
#include "os/file.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

boost::test_tools::assertion_result has_promtool(boost::unit_test::test_unit_id /*test*/) {
  boost::test_tools::assertion_result result(
      capture_error_message([] { capture_output({{"promtool", "--version"}}); }) == "(no error)");
  result.message() << "promtool is not installed";
  return result;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(monitoring_files)

BOOST_AUTO_TEST_CASE(every_queried_metric_is_documented) {
  const std::string page = read_file(get_source_path("docs/monitoring.md"));
  for (const char* file : {"etc/monitoring/alerts.yml", "etc/monitoring/dashboard.json"}) {
    const std::string text = read_file(get_source_path(file));
    re2::StringPiece remaining(text);
    for (std::string name; RE2::FindAndConsume(&remaining, R"(\bsnugjob_(\w+?)(?:_bucket)?\b)", &name);)
      BOOST_TEST((page.contains("`" + name + "`") || page.contains("`" + name + "{")), file << ": " << name);
  }
}

BOOST_AUTO_TEST_CASE(alerts_fire_only_on_their_conditions, *boost::unit_test::precondition(has_promtool)) {
  const ProcessResult result =
      run_process({{"promtool", "test", "rules", get_source_path("tests/data/prometheus/alerts_test.yml")}});
  BOOST_TEST(result.status == 0, result.output << result.errors);
}

BOOST_AUTO_TEST_CASE(dashboard_queries_are_valid_promql, *boost::unit_test::precondition(has_promtool)) {
  const JsonDocument dashboard("dashboard.json", read_file(get_source_path("etc/monitoring/dashboard.json")));
  std::string rules = "groups:\n- name: dashboard\n  rules:\n";
  for (const JsonNode& panel : dashboard.get_root().at("panels").get_items()) {
    for (const JsonNode& target : panel.at("targets").get_items()) {
      std::string query = target.at("expr").get_string();
      RE2::GlobalReplace(&query, R"(\$(window|__range))", "1h");
      rules += "  - record: panel\n    expr: " + to_json_line(query);
    }
  }
  TestDirectory directory;
  const ProcessResult result =
      run_process({{"promtool", "check", "rules", "--lint=none", directory.write_file("rules.yml", rules)}});
  BOOST_TEST(result.status == 0, result.output << result.errors);
}

BOOST_AUTO_TEST_SUITE_END()
