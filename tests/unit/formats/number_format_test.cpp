// std::format's default for a double is its shortest form, such as 1e+05.
#include "formats/json.hpp"
#include "formats/prometheus_text.hpp"
#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(number_format)

BOOST_AUTO_TEST_CASE(round_numbers_have_no_exponent) {
  MetricsText metrics;
  metrics.add_gauge("value", "Help.").add_sample(100'000).add_sample(0.0001).add_sample(1.8e9);
  BOOST_TEST(contains_text(metrics.text(), " 100000\nsnugjob_value 0.0001\nsnugjob_value 1800000000\n"));
  const JsonDocument document("file", "[]");
  BOOST_TEST(contains_text(capture_error_message([&] { return document.get_root().get_number(0.0001, 1e9); }),
                           "from 0.0001 to 1000000000"));
}

BOOST_AUTO_TEST_SUITE_END()
