// The decision log and the metrics file, as one poll of the TelemetryWriter writes them.
#include "job_submit/telemetry_writer.hpp"

#include <filesystem>

#include "compat/fixtures.hpp"
#include "slurm_stubs.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::plugin;
using namespace snugjob::testing;

struct TelemetryFixture : TestDirectory {
  TelemetryFixture() {
    take_slurm_log();
    std::filesystem::create_directory(get_path("metrics"));
    state.decision_queue.push({.uid = 5, .name = "first"}, std::chrono::microseconds(7));
    state.decision_queue.push({.uid = 6, .name = "second"}, std::chrono::microseconds(30));
  }

  void poll_writer(std::optional<std::string> spool_file) {
    Settings settings{.output_paths = OutputPaths()};
    settings.output_paths.metrics_directory = get_path("metrics");
    settings.output_paths.spool_file = std::move(spool_file);
    state.settings = std::make_unique<const Settings>(std::move(settings));
    TelemetryWriter(state).poll();
  }

  // `series` omits the prefix "snugjob_hook_" and the controller label.
  [[nodiscard]] double read_metric(const std::string& series) const {
    const std::string text = read_file(std::filesystem::directory_iterator(get_path("metrics"))->path());
    return parse_metric_samples(replace_matches(text, R"(snugjob_hook_|controller="[^"]*",?)", "")).at(series);
  }

  SharedState state;
};

BOOST_FIXTURE_TEST_SUITE(telemetry_writer, TelemetryFixture)

BOOST_AUTO_TEST_CASE(each_decision_is_appended_once_in_order) {
  for (int poll_count = 0; poll_count < 2; ++poll_count) poll_writer(get_path("spool"));
  const std::vector<std::string> lines = split_into_lines(read_file(get_path("spool")));
  BOOST_REQUIRE(lines.size() == 2U);
  BOOST_TEST(parse_log_entry(lines[0]).name == "first");
  BOOST_TEST(parse_log_entry(lines[1]).uid == 6U);
  BOOST_TEST(read_metric(R"(in_order{part="record"})") == 1);
  BOOST_TEST(take_slurm_log() == "");
}

BOOST_AUTO_TEST_CASE(histogram_is_cumulative_and_needs_no_decision_log) {
  poll_writer({});
  BOOST_TEST(read_metric(R"(duration_seconds_bucket{le="5e-06"})") == 0);
  BOOST_TEST(read_metric(R"(duration_seconds_bucket{le="1e-05"})") == 1);
  BOOST_TEST(read_metric(R"(duration_seconds_bucket{le="+Inf"})") == 2);
  BOOST_TEST(read_metric("unrecorded_total{}") == 0);
  BOOST_TEST(read_metric("model_usable{}") == 0);
}

BOOST_AUTO_TEST_CASE(unwritable_decision_log_is_logged_and_counted) {
  poll_writer(get_path("missing/spool"));
  BOOST_TEST(contains_text(take_slurm_log(), "; decisions are not recorded"));
  BOOST_TEST(read_metric("unrecorded_total{}") == 2);
  BOOST_TEST(read_metric(R"(in_order{part="record"})") == 0);
}

BOOST_AUTO_TEST_CASE(unwritable_metrics_file_does_not_affect_the_decision_log) {
  std::filesystem::remove(get_path("metrics"));
  poll_writer(get_path("spool"));
  BOOST_TEST(contains_text(take_slurm_log(), "; metrics are not updated"));
  BOOST_TEST(split_into_lines(read_file(get_path("spool"))).size() == 2U);
}

BOOST_AUTO_TEST_SUITE_END()
