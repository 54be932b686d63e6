// The `import` command: deduplication, atomicity and diagnostics.
#include "os/clock.hpp"
#include "os/file.hpp"
#include "support/checks.hpp"
#include "support/fake_slurm.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_FIXTURE_TEST_SUITE(import_command, TestDirectory)

BOOST_AUTO_TEST_CASE(repeated_import_adds_no_duplicates) {
  const std::string file = write_file("sacct.txt", make_synthetic_sacct(0, 40));
  BOOST_TEST(run_snugjob({"import", file}).output == "added 40 jobs; the model is published\n");
  BOOST_TEST(contains_text(run_snugjob({"import", "-"}, make_synthetic_sacct(0, 41)).output,
                           "added 1 job, skipped 40 already imported"));
}

BOOST_AUTO_TEST_CASE(jobs_in_both_table_and_json_are_stored_once) {
  const std::string capture_prefix = get_source_path("tests/data/sacct/26.05-");
  const ProcessResult result = run_process({.arguments = {get_build_path("bin/snugjob"), "import", "--json",
                                                          capture_prefix + "P.txt", capture_prefix + "sacct.json.gz"},
                                            .environment = {"SNUGJOB_CONFIG=" + get_path("snugjob.json"), "TZ=UTC"}});
  BOOST_TEST(contains_text(result.output, "\"known\": 14"));
}

BOOST_AUTO_TEST_CASE(skip_summary_reports_a_second_distinct_cause) {
  const ProcessResult result =
      run_snugjob({"import", "-"}, "JobID|State|Start|End\n1|truncated\n2|COMPLETED|02/01/2027 10:00|1700000200\n");
  BOOST_TEST(contains_text(result.errors, "another on line 3: \"02/01/2027 10:00\" is not a time"));
}

BOOST_AUTO_TEST_CASE(skipped_rows_and_data_quality_warnings_are_reported) {
  const ProcessResult result = run_snugjob({"import", "-"},
                                           "JobID|User|State|Start|End|MaxRSS\n1|bob|COMPLETED|1700000100|1700000900|\n"
                                           "2|bob|RUNNING|1700000100|Unknown|\nnonsense\n");
  BOOST_TEST(result.status == 0);
  BOOST_TEST(contains_text(result.errors, "standard input: skipped 1 row: not finished (the first on line 3)"));
  BOOST_TEST(
      contains_text(result.errors, "skipped 1 row: unreadable (the first on line 4: row has 1 field, header has 6"));
  BOOST_TEST(contains_text(result.errors, "nothing can be predicted"));
}

BOOST_AUTO_TEST_CASE(one_invalid_file_rolls_back_the_whole_import) {
  const std::string valid_file = write_file("good.txt", make_synthetic_sacct(0, 5));
  const ProcessResult result = run_snugjob({"import", valid_file, write_file("bad.txt", "a letter\n")});
  BOOST_TEST(result.status == 2);
  BOOST_TEST(contains_text(result.errors, "bad.txt: unknown history format"));
  BOOST_TEST(contains_text(run_snugjob({"import", valid_file}).output, "added 5 jobs"));
}

BOOST_AUTO_TEST_CASE(import_of_no_job_exits_with_2) {
  const ProcessResult result = run_snugjob({"import", "-"}, "JobID|State|Start|End\n1|COMPLETED|13:50:41|13:50:45\n");
  BOOST_TEST(result.status == 2);
  BOOST_TEST(contains_text(result.errors, "SLURM_TIME_FORMAT"));
  BOOST_TEST(run_snugjob({"import", "-"}, make_synthetic_sacct(0, 0)).status == 2);
  BOOST_TEST(run_snugjob({"import"}).status == 2);
}

BOOST_AUTO_TEST_CASE(times_without_a_zone_cause_a_warning) {
  const auto import_job = [&](const std::string& end) {
    return run_snugjob({"import", "-"}, "JobID|State|End|ElapsedRaw\n1|COMPLETED|" + end + "|60\n").errors;
  };
  BOOST_TEST(contains_text(import_job("2023-11-14T22:13:20"), "standard input: its times have no zone"));
  BOOST_TEST(!import_job("1700000000").contains("zone"));
}

BOOST_AUTO_TEST_CASE(job_that_ends_in_the_future_is_skipped) {
  const ProcessResult result = run_snugjob(
      {"import", "-"}, std::format("JobID|State|End|ElapsedRaw\n1|COMPLETED|{}|60\n2|COMPLETED|{}|60\n",
                                   (get_current_time() + days(30)).value, (get_current_time() + hours(14)).value));
  BOOST_TEST(contains_text(result.errors, "skipped 1 row: ends in the future (the first on line 2"));
  BOOST_TEST(contains_text(result.output, "added 1 job;"));
}

BOOST_AUTO_TEST_CASE(sacct_option_runs_one_query_per_day_with_random_delimiter) {
  FakeSlurm slurm;
  slurm.write_file("sacct.txt", make_synthetic_sacct(0, 4));
  slurm.write_file("bin/sacct",
                   "#!/bin/sh\ncd \"${0%/*}/..\"\necho \"$SLURM_TIME_FORMAT $*\" >>calls\nexec cat sacct.txt\n");
  BOOST_TEST(contains_text(capture_output(slurm.make_command({"import", "--sacct", "2"})), "added 4 jobs"));
  const std::vector<std::string> calls = split_tokens(read_file(slurm.get_path("calls")), "\n");
  BOOST_TEST_REQUIRE(calls.size() == 2U);
  BOOST_TEST(calls[0].starts_with("%s "));
  BOOST_TEST(contains_text(calls[0], "--delimiter=<"));
  BOOST_TEST(run_process(slurm.make_command({"import", "--sacct", "0"})).status == 2);
  slurm.write_file("bin/scontrol", "#!/bin/sh\necho 'AccountingStorageType = (null)'\n");
  BOOST_TEST(contains_text(run_process(slurm.make_command({"import", "--sacct", "2"})).errors, "no accounting"));
}

BOOST_AUTO_TEST_SUITE_END()
