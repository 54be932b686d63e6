// The queue of log lines, and the hook's exception wrappers.
#include "job_submit/log_queue.hpp"

#include "slurm_stubs.hpp"
#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::plugin;
using namespace snugjob::testing;

struct LogQueueFixture {
  LogQueueFixture() { take_slurm_log(); }

  std::string flush_log() {
    queue.flush();
    return take_slurm_log();
  }

  LogQueue queue;
};

BOOST_FIXTURE_TEST_SUITE(log_queue, LogQueueFixture)

BOOST_AUTO_TEST_CASE(lines_are_logged_once_and_only_by_flush) {
  queue.enqueue_info("100%s");
  BOOST_TEST(take_slurm_log() == "");
  BOOST_TEST(flush_log() == "info: snugjob: 100%s\n");
  BOOST_TEST(flush_log() == "");
}

BOOST_AUTO_TEST_CASE(long_text_with_a_newline_is_logged_as_one_truncated_line) {
  queue.enqueue_info("a\n" + std::string(3000, 'b'));
  const std::string text = flush_log();
  BOOST_TEST(std::ranges::count(text, '\n') == 1);
  BOOST_TEST(text.size() < 1100U);
}

BOOST_AUTO_TEST_CASE(full_queue_reports_the_dropped_line_count) {
  for (int index = 0; index < 1002; ++index) queue.enqueue_info("x");
  BOOST_TEST(flush_log() ==
             repeat_text("info: snugjob: x\n", 1000) + "info: snugjob: log queue is full: dropped 2 lines\n");
  BOOST_TEST(flush_log() == "");
}

BOOST_AUTO_TEST_CASE(exceptions_of_any_type_are_counted_and_the_last_is_logged) {
  queue.run_or_record_error([] {});
  queue.run_or_record_error([] { throw 1; });
  queue.run_or_record_error([] { throw std::logic_error("bad index"); });
  BOOST_TEST(queue.error_count() == 2);
  BOOST_TEST(flush_log() == "error: snugjob: a job passed unchanged after an error (2 so far): bad index\n");
  BOOST_TEST(flush_log() == "");
}

BOOST_AUTO_TEST_CASE(component_status_is_logged_only_when_it_changes) {
  const auto run_write = [&](bool is_disk_full) {
    return queue.run_component(Component::decision_log, "entries are lost", [&] {
      if (is_disk_full) throw SystemError("disk full");
    });
  };
  for (const bool is_disk_full : {false, true, true, false, false})
    BOOST_TEST(run_write(is_disk_full) == !is_disk_full);
  BOOST_TEST(take_slurm_log() ==
             "error: snugjob: disk full; entries are lost\ninfo: snugjob: the decision log is OK again\n");
}

BOOST_AUTO_TEST_CASE(text_returned_by_an_action_is_the_component_status) {
  BOOST_TEST(queue.run_component(Component::slurm_conf, "unused", [] { return "not last"; }));
  BOOST_TEST(queue.component_errors().at(Component::slurm_conf) == "not last");
  BOOST_TEST(take_slurm_log() == "error: snugjob: not last\n");
}

BOOST_AUTO_TEST_SUITE_END()
