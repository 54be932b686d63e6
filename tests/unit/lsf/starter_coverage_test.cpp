#include "lsf/starter_coverage.hpp"

#include <format>

#include "support/checks.hpp"

using namespace snugjob;

namespace {

// `submission` continues the "Submitted from" line.
lsf::JobClaim compute_listed_claim(std::string_view stamp, std::string_view submission, std::int64_t local_slot_count,
                                   Per reserve_per = Per::node) {
  const auto entries = lsf::parse_bjobs(
      std::format("Job <7>, User <u>, Status <RUN>, Queue <q>, Command <echo RUNLIMIT 5.0 min>, Job Description <{}>\n"
                  "Sat Jan  9 13:47:15: Submitted from host <h>, {}\n",
                  stamp, submission));
  const lsf::QueueSnapshot snapshot{
      .queues = {{.name = "q", .default_memory = {50}, .default_run_limit = hours(2), .max_run_limit = hours(10)}}};
  return lsf::compute_job_claim(entries.at(0), local_slot_count, {.unit_mib = 1, .reserve_per = reserve_per}, snapshot);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(lsf_starter_coverage)

BOOST_AUTO_TEST_CASE(starter_must_be_the_first_command_of_job_starter) {
  BOOST_TEST(lsf::find_starter_path("/opt/snugjob-starter ; /site/starter '%USRCMD'") == "/opt/snugjob-starter");
  for (const char* text : {"", "/opt/snugjob-starter", "snugjob-starter;", "/bin/echo /opt/snugjob-starter;", "/x;"})
    BOOST_TEST(!lsf::find_starter_path(text), text);
}

BOOST_AUTO_TEST_CASE(lowered_job_claims_its_original_request) {
  const auto claim =
      compute_listed_claim("snugjob:1,mem=1000/cpu,given_mem=300,cpus=8,given_cpus=2,limit=lend",
                           "2 Task(s), Requested Resources <span[hosts=1] rusage[mem=300]>;", 2, Per::task);
  BOOST_TEST(claim.memory == MiB{8000});
  BOOST_TEST(claim.is_lowered);
}

BOOST_AUTO_TEST_CASE(job_raised_by_its_owner_or_lowered_without_protection_claims_its_reservation) {
  for (const auto& [limit_mode, reserved_mib] : {std::pair{"lend", 3000}, {"hard", 300}}) {
    const auto claim =
        compute_listed_claim(std::format("snugjob:1,mem=2000/node,given_mem=300,cpus=1,limit={}", limit_mode),
                             std::format("Requested Resources <rusage[mem={}]>;", reserved_mib), 1);
    BOOST_TEST(claim.memory == MiB{reserved_mib});
    BOOST_TEST(!claim.is_lowered);
  }
}

BOOST_AUTO_TEST_CASE(parallel_job_claims_its_part_on_this_host) {
  constexpr const char* submission = "8 Task(s), Requested Resources <rusage[mem=800]>;";
  BOOST_TEST(compute_listed_claim("", submission, 2, Per::node).memory == MiB{800});
  BOOST_TEST(compute_listed_claim("", submission, 2, Per::task).memory == MiB{1600});
  BOOST_TEST(compute_listed_claim("", submission, 2, Per::job).memory == MiB{200});
}

BOOST_AUTO_TEST_CASE(queue_supplies_the_memory_and_run_limit_that_a_job_lacks) {
  const auto defaults = compute_listed_claim("", "CWD </tmp>;", 1);
  BOOST_TEST(defaults.memory == MiB{50});
  BOOST_TEST(defaults.run_limit.value().duration == hours(2));
  const auto limit = compute_listed_claim("", "CWD </tmp>;\n\n CPULIMIT     RUNLIMIT\n 1.0 min of a  7.5 min of b", 1)
                         .run_limit.value();
  BOOST_TEST(limit.duration == Seconds{450});
  BOOST_TEST(limit.host == "b");
}

BOOST_AUTO_TEST_CASE(maximum_run_limit_in_the_listing_of_a_protected_job_stands_for_the_default) {
  constexpr const char* submission = "Requested Resources <rusage[mem=300]>;\n\n RUNLIMIT\n 600.0 min";
  const auto claim = compute_listed_claim("snugjob:1,mem=2000/node,given_mem=300,cpus=1,limit=lend", submission, 1);
  BOOST_TEST(claim.run_limit.value().duration == hours(2));
  BOOST_TEST(claim.listed_run_limit == hours(10));
  BOOST_TEST(compute_listed_claim("", submission, 1).run_limit.value().duration == hours(10));
}

BOOST_AUTO_TEST_SUITE_END()
