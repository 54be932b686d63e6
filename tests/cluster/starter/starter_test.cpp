// The LSF job starter with real processes and memory, on a host of 1500 MiB.
#include <sys/stat.h>

#include <algorithm>

#include "capped_host.hpp"

using namespace snugjob;
using namespace snugjob::testing;

// Returns stress_job's arguments for growth by `mib`, at about 500 MiB/s.
std::string format_growth(std::size_t mib) { return repeat_text("take 10 sleep 0.02 ", mib / 10); }

struct StarterFixture : CappedHost {
  // Four lowered jobs grow to 600 MiB each, and an unchanged job to 380 of its 400 MiB. Returns their exit statuses.
  std::vector<int> run_overcommitted_jobs(const std::string& job_starter, const std::string& borrower_ending) {
    std::vector ids{
        start_job({.command = "stress_job touch ready await growing " + format_growth(380) + "await finished",
                   .reserved_mib = 400,
                   .user = "bob",
                   .job_starter = job_starter})};
    wait_for_file("ready");
    for (const char* user : {"alice", "bob", "alice", "bob"}) {
      ids.push_back(start_job({.command = std::format("echo $LSB_JOBID >> runs; stress_job {} touch growing {} {}",
                                                      format_growth(200), format_growth(400), borrower_ending),
                               .requested_mib = 700,
                               .user = user,
                               .job_starter = job_starter}));
    }
    std::vector<int> statuses(ids.size());
    for (std::size_t index = ids.size(); index-- > 1;) statuses[index] = wait_for_job(ids[index]).status;
    write_file("finished", "");
    statuses[0] = wait_for_job(ids[0]).status;
    return statuses;
  }

  // Two claims of 700 MiB fit, until a process outside LSF takes 500 MiB. Returns the job that is then paused.
  int start_paused_job() {
    start_job({.command = "stress_job take 600 touch held await release", .requested_mib = 700, .user = "bob"});
    wait_for_file("held");
    const int id = start_job(
        {.command = "stress_job touch begun await taken " + format_growth(300) + "touch grown", .requested_mib = 700});
    wait_for_file("begun");
    start_job({.command = "stress_job take 500 touch taken await release", .job_starter = ""});
    wait_for_claim(id, "paused");
    return id;
  }
};

BOOST_FIXTURE_TEST_SUITE(starter, StarterFixture)

BOOST_AUTO_TEST_CASE(jobs_that_outgrow_their_reservations_run_once_and_their_neighbor_survives) {
  BOOST_TEST(run_overcommitted_jobs("snugjob-starter;", "sleep 0.5") == std::vector(5, 0),
             boost::test_tools::per_element());
  std::vector<std::string> runs = split_tokens(read_file(get_path("runs")));
  std::ranges::sort(runs);
  BOOST_TEST(join(runs, " ") == "2 3 4 5");
  BOOST_TEST(read_file(get_path("log")) == "");
  BOOST_TEST(wait_until([] { return list_claim_files().empty(); }, minutes(1)));
}

BOOST_AUTO_TEST_CASE(kernel_kills_one_of_the_same_jobs_without_the_starter) {
  BOOST_TEST(std::ranges::contains(run_overcommitted_jobs("", "sleep 3"), 128 + SIGKILL));
}

BOOST_AUTO_TEST_CASE(paused_job_gets_a_longer_run_limit_and_resumes_when_memory_is_free) {
  const int id = start_paused_job();
  BOOST_TEST(wait_until([&] { return read_file(get_path("bmod-calls")).contains("-W 11/node1 2\n"); }, minutes(1)));
  BOOST_TEST(contains_text(run_shell(std::format("ps -o state=,comm= -s {}", read_process_group(id))), "T stress_job"));
  BOOST_TEST(!file_exists(get_path("grown")));
  write_file("release", "");
  BOOST_TEST(wait_for_job(id).status == 0);
}

BOOST_AUTO_TEST_CASE(paused_job_resumes_if_its_monitor_is_killed) {
  const int id = start_paused_job();
  for (const std::string& pid :
       split_tokens(run_shell(std::format("pgrep -s {} snugjob-starter", read_process_group(id)))))
    ::kill(std::stoi(pid), SIGKILL);
  BOOST_TEST(wait_for_job(id).status == 0);
}

BOOST_AUTO_TEST_CASE(job_that_is_killed_while_delayed_never_begins) {
  start_paused_job();
  const int id = start_job({.command = "touch too_late", .requested_mib = 700});
  wait_for_claim(id, "delayed");
  ::kill(-read_process_group(id), SIGINT);
  BOOST_TEST(wait_for_job(id).status == 128 + SIGKILL);
  BOOST_TEST(!file_exists(get_path("too_late")));
}

BOOST_AUTO_TEST_CASE(files_of_another_user_delay_a_job_for_at_most_max_pause) {
  configure(R"("max_pause_seconds": 2,)");
  const std::string prefix = std::string(host_claims_directory) + "/snugjob-claim.1.90.0.";
  BOOST_TEST_REQUIRE(::mkfifo((prefix + "fifo").c_str(), 0666) == 0);
  std::filesystem::create_symlink("/dev/zero", prefix + "link");
  HostClaimFile unchanged_file({91});
  HostClaim unchanged{.memory = {.claim = to_bytes(gibibytes(999)), .state = lending::RunState::running}};
  unchanged_file.publish(unchanged);
  HostClaimFile lowered_file({92});
  HostClaim lowered{
      .memory = {.claim = to_bytes(gibibytes(999)), .is_lowered = true, .state = lending::RunState::paused}};
  lowered_file.publish(lowered);
  const auto start_time = std::chrono::steady_clock::now();
  const std::array ids{start_job({.command = "stress_job take 300", .requested_mib = 700}),
                       start_job({.command = "stress_job take 90"})};
  for (const int id : ids) BOOST_TEST(wait_for_job(id).status == 0);
  BOOST_TEST((std::chrono::steady_clock::now() - start_time >= std::chrono::seconds(2)));
}

BOOST_AUTO_TEST_CASE(command_line_means_what_it_means_without_a_starter) {
  const std::string command = "A=1; cd jobs && for x in $A; do echo $x ${PWD##*/}; done | cat; cat; wait; (exit 3)";
  const ProcessResult result = wait_for_job(start_job({.command = command, .requested_mib = 700}));
  BOOST_TEST(result.output == "1 jobs\nstandard input\n");
  BOOST_TEST(result.errors == "");
  BOOST_TEST(result.status == 3);
}

BOOST_AUTO_TEST_CASE(site_starter_runs_the_command_with_or_without_the_semicolon) {
  for (const char* job_starter : {"snugjob-starter; env SITE=yes", "snugjob-starter env SITE=yes"}) {
    const HostJob job{.command = "sh -c 'echo $SITE; cat /proc/self/oom_score_adj'",
                      .requested_mib = 700,
                      .job_starter = job_starter};
    BOOST_TEST(wait_for_job(start_job(job)).output == "yes\n1000\n");
  }
}

BOOST_AUTO_TEST_CASE(job_runs_and_holds_its_original_request_if_bjobs_fails) {
  write_file("bin/bjobs", "#!/bin/sh\necho 'LSF is down' >&2; exit 255\n");
  const ProcessResult result =
      wait_for_job(start_job({.command = "cat /dev/shm/snugjob-claim.1.1.*",
                              .requested_mib = 700,
                              .job_starter = "SNUGJOB_ASKED_RES_REQ='rusage[mem=700]' snugjob-starter;"}));
  BOOST_TEST(contains_text(result.output, std::format("running claim={} ", to_bytes(MiB{700}).value)));
  BOOST_TEST(contains_text(read_file(get_path("log")), "LSF is down"));
}

BOOST_AUTO_TEST_SUITE_END()
