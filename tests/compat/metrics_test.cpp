// The names, types and labels of the metrics of `sync`. tests/unit/job_submit checks those of the hook.
#include "compat_site.hpp"
#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

constexpr const char* sync_metrics_file = "state/metrics/snugjob.prom";

}  // namespace

BOOST_AUTO_TEST_SUITE(metric_series)

BOOST_FIXTURE_TEST_CASE(sync_writes_each_released_series_and_counter_value, RebuiltSite) {
  const std::string released = read_fixture(sync_metrics_file);
  const std::string current = read_site_file(sync_metrics_file);
  BOOST_TEST(format_missing_entries(list_metric_series(released), list_metric_series(current)) == "");
  auto samples = parse_metric_samples(current);
  for (const auto& [series, value] : parse_metric_samples(released)) {
    if (!series.contains("_total")) continue;
    BOOST_TEST_CONTEXT(series) { BOOST_TEST(samples[series] == value, boost::test_tools::tolerance(1e-9)); }
  }
}

BOOST_FIXTURE_TEST_CASE(counters_continue_from_the_released_totals, ReleasedSite) {
  // Without the jobs, their totals can come only from tallies.json.
  run_sql(get_path("state/history.db"), "DELETE FROM jobs");
  sync_with_spool_files();
  auto samples = parse_metric_samples(read_site_file(sync_metrics_file));
  for (const auto& [series, value] : parse_metric_samples(read_fixture(sync_metrics_file))) {
    if (!series.contains("_total")) continue;
    const double expected = series.starts_with("snugjob_recorded_") ? 2 * value : value;  // the spool is merged twice
    BOOST_TEST_CONTEXT(series) { BOOST_TEST(samples[series] == expected, boost::test_tools::tolerance(1e-9)); }
  }
}

BOOST_AUTO_TEST_SUITE_END()
