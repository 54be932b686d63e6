// Serialisation of the usage report in AdminComment.

#include "core/annotations/usage_report.hpp"

#include "core/annotations/stamp.hpp"
#include "support/checks.hpp"

namespace snugjob {

BOOST_AUTO_TEST_SUITE(usage_report)

BOOST_AUTO_TEST_CASE(set_usage_report_replaces_previous_report_and_preserves_other_text) {
  const UsageReport report{
      .restart_count = 1,
      .peak = MiB{312},
      .cpu_profile = {0, 0.25, 7.5},
      .lent = true,
      .lending_failure = LendingFailure{.node = "c5-1.rack", .reserved = {100}, .peak = {290}, .requeued = true}};
  const Stamp stamp{.requested_memory = MemoryRequest{MiB{500}}};

  const std::string field = set_usage_report(set_stamp(set_usage_report("JS1:abc", {}), stamp) + " end", report);
  BOOST_TEST((find_usage_report(field) == report));
  BOOST_TEST((find_stamp(field) == stamp));
  BOOST_TEST(split_tokens(field).size() == 4);
}

BOOST_AUTO_TEST_CASE(corrupt_or_newer_report_is_ignored) {
  for (const char* field :
       {"", "snugjob-usage:2,peak=5", "snugjob-usage:10,peak=5", "snugjob-usage:1,peak=-5",
        "snugjob-usage:1,peak=", "snugjob-usage:1,cpu=1//2", "snugjob-usage:1,shortage=requeued/0"}) {
    BOOST_TEST(!find_usage_report(field), field);
  }
  BOOST_TEST(find_usage_report("snugjob-usage:1,later=x,peak=5").value().peak.value() == MiB{5});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace snugjob
