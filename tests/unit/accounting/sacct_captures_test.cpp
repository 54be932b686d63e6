// Parses sacct output that was captured from three Slurm releases for the same jobs.
#include "support/accounting_reader.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

constexpr const char* slurm_releases[] = {"22.05", "24.11", "26.05"};

ParsedHistory read_capture(const std::string& release, const std::string& file) {
  return ParsedHistory(InputStream(get_source_path("tests/data/sacct/" + release + "-" + file)));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(sacct_captures)

BOOST_AUTO_TEST_CASE(every_release_and_layout_yields_expected_jobs) {
  for (const char* release : slurm_releases) {
    for (const char* file : {"P.txt", "P-noconvert.txt", "sacct.json.gz"}) BOOST_TEST_CONTEXT(release << " " << file) {
        const ParsedHistory parsed = read_capture(release, file);
        BOOST_TEST(!parsed.skipped.contains("unreadable"));
        BOOST_TEST(parsed.get_job("ok").requested_memory == MiB{400});
        BOOST_TEST((parsed.get_job("ok").peak_memory > MiB{200} && parsed.get_job("ok").peak_memory < MiB{205}));
        BOOST_TEST((parsed.get_job("steps").peak_memory > MiB{300} && parsed.get_job("steps").peak_memory < MiB{310}));
        BOOST_TEST(parsed.get_job("oom_step").outcome == Outcome::out_of_memory);
        BOOST_TEST(parsed.get_job("oom_batch").peak_memory >= MiB{100});
        BOOST_TEST(parsed.get_job("timeout").outcome == Outcome::timed_out);
        BOOST_TEST(parsed.get_job("timeout").requested_time == minutes(1));
        BOOST_TEST(parsed.get_job("burn").mean_cpus > 0.3);
        BOOST_TEST(parsed.get_job("arr|ay").requested_memory == MiB{150});
      }
  }
}

BOOST_AUTO_TEST_CASE(unlimited_time_is_distinguished_from_unknown) {
  for (const char* file : {"P.txt", "sacct.json.gz"})
    BOOST_TEST(read_capture("24.11", file).get_job("ok").requested_time == Seconds{unbounded}, file);
}

BOOST_AUTO_TEST_CASE(json_and_table_agree_on_each_job) {
  for (const char* release : slurm_releases) {
    const ParsedHistory json = read_capture(release, "sacct.json.gz");
    const ParsedHistory table = read_capture(release, "P-noconvert.txt");
    BOOST_TEST(table.jobs.size() >= 12U);
    for (const FinishedJob& job : table.jobs) BOOST_TEST_CONTEXT(release << " job " << job.id) {
        const auto json_job = std::ranges::find(json.jobs, job.id, &FinishedJob::id);
        BOOST_TEST_REQUIRE((json_job != json.jobs.end()));
        BOOST_TEST(json_job->outcome == job.outcome);
        BOOST_TEST(json_job->peak_memory == job.peak_memory);
        BOOST_TEST(json_job->requested_cpus == job.requested_cpus);
        BOOST_TEST(json_job->end_time - json_job->start_time == job.end_time - job.start_time);
      }
  }
}

BOOST_AUTO_TEST_CASE(both_attempts_of_job_requeued_after_oom_kill_are_parsed) {
  for (const char* release : slurm_releases) {
    for (const char* file : {"requeued-D.txt", "sacct-requeued.json.gz"}) BOOST_TEST_CONTEXT(release << " " << file) {
        std::vector<FinishedJob> attempts = read_capture(release, file).jobs;
        std::erase_if(attempts, [](const FinishedJob& job) { return job.identity.name != "epi"; });
        BOOST_TEST_REQUIRE(attempts.size() == 2U);
        BOOST_TEST(attempts[0].outcome == Outcome::out_of_memory);
        BOOST_TEST(attempts[1].outcome == Outcome::completed);
      }
  }
}

BOOST_AUTO_TEST_CASE(truncated_json_or_missing_jobs_array_is_rejected) {
  BOOST_TEST(contains_text(capture_error_message([] { ParsedHistory("{\"jobs\": [\n{\"job_id\": 1"); }),
                           "history.txt:2: the JSON is truncated"));
  BOOST_TEST(contains_text(capture_error_message([] { ParsedHistory(R"({"nodes": [{"jobs": []}]})"); }),
                           "no array named \"jobs\""));
  BOOST_TEST(ParsedHistory(R"({"meta": {"x": "]"}, "jobs": []})").jobs.empty());
}

BOOST_AUTO_TEST_SUITE_END()
