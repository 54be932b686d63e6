#include <filesystem>
#include <format>

#include "accounting/lsb_acct_tail.hpp"
#include "os/file.hpp"
#include "scheduler/lsf_client.hpp"
#include "support/lsf_cluster.hpp"

using namespace snugjob;
using namespace snugjob::testing;

// Fake LSF commands: bjobs prints output captured from volclava; bmod and bkill append their arguments to "calls".
struct FakeLsfCommands {
  FakeLsfCommands() {
    cluster.directory.write_file("listing", read_file(get_source_path("tests/data/lsf/bjobs-UF.txt")));
    cluster.directory.write_file("owners", "JOBID USER\n1 user1\n2 user1\n2 user1\n2 user1\n3 user1\n4 user1\n");
    install_command("bjobs", R"(if [ "$3" = -UF ]; then cat listing; else cat owners; fi)");
    for (const char* name : {"bmod", "bkill"}) install_command(name, "printf '%s|' \"$@\" >> calls; echo >> calls");
    ::setenv("PATH", (cluster.directory.get_path() + ":" + original_path).c_str(), 1);
  }
  FakeLsfCommands(const FakeLsfCommands&) = delete;
  FakeLsfCommands& operator=(const FakeLsfCommands&) = delete;
  ~FakeLsfCommands() { ::setenv("PATH", original_path.c_str(), 1); }

  void install_command(const char* name, const std::string& body) {
    std::filesystem::permissions(cluster.directory.write_file(name, "#!/bin/sh\ncd \"${0%/*}\"\n" + body + "\n"),
                                 std::filesystem::perms::owner_all);
  }

  static std::string format_bjobs_entry(const char* id, const char* name, const char* extra_fields = "") {
    return std::format("Job <{}>, Job Name <{}>, User <user1>, Status <PEND>, Queue <q>{}\n", id, name, extra_fields);
  }

  std::string list_job_ids() {
    std::vector<std::string> ids;
    for (const ListedJob& listed : client.list_jobs({})) ids.push_back(listed.id);
    return join(ids, " ");
  }

  std::string original_path = std::getenv("PATH");
  LsfCluster cluster;
  LsfClient client{cluster.get_config()};
};

BOOST_FIXTURE_TEST_SUITE(lsf_scheduler, FakeLsfCommands)

BOOST_AUTO_TEST_CASE(list_jobs_returns_the_request_and_state_of_each_job) {
  BOOST_TEST_REQUIRE(list_job_ids() == "3 1 2[1] 2[2] 2[3] 4");
  const std::vector<ListedJob> jobs = client.list_jobs({});
  BOOST_TEST((jobs[0].state == JobState::running && jobs[0].start_time > 0));
  BOOST_TEST(jobs[1].job.identity.name == "a \"b\" >, x");
  BOOST_TEST(jobs[1].job.request.min_node_memory == MiB{900000});
  BOOST_TEST(jobs[1].job.request.task_count == 2);
  BOOST_TEST(contains_text(jobs[1].pending_reason, "not satisfied"));
  BOOST_TEST((jobs[2].state == JobState::pending && jobs[2].job.identity.name == "arr"));
  BOOST_TEST(jobs[5].state == JobState::finished);
}

BOOST_AUTO_TEST_CASE(entries_with_duplicate_fields_or_ambiguous_ids_are_omitted) {
  cluster.directory.write_file("owners", "0 user1\n1 user1\n2 user1\n2 alice\n3 user1\n04 user1\n");
  cluster.directory.write_file("listing", format_bjobs_entry("1", "a") + format_bjobs_entry("1", "b") +
                                              format_bjobs_entry("2", "x>, User <alice") +
                                              format_bjobs_entry("0", "all") + format_bjobs_entry("3", "c") +
                                              format_bjobs_entry("3[1]", "d") + format_bjobs_entry("04", "e"));
  BOOST_TEST(list_job_ids() == "3[1]");
}

BOOST_AUTO_TEST_CASE(entries_that_do_not_match_the_owner_listing_are_omitted) {
  cluster.directory.write_file("owners", "1 user1\n2 mallory\n");
  cluster.directory.write_file("listing", format_bjobs_entry("1", "real") + format_bjobs_entry("2", "not this user's") +
                                              format_bjobs_entry("99", "made up"));
  BOOST_TEST(list_job_ids() == "1");
}

BOOST_AUTO_TEST_CASE(default_listing_verifies_owners_if_the_custom_format_fails) {
  install_command("bjobs", R"(case $3 in -UF) cat listing;; -o) exit 139;; *) cat owners;; esac)");
  cluster.directory.write_file("owners",
                               "1 user1 PEND q h a Jan 9 13:47\n2 longnam PEND q h b Jan 9 13:47\n"
                               "3 user PEND q h \n4 user1 P Jan 9 13:47\n5 user PEND q h c Jan 9 13:47\n");
  cluster.directory.write_file("listing", format_bjobs_entry("1", "a") + "Job <2>, User <longname>, Status <PEND>\n" +
                                              format_bjobs_entry("4", "imitated") + format_bjobs_entry("5", "c"));
  BOOST_TEST(list_job_ids() == "1 2");
}

BOOST_AUTO_TEST_CASE(job_with_shell_metacharacters_is_not_safe_to_resize) {
  cluster.directory.write_file("listing",
                               format_bjobs_entry("1", "$(name)", ", Job Description <it's snugjob:1,mem=5/node>") +
                                   format_bjobs_entry("2", "a", ", Job Description <$(id) snugjob:1,mem=5/node>") +
                                   format_bjobs_entry("3", "a", ", Requested Resources <select[type=='`id`']>"));
  std::string safe_flags;
  for (const ListedJob& listed : client.list_jobs({})) safe_flags += listed.safe_to_resize ? "y" : "n";
  BOOST_TEST(safe_flags == "ynn");
}

BOOST_AUTO_TEST_CASE(reservation_that_was_rounded_to_gigabytes_still_matches_its_stamp) {
  const auto format_entry = [](const char* id, const char* gibibytes) {
    return format_bjobs_entry(id, "a", ", Job Description <snugjob:1,mem=2048/node,given_mem=300>") +
           std::format("Sat Jan  2 16:48:56: Submitted from host <h>, Requested Resources <rusage[mem={}]>;\n\n",
                       gibibytes);
  };
  cluster.directory.write_file("listing", format_entry("1", "0.3") + format_entry("3", "0.5"));
  Config config = cluster.get_config();
  config.lsf.settings.unit_mib = 1024;
  const std::vector<ListedJob> jobs = LsfClient(config).list_jobs({});
  BOOST_TEST(jobs.at(0).job.request.memory.value().amount == MiB{300});
  BOOST_TEST(jobs.at(1).job.request.memory.value().amount == MiB{512});
}

BOOST_AUTO_TEST_CASE(array_elements_with_equal_settings_are_resized_in_one_call) {
  const std::vector<ListedJob> jobs = client.list_jobs({});
  BOOST_TEST(client.resize_jobs({{&jobs[2], {MiB{40}}, "note"}, {&jobs[4], {MiB{40}}, "note"}}).errors.empty());
  BOOST_TEST(read_file(cluster.directory.get_path("calls")) == "-R|rusage[mem=40]|-Jd|note|2[1,3]|\n");
  install_command("bmod", "echo 'User permission denied' >&2; exit 255");
  BOOST_TEST(client.resize_jobs({{&jobs[2], {MiB{40}}, ""}}).errors.at(0) == "bmod: User permission denied");
}

BOOST_AUTO_TEST_CASE(only_pending_jobs_are_cancelled) {
  client.cancel_jobs({"3", "1", "2[2]", "4"});
  BOOST_TEST(read_file(cluster.directory.get_path("calls")) == "1|2[2]|\n");
}

BOOST_AUTO_TEST_CASE(empty_queue_is_not_an_error_but_an_unreachable_master_is) {
  install_command("bjobs", "echo 'No unfinished job found' >&2; exit 254");
  BOOST_TEST(list_job_ids() == "");
  install_command("bjobs", "echo 'LSF is down' >&2; exit 255");
  BOOST_TEST(capture_error_message([&] { list_job_ids(); }) == "bjobs: LSF is down");
}

BOOST_AUTO_TEST_CASE(accounting_cursor_handles_partial_lines_and_file_rotation) {
  const std::vector<std::string> rows = split_tokens(read_file(get_source_path("tests/data/lsf/lsb.acct")), "\n");
  std::string imported_ids;
  JobSink sink([&](const FinishedJob& job) { imported_ids += job.id + " "; });
  const std::string file = cluster.directory.write_file("lsb.acct", rows[1] + "\n" + rows[2].substr(0, 150));
  std::int64_t cursor = follow_lsb_acct(file, {}, sink);
  BOOST_TEST(imported_ids == "1 ");
  cluster.directory.write_file("lsb.acct.1", rows[1] + "\n" + rows[2] + "\n");
  cluster.directory.write_file("lsb.acct", rows[3] + "\n");
  cursor = follow_lsb_acct(file, cursor, sink);
  BOOST_TEST(follow_lsb_acct(file, cursor, sink) == cursor);
  BOOST_TEST(imported_ids == "1 2 92 ");
  BOOST_TEST(sink.skipped().empty());
}

BOOST_AUTO_TEST_SUITE_END()
