#include <filesystem>

#include "history/store.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

struct StoreFixture : TestDirectory {
  static constexpr Seconds now = days(20000);

  HistoryUpdate::Counts add_jobs(const std::vector<FinishedJob>& read_jobs) const {
    History history(get_path("state"));
    HistoryUpdate update(history, days(30), now);
    for (const FinishedJob& job : read_jobs) update.add(job);
    return update.commit();
  }

  [[nodiscard]] std::vector<FinishedJob> read_jobs(std::int64_t after_row = 0) const {
    std::vector<FinishedJob> found;
    History(get_path("state"), Database::Access::read).for_each_job(after_row, [&](const FinishedJob& job) {
      found.push_back(job);
    });
    return found;
  }
};

namespace {

FinishedJob make_job_on_day(std::int64_t day) {
  return {.id = "77", .start_time = days(day).to_double(), .end_time = days(day).to_double()};
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(store, StoreFixture)

BOOST_AUTO_TEST_CASE(job_round_trips_through_store) {
  const std::vector<FinishedJob> expected{
      {.id = "1_2",
       .identity = {"alice", "'); DROP TABLE jobs;\n", "rule_a", {"sort", 12, "gcc,12"}},
       .account = "lab",
       .partition = "main",
       .submit_time = 1.5,
       .start_time = 2,
       .end_time = 3,
       .outcome = Outcome::timed_out,
       .node_count = 4,
       .task_count = 8,
       .gpu_count = 2,
       .requested_cpus = Cpus{5},
       .requested_memory = MiB{6},
       .requested_time = Seconds{7},
       .granted_cpus = Cpus{8},
       .granted_memory = MiB{9},
       .reason = Reason::lowered,
       .killed_by_lowering = true,
       .mean_cpus = 0.25,
       .cpu_profile = {0.125, 2},
       .peak_memory = MiB{10},
       .peak_at_limit = true,
       .mean_memory = MiB{11}},
      {.id = "2"}};
  add_jobs(expected);
  BOOST_TEST((read_jobs() == expected));
}

BOOST_AUTO_TEST_CASE(each_attempt_is_stored_once) {
  BOOST_TEST(add_jobs({make_job_on_day(1), make_job_on_day(2)}).added == 2);
  BOOST_TEST(add_jobs({make_job_on_day(1), make_job_on_day(2)}).duplicates == 2);
  BOOST_TEST(read_jobs().size() == 2U);
}

BOOST_AUTO_TEST_CASE(retention_is_relative_to_newest_job_and_expired_jobs_are_rejected) {
  add_jobs({make_job_on_day(80), make_job_on_day(100), make_job_on_day(60)});
  BOOST_TEST(read_jobs().size() == 2U);
  BOOST_TEST(add_jobs({make_job_on_day(60)}).added == 0);
}

BOOST_AUTO_TEST_CASE(epoch_and_trace_timestamps_expire_independently) {
  add_jobs({make_job_on_day(19000), make_job_on_day(19999)});
  add_jobs({make_job_on_day(3)});
  BOOST_TEST_REQUIRE(read_jobs().size() == 2U);
  BOOST_TEST(read_jobs().back().start_time == days(3).to_double());
}

BOOST_AUTO_TEST_CASE(future_start_time_expires_no_jobs) {
  add_jobs({make_job_on_day(19999), make_job_on_day(25000)});
  BOOST_TEST(read_jobs().size() == 2U);
}

BOOST_AUTO_TEST_CASE(row_id_of_expired_job_is_not_reused) {
  add_jobs({make_job_on_day(100), make_job_on_day(1)});
  add_jobs({make_job_on_day(101)});
  BOOST_TEST(read_jobs(2).size() == 1U);
}

BOOST_AUTO_TEST_CASE(uncommitted_update_is_rolled_back) {
  {
    History history(get_path("state"));
    HistoryUpdate(history, days(30), now).add(make_job_on_day(1));
  }
  BOOST_TEST(read_jobs().empty());
}

BOOST_AUTO_TEST_CASE(task_annotations_fall_back_to_array_of_same_user) {
  History history(get_path("state"));
  HistoryUpdate update(history, days(30), now);
  update.save_annotations("8_[1-9]", {"alice"}, "array");
  update.save_annotations("8_2", {"alice"}, "task");
  BOOST_TEST(update.load_annotations("8_1", {"alice"}) == "array");
  BOOST_TEST(update.load_annotations("8_2", {"alice"}) == "task");
  BOOST_TEST(update.load_annotations("8_2", {"bob"}) == "");
}

BOOST_AUTO_TEST_CASE(store_has_mode_0600) {
  add_jobs({});
  using std::filesystem::perms;
  BOOST_CHECK(std::filesystem::status(get_path("state/history.db")).permissions() == perms{0600});
}

BOOST_AUTO_TEST_CASE(newer_format_version_is_rejected) {
  add_jobs({});
  Database(get_path("state/history.db"), Database::Access::write).execute("PRAGMA user_version = 2");
  BOOST_TEST(
      contains_text(capture_error_message([&] { add_jobs({}); }), "history.db: the history has format version 2"));
}

BOOST_AUTO_TEST_SUITE_END()
