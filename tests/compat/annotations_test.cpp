// Stamps, usage reports and reason names, which stay on queued jobs and in accounting across an upgrade.
#include "core/annotations/stamp.hpp"
#include "core/annotations/usage_report.hpp"
#include "fixtures.hpp"
#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(job_annotations)

BOOST_AUTO_TEST_CASE(stamps_are_read_and_written_as_released) {
  const std::vector<Stamp> expected{
      {.requested_memory = MemoryRequest{MiB{2000}, Per::node},
       .granted_memory = MiB{128},
       .requested_cpus = Cpus{4},
       .limit_mode = LimitMode::lend,
       .resizable = true,
       .reason = Reason::lowered},
      {.requested_memory = MemoryRequest{MiB{4000}, Per::cpu},
       .granted_memory = MiB{900},
       .previous_memory = MiB{700},
       .requested_cpus = Cpus{8},
       .granted_cpus = Cpus{2},
       .resizable = true,
       .min_memory = MiB{512},
       .reason = Reason::lowered,
       .hints = {.job_class = "my class", .input_bytes = 123456, .attributes = "hg38,deep"}},
      {.requested_memory = MemoryRequest{MiB{100}, Per::task}, .reason = Reason::no_history},
      {.requested_memory = MemoryRequest{MiB{200}, Per::gpu}, .reason = Reason::no_gain},
      {.requested_memory = MemoryRequest{MiB{300}, Per::job}, .reason = Reason::control_group},
      {.requested_cpus = Cpus{2}, .reason = Reason::not_requested},
  };
  const std::vector<std::string> lines = split_into_lines(read_fixture("stamps.txt"));
  BOOST_TEST_REQUIRE(lines.size() == expected.size());
  for (std::size_t index = 0; index < lines.size(); ++index) {
    BOOST_TEST((find_stamp("before " + lines[index] + " after") == expected[index]), lines[index]);
    BOOST_TEST(set_stamp("", expected[index]) == lines[index]);
    BOOST_TEST(set_stamp("before", expected[index]) == "before " + lines[index]);
  }
}

BOOST_AUTO_TEST_CASE(usage_reports_are_read_and_written_as_released) {
  const std::vector<UsageReport> expected{
      {},
      {.restart_count = 2, .peak = MiB{650}, .cpu_profile = {0.25, 0.5, 1.5}, .lent = true},
      {.restart_count = 1,
       .peak = MiB{950},
       .lending_failure = LendingFailure{.cause = LendingFailure::Cause::node_out_of_memory,
                                         .node = "node2",
                                         .reserved = MiB{128},
                                         .peak = MiB{900},
                                         .requeued = true}},
      {.restart_count = 3,
       .lending_failure =
           LendingFailure{
               .cause = LendingFailure::Cause::cannot_lend, .restart_count = 3, .node = "node3", .reserved = MiB{300}}},
  };
  const std::vector<std::string> lines = split_into_lines(read_fixture("usage-reports.txt"));
  BOOST_TEST_REQUIRE(lines.size() == expected.size());
  for (std::size_t index = 0; index < lines.size(); ++index) {
    BOOST_TEST((find_usage_report("before " + lines[index] + " after") == expected[index]), lines[index]);
    BOOST_TEST(set_usage_report("", expected[index]) == lines[index]);
  }
}

BOOST_AUTO_TEST_CASE(each_reason_has_its_released_name) {
  using enum Reason;
  const std::vector<Reason> expected{lowered,  observed,   switched_off,   suspended,     never_fits,  not_understood,
                                     update,   opted_out,  not_rolled_out, control_group, interactive, heterogeneous,
                                     pilot,    whole_node, pinned_steps,   retry,         unprotected, not_requested,
                                     no_model, no_history, no_gain,        would_not_fit};
  const std::vector<std::string> names = split_into_lines(read_fixture("reasons.txt"));
  BOOST_TEST_REQUIRE(names.size() == expected.size());
  for (std::size_t index = 0; index < names.size(); ++index) {
    BOOST_TEST(to_string(expected[index]) == names[index]);
    BOOST_TEST(parse_reason(names[index]) == expected[index]);
  }
}

BOOST_AUTO_TEST_SUITE_END()
