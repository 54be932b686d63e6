#include "lsf/queue_list.hpp"

#include "lsf/array_ranges.hpp"
#include "lsf/cluster_snapshot.hpp"
#include "support/checks.hpp"

using namespace snugjob;

namespace {

constexpr const char* bqueues_output = R"(
QUEUE: parallel
  -- MEMLIMIT is not set.  This is one of the default queues.

PARAMETERS/STATISTICS
PRIO NICE STATUS          MAX JL/U JL/P JL/H NJOBS  PEND   RUN SSUSP USUSP  RSV
 30   20  Open:Active       -    -    -    -     0     0     0     0     0    0

 RUNLIMIT                 PROCLIMIT
 10.0 min of node01       2 4 16

USERS:  all users
HOSTS:  rack1/ node01+10 ~node02
RES_REQ:  select[type==any] rusage[mem=4]
-------------------------------------------------------------------------------

QUEUE: big
  -- No description provided.

PARAMETERS/STATISTICS
 30   20  Closed:Active     -    -    -    -     0     0     0     0     0    0
 FILELIMIT MEMLIMIT
 20 K      4 G
RESRSV_LIMIT:  [swp=1,2] [mem=64,900]
RES_REQ:  rusage[mem=100]
JOB_STARTER:  /a/snugjob-starter; b '%USRCMD'
SEND_JOBS_TO:  in@cluster2
)";

}  // namespace

BOOST_AUTO_TEST_SUITE(lsf_queue_list)

BOOST_AUTO_TEST_CASE(limits_hosts_and_flags_are_parsed_in_the_site_unit) {
  const std::vector<lsf::Queue> expected{{.name = "parallel",
                                          .is_default = true,
                                          .has_default_memory = true,
                                          .min_tasks = 2,
                                          .max_tasks = 16,
                                          .max_memory = gibibytes(4),
                                          .default_memory = gibibytes(4),
                                          .default_run_limit = minutes(10),
                                          .max_run_limit = minutes(10),
                                          .hosts = {"rack1", "node01"}},
                                         {.name = "big",
                                          .is_remote = true,
                                          .is_restricted = true,
                                          .has_default_memory = true,
                                          .has_memory_limit = true,
                                          .min_memory = gibibytes(64),
                                          .max_memory = gibibytes(900),
                                          .default_memory = gibibytes(100),
                                          .job_starter = "/a/snugjob-starter; b '%USRCMD'"}};
  BOOST_TEST((lsf::parse_queues(bqueues_output, 1024) == expected));
}

BOOST_AUTO_TEST_CASE(limit_that_cannot_be_parsed_has_an_unbounded_minimum) {
  BOOST_TEST(lsf::parse_queues(bqueues_output, {}).at(1).min_memory == MiB{unbounded});
  BOOST_TEST(lsf::parse_queues("QUEUE: q\nPARAMETERS\n TASKLIMIT\n", 1).at(0).min_tasks == unbounded);
}

BOOST_AUTO_TEST_CASE(snapshot_round_trips_and_truncation_is_detected) {
  const std::vector<lsf::Queue> queues{lsf::parse_queues(bqueues_output, 1).at(1)};
  const std::string text = lsf::format_queue_snapshot({Seconds{5}, queues, {{.name = "profile"}}});
  const lsf::QueueSnapshot parsed = lsf::parse_queue_snapshot(text).value();
  BOOST_TEST((parsed.created_at == Seconds{5} && parsed.queues == queues && parsed.profiles.size() == 1));
  BOOST_TEST(!lsf::parse_queue_snapshot(text.substr(0, text.size() - 2)));
}

BOOST_AUTO_TEST_CASE(array_elements_merge_into_ranges_of_bounded_length) {
  const std::vector<lsf::JobIdRange> ranges = lsf::merge_job_ids({"7[3]", "8", "7[1]", "7[2]", "7[9]"});
  BOOST_TEST((ranges.size() == 2 && ranges[0].argument == "8" && ranges[1].argument == "7[1-3,9]"));
  std::vector<std::string> ids;
  for (int index = 1; index < 2000; index += 2) ids.push_back("7[" + std::to_string(index) + "]");
  std::vector<std::string> merged_ids;
  for (const lsf::JobIdRange& range : lsf::merge_job_ids(ids)) {
    BOOST_TEST(range.argument.size() < 200U);
    merged_ids.append_range(range.ids);
  }
  BOOST_TEST(merged_ids == ids);
}

BOOST_AUTO_TEST_SUITE_END()
