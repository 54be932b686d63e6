// The tokens that the guard writes beside other tools' text: the pause notice, the node's status, and pause totals.

#include "base/strings.hpp"
#include "core/annotations/guard_status.hpp"
#include "core/annotations/pause_notice.hpp"
#include "core/annotations/statistics_envelope.hpp"
#include "core/annotations/usage_report.hpp"
#include "support/checks.hpp"

namespace snugjob {

BOOST_AUTO_TEST_SUITE(guard_tokens)

BOOST_AUTO_TEST_CASE(removing_a_pause_notice_restores_the_field) {
  const PauseNotice notice{.since = Seconds{1800000000}, .is_overdue = true};
  BOOST_TEST(set_pause_notice("", notice) ==
             "snugjob-pause:1,paused,why=waiting_for_node_memory,since=1800000000,overdue");
  for (const std::string field : {"", "rate=4", "a b"}) {
    const std::string with_notice = set_pause_notice(field, notice);
    BOOST_TEST((find_pause_notice(with_notice) == notice));
    BOOST_TEST(set_pause_notice(with_notice, std::nullopt) == field);
  }
  BOOST_TEST(set_pause_notice("snugjob-pause:1,since=1 rate=4", std::nullopt) == "rate=4");
  BOOST_TEST(!find_pause_notice("snugjob-pause:1,start_delayed,since=5").value().has_begun);
  BOOST_TEST(!find_pause_notice("snugjob-pause:1,since=soon"));
}

// Python 3.11 and 3.13 both decode the expected text, as Job Defense Shield does, to "{}".
BOOST_AUTO_TEST_CASE(tokens_after_empty_statistics_stay_inside_one_envelope) {
  const std::string field = set_usage_report(empty_statistics, {});
  BOOST_TEST(
      field ==
      "SJ1:H4sIAAAAAAACA6uuBQBDv6ajAgAAAA==AAH4sIBAAAAAAAABUA snugjob-usage:1,restarts=0 SJ1-end,AwAAAAAAAAAAAAAA");
  const PauseNotice notice{.since = Seconds{1800000000}};
  const std::string with_notice = set_pause_notice(field, notice);
  BOOST_TEST((find_pause_notice(with_notice) == notice));
  BOOST_TEST(split_tokens(with_notice).back().starts_with("SJ1-end,"));
  BOOST_TEST(set_pause_notice(with_notice, std::nullopt) == field);
  BOOST_TEST(set_usage_report(field + " rate=4", {}).contains("restarts=0 rate=4 SJ1-end,"));
}

BOOST_AUTO_TEST_CASE(guard_status_keeps_the_administrators_comment) {
  const GuardStatus status{Seconds{1800000000}, true, "TaskPlugin without task/cgroup"};
  const std::string field = set_guard_status("rack 4", status);
  BOOST_TEST(field ==
             "rack 4 snugjob-guard:1,started=1800000000,required,cannot_lend=TaskPlugin%20without%20task%2fcgroup");
  BOOST_TEST((find_guard_status(field) == status));
  BOOST_TEST(!find_guard_status("snugjob-guard:2,started=1"));
}

BOOST_AUTO_TEST_CASE(usage_report_holds_pause_totals) {
  const UsageReport report{
      .mean_memory = MiB{80}, .pause_count = 2, .paused_time = {30}, .start_delay = {4}, .return_count = 1};
  const std::string field = set_usage_report("", report);
  BOOST_TEST(field == "snugjob-usage:1,restarts=0,mean=80,pauses=2,paused=30,delayed=4,returns=1");
  BOOST_TEST((find_usage_report(field) == report));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace snugjob
