// history.db: its schema, its rows, and what commands read from it.
#include "compat_site.hpp"
#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(history_database)

BOOST_FIXTURE_TEST_CASE(the_schema_and_rows_are_written_as_released, RebuiltSite) {
  const ReleasedSite released;
  for (const char* sql : {
           "PRAGMA user_version",
           "PRAGMA table_info(jobs); PRAGMA table_info(notes); PRAGMA table_info(facts)",
           "PRAGMA index_info(sqlite_autoindex_jobs_1); PRAGMA index_info(notes_by_age)",
           "SELECT * FROM jobs ORDER BY row",
           "SELECT job, owner, notes FROM notes ORDER BY job",
           "SELECT value FROM facts WHERE name = 'last_row'",
       }) {
    BOOST_TEST_CONTEXT(sql) { BOOST_TEST(query_history(sql) == released.query_history(sql)); }
  }
  BOOST_TEST(query_history("SELECT typeof(value) FROM facts WHERE name = 'identity'") == "integer\n");
  BOOST_TEST(query_history("SELECT name FROM facts WHERE name IN ('accounting_bookmark', 'resumed_s') "
                           "AND abs(value - strftime('%s')) < 3600 ORDER BY name") ==
             "accounting_bookmark\nresumed_s\n");
  BOOST_TEST(std::filesystem::exists(get_path("state/history.lock")));
}

BOOST_FIXTURE_TEST_CASE(each_outcome_has_its_released_integer, RebuiltSite) {
  // Jobs 41 to 46 are COMPLETED, OUT_OF_MEMORY, FAILED, TIMEOUT, CANCELLED and REQUEUED.
  BOOST_TEST(query_history("SELECT id, outcome FROM jobs WHERE name = 'outcomes' ORDER BY id") ==
             "41|0\n42|1\n43|2\n44|3\n45|4\n46|5\n");
}

BOOST_FIXTURE_TEST_CASE(released_jobs_are_recognised_by_their_fingerprints, ReleasedSite) {
  const Json::Value result = run_json_command({"import", "trace.csv", "accounting.txt"});
  BOOST_TEST(result["known"].asInt() == 49);
  BOOST_TEST(result["added"].asInt() == 0);
}

BOOST_FIXTURE_TEST_CASE(the_report_reads_the_released_rows, ReleasedSite) {
  const Json::Value report = run_json_command({"report"});
  BOOST_TEST(report["jobs"].asInt() == 49);
  BOOST_TEST(report["lowered_jobs"].asInt() == 2);
  BOOST_TEST(report["killed_by_lowering"].asInt() == 1);
  BOOST_TEST(report["out_of_memory_as_asked"].asInt() == 1);
  BOOST_TEST(report["jobs_at_ceiling"].asInt() == 1);
  BOOST_TEST(report["groups"]["control"]["jobs"].asInt() == 1);
  const auto tolerance = boost::test_tools::tolerance(1e-6);
  BOOST_TEST(report["memory_gib_hours"]["asked"].asDouble() == 3.2622743, tolerance);
  BOOST_TEST(report["memory_gib_hours"]["reserved"].asDouble() == 2.9096267, tolerance);
  BOOST_TEST(report["memory_gib_hours"]["used"].asDouble() == 0.5552707, tolerance);
  BOOST_TEST(report["core_hours"]["asked"].asDouble() == 4.12875, tolerance);
  BOOST_TEST(report["core_hours"]["reserved"].asDouble() == 3.7954167, tolerance);
  BOOST_TEST(report["core_hours"]["used"].asDouble() == 1.1660069, tolerance);
}

BOOST_FIXTURE_TEST_CASE(a_released_copy_of_a_stamp_restores_the_original_request, ReleasedSite) {
  run_json_command({"import", "later-accounting.txt"});
  BOOST_TEST(query_history("SELECT row, asked_mib, given_mib, input_bytes, reason FROM jobs WHERE id = '201_2'") ==
             "50|2000|300|4096|lowered\n");
}

BOOST_AUTO_TEST_SUITE_END()
