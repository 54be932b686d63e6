#include "state/counters.hpp"

#include "os/file.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_FIXTURE_TEST_SUITE(sync_counters, TestDirectory)

// A double cannot distinguish this from its neighbours.
constexpr std::int64_t large_store_id = 2'081'495'342'011'376'131;

BOOST_AUTO_TEST_CASE(counters_and_cursors_round_trip_with_exact_store_id) {
  create_directory(get_path("state/record"), 0755);
  for (const std::int64_t store_id : {large_store_id, -large_store_id}) {
    Counters counters(get_path("state"));
    counters.increment({HoursCounter::cpu, HoursMeasure::used}, 0.25);
    counters.set_last_counted_row(store_id, 49);
    counters.set_esub_log_offset(25);
    counters.set_last_matched_job(1000, {1'799'509'050, 2});
    counters.save();

    const Counters loaded(get_path("state"));
    BOOST_TEST(loaded.get_last_counted_row(store_id) == 49);
    BOOST_TEST(loaded.get_last_counted_row(store_id + 1) == 0);
    BOOST_TEST(loaded.get_esub_log_offset() == 25);
    BOOST_TEST(loaded.get_last_matched_job(1000).submit_time == 1'799'509'050);
    BOOST_TEST(loaded.get_last_matched_job(1000).job_number == 2);
    BOOST_TEST(loaded.get_last_matched_job(1001).submit_time == 0);
  }
  BOOST_TEST(Counters(get_path("state")).get_value(CounterKey(HoursCounter::cpu, HoursMeasure::used)) == 0.5);
}

BOOST_AUTO_TEST_CASE(store_id_that_was_rounded_to_double_still_matches) {
  write_file("state/record/tallies.json",
             R"({"totals":{"history/identity":2.0814953420113761e+18,"history/row":49.0},"version":1})");
  const Counters counters(get_path("state"));
  BOOST_TEST(counters.get_last_counted_row(large_store_id) == 49);
  BOOST_TEST(counters.get_last_counted_row(7) == 0);
}

BOOST_AUTO_TEST_CASE(cursor_out_of_range_is_reported_as_corrupt) {
  write_file("state/record/tallies.json", R"({"totals":{"esub/offset":1e300},"version":1})");
  BOOST_CHECK_THROW(Counters(get_path("state")).save(), InputError);
}

BOOST_AUTO_TEST_SUITE_END()
