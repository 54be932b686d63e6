#include "lsf_starter/host_decision.hpp"

#include <filesystem>
#include <format>

#include "lsf_starter/host_memory.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

constexpr std::chrono::milliseconds decision_time{100'000};

// Jobs arrive in order of `number`.
HostClaim make_lowered_claim(int number, std::int64_t claim_mib, std::int64_t used_mib,
                             lending::RunState state = lending::RunState::running) {
  return {.memory = {.claim = to_bytes(MiB{claim_mib}),
                     .used = to_bytes(MiB{used_mib}),
                     .is_lowered = true,
                     .state = state},
          .arrival_time = decision_time - std::chrono::milliseconds(100 - number),
          .update_time = decision_time,
          .file_name = std::to_string(number)};
}

lending::RunState decide_host_state(const HostClaim& own_claim, const HostClaim& other_claim,
                                    std::int64_t available_mib,
                                    starter::WaitLimit wait_limit = starter::WaitLimit::none) {
  return starter::decide_run_state(own_claim, wait_limit, {{other_claim}, to_bytes(MiB{available_mib}), Cpus{2}}).state;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(starter_host)

using enum lending::RunState;

BOOST_AUTO_TEST_CASE(both_monitors_pause_the_job_that_is_further_from_its_claim) {
  const HostClaim first = make_lowered_claim(1, 7000, 3000);
  const HostClaim second = make_lowered_claim(2, 7000, 5000);
  BOOST_TEST((decide_host_state(first, second, 2050) == paused));
  BOOST_TEST((decide_host_state(second, first, 2050) == running));
  BOOST_TEST((decide_host_state(first, second, 3000) == running));
}

BOOST_AUTO_TEST_CASE(job_does_not_wait_for_one_that_lsf_has_suspended) {
  HostClaim suspended = make_lowered_claim(2, 7000, 5000);
  const HostClaim own_claim = make_lowered_claim(1, 7000, 4990);
  BOOST_TEST((decide_host_state(own_claim, suspended, 2050) == paused));
  suspended.update_time -= std::chrono::seconds(6);
  BOOST_TEST((decide_host_state(own_claim, suspended, 2050) == running));
}

BOOST_AUTO_TEST_CASE(job_overcommits_the_host_only_after_the_lowered_jobs_have_seen_it) {
  HostClaim borrower = make_lowered_claim(1, 7000, 100);
  const HostClaim new_claim = make_lowered_claim(2, 7000, 0, delayed);
  BOOST_TEST((decide_host_state(new_claim, borrower, 10000) == running));
  borrower.update_time = borrower.arrival_time;
  BOOST_TEST((decide_host_state(new_claim, borrower, 10000) == delayed));
  BOOST_TEST((decide_host_state(new_claim, borrower, 14000) == running));
}

BOOST_AUTO_TEST_CASE(wait_limits_override_any_other_claim) {
  using enum starter::WaitLimit;
  HostClaim huge_claim = make_lowered_claim(1, 999'999, 0);
  huge_claim.memory.is_lowered = false;
  const HostClaim own_claim = make_lowered_claim(2, 7000, 0, delayed);
  BOOST_TEST((decide_host_state(own_claim, huge_claim, 7000, none) == delayed));
  BOOST_TEST((decide_host_state(own_claim, huge_claim, 7000, overdue) == running));
  BOOST_TEST((decide_host_state(own_claim, huge_claim, 6999, overdue) == delayed));
  BOOST_TEST((decide_host_state(own_claim, huge_claim, 0, expired) == running));
}

BOOST_AUTO_TEST_CASE(claim_counts_only_while_its_writer_lives) {
  TestDirectory directory;
  const HostClaimFile reader({1}, directory.get_path());
  HostClaim claim = make_lowered_claim(2, 700, 300, paused);
  const std::string abandoned_path = directory.write_file("snugjob-claim.1.3.0.abcdef", format_host_claim(claim));
  {
    HostClaimFile writer({2, 5}, directory.get_path());
    writer.publish(claim);
    std::filesystem::remove(directory.get_path(claim.file_name));
    writer.publish(claim);
    const std::vector<HostClaim> claims = reader.read_other_claims();
    BOOST_TEST_REQUIRE(claims.size() == 1U);
    BOOST_TEST(format_host_claim(claims[0]) == format_host_claim(claim));
    BOOST_TEST(!file_exists(abandoned_path));

    BOOST_TEST(!writer.is_submitter());
    mark_submitter({2, 5}, directory.get_path());
    writer.publish(claim);
    BOOST_TEST(writer.is_submitter());
  }
  BOOST_TEST(reader.read_other_claims().empty());
}

BOOST_AUTO_TEST_CASE(partly_written_claim_is_rejected) {
  std::string text = format_host_claim(make_lowered_claim(1, 700, 300));
  BOOST_TEST(parse_host_claim(text).has_value());
  text[text.find("used=") + 5] = '9';
  BOOST_TEST(!parse_host_claim(text).has_value());
}

BOOST_AUTO_TEST_CASE(available_memory_is_bounded_by_shared_cgroups_but_not_by_the_limit_of_the_job) {
  TestDirectory root;
  root.write_file("proc/meminfo", "MemAvailable: 9000000 kB\n");
  root.write_file("cgroup/cgroup.controllers", "memory\n");
  root.write_file("cgroup/lsf/memory.max", "1000000\n");
  root.write_file("cgroup/lsf/job.7.1.2/memory.max", "5000\n");
  for (const char* cgroup : {"/lsf", "/lsf/job.7.1.2", "/lsf/job.7.1.2/leaf"}) {
    root.write_file("proc/self/cgroup", std::format("0::{}\n", cgroup));
    const starter::HostMemory memory(CgroupTree(root.get_path("cgroup"), root.get_path("proc")));
    BOOST_TEST(memory.read_available() == Bytes{990000}, cgroup);
  }
}

BOOST_AUTO_TEST_SUITE_END()
