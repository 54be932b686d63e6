// The decision log, from a spool file through `sync` to the per-user log.
#include <filesystem>
#include <format>

#include "support/decision_log_fixture.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_FIXTURE_TEST_SUITE(spool_merge, DecisionLogFixture)

BOOST_AUTO_TEST_CASE(entry_is_one_bounded_line_without_script_or_comment) {
  const std::string name = "a\n\"job\":\"7\" " + std::string(100'000, 'x');
  const std::string line = make_log_line(name, MiB{900});
  BOOST_TEST(line.find('\n') == line.size() - 1);
  BOOST_TEST(line.size() < 1000U);
  BOOST_TEST(!line.contains("secret"));
  append_to_spool(line);
  enqueue_job("8", name, MiB{900});
  BOOST_TEST(merge_and_write_metrics() == "");
  BOOST_TEST(find_logged_reason("8") == Reason::observed);
  BOOST_TEST(!find_logged_reason("7"));
}

BOOST_AUTO_TEST_CASE(jobs_with_same_name_and_submit_time_are_matched_by_request_and_order) {
  for (const char* id : {"9", "10", "11_[1-4]"}) enqueue_job(id, "same_name", MiB{900});
  enqueue_job("12", "same_name", MiB{500});
  enqueue_job("3", "same_name", MiB{900}, Seconds{-60});
  append_to_spool(make_log_line("same_name", MiB{777}, Reason::pilot) +
                  make_log_line("same_name", MiB{900}, Reason::no_gain));
  queue.erase(queue.begin() + 3);  // job 12 is submitted later
  std::swap(queue[0], queue[1]);
  merge_and_write_metrics();
  BOOST_TEST(find_logged_reason("9") == Reason::no_gain);
  BOOST_TEST(find_logged_reason("10") == Reason::pilot);  // its request changed after the decision

  enqueue_job("12", "same_name", MiB{500});
  append_to_spool(make_log_line("same_name", MiB{500}, Reason::opted_out) +
                  make_log_line("same_name", MiB{900}, Reason::retry));
  merge_and_write_metrics();
  BOOST_TEST(find_logged_reason("9") == Reason::no_gain);
  BOOST_TEST(find_logged_reason("11_3") == Reason::retry);
  BOOST_TEST(find_logged_reason("12") == Reason::opted_out);
  BOOST_TEST(!find_logged_reason("3"));
}

BOOST_AUTO_TEST_CASE(corrupt_newer_version_and_wrong_uid_lines_are_reported_and_skipped) {
  const auto make_altered_line = [&](const std::string& from, const std::string& to) {
    std::string line = make_log_line("a", MiB{900});
    return line.replace(line.find(from), from.size(), to);
  };
  enqueue_job("1", "a", MiB{900});
  append_to_spool("{\"version\":\n\n" + make_altered_line("\"version\":1", "\"version\":2"));
  BOOST_TEST(contains_text(merge_and_write_metrics(), "newer than this release"));
  append_to_spool(make_altered_line("\"uid\":" + std::to_string(::getuid()), "\"uid\":4242") +
                  make_log_line("a", MiB{900}, Reason::no_gain));
  BOOST_TEST(contains_text(merge_and_write_metrics(), "entry has uid 4242, but the spool file belongs to uid"));
  BOOST_TEST(!file_exists(StateDirectory(config.state_dir).get_user_log_path(4242)));
  BOOST_TEST(find_logged_reason("1") == Reason::no_gain);
}

BOOST_AUTO_TEST_CASE(huge_esub_log_or_invalid_spool_file_does_not_stall_cycle) {
  std::filesystem::resize_file(StateDirectory(config.state_dir).get_esub_log_path(), std::uintmax_t{1} << 40);
  enqueue_job("1", "a", MiB{900});
  append_to_spool(join(std::vector<std::string>(5000, "{"), "\n") + "\n" + make_log_line("a", MiB{900}));
  BOOST_TEST(contains_text(merge_and_write_metrics(), "not valid JSON"));
  BOOST_TEST(!find_logged_reason("1"));
  BOOST_TEST(contains_text(read_metrics(), "snugjob_esub_faults_total 0\n"));
}

BOOST_AUTO_TEST_CASE(entries_read_by_failed_cycle_are_merged_by_next_cycle) {
  enqueue_job("1", "a", MiB{900});
  append_to_spool(make_log_line("a", MiB{900}));
  rotate_spool_files(config);
  {
    History history(config.state_dir);
    const HistoryUpdate blocking_update(history, days(1), now);
    BOOST_CHECK_THROW(merge_spool_files(config, queue, history, now), Error);
  }
  merge_and_write_metrics();
  BOOST_TEST(find_logged_reason("1") == Reason::observed);
}

BOOST_AUTO_TEST_CASE(spool_file_is_kept_after_read_error) {
  enqueue_job("1", "a", MiB{900});
  const std::string rotated_path = get_spool_path() + ".old";
  // read() fails with EISDIR even for root, while unlink() would succeed.
  std::filesystem::create_directory_symlink(get_path("state"), rotated_path);
  BOOST_TEST(contains_text(merge_and_write_metrics(), "cannot merge a spool file"));
  BOOST_TEST(std::filesystem::is_symlink(rotated_path));
}

BOOST_AUTO_TEST_CASE(lsf_user_in_queue_gets_spool_file_and_esub_errors_are_counted_once) {
  enqueue_job("1", "a", MiB{900});
  write_file("state/esub.log", "one\ntwo\n");
  merge_and_write_metrics();
  BOOST_TEST(file_exists(get_spool_path()));
  append_to_spool(make_log_line("a", MiB{900}));
  merge_and_write_metrics();
  BOOST_TEST(read_file(get_spool_path()) == "");
  BOOST_TEST(contains_text(read_metrics(), "snugjob_esub_faults_total 2\n"));
  BOOST_TEST(contains_text(read_metrics(), "snugjob_recorded_decisions_total{reason=\"observed\"} 1\n"));
  BOOST_TEST(contains_text(read_metrics(), "snugjob_model_usable 0\n"));
  write_file("state/esub.log", "new\n");
  merge_and_write_metrics();
  BOOST_TEST(contains_text(read_metrics(), "snugjob_esub_faults_total 3\n"));
}

BOOST_AUTO_TEST_CASE(entries_are_kept_until_user_log_is_writable_and_do_not_block_other_users) {
  const StateDirectory paths(config.state_dir);
  std::string other_line = make_log_line("b", MiB{900}, Reason::no_gain);
  const std::string uid_member = std::format("\"uid\":{}", ::getuid());
  other_line.replace(other_line.find(uid_member), uid_member.size(), "\"uid\":4242");
  create_directory(paths.get_user_log_path(::getuid()) + "/blocker", 0755);  // open() fails even for root

  for (const char* id : {"1", "2"}) {
    enqueue_job(id, "a", MiB{900});
    write_file("state/record/controller/inbox.jsonl", make_log_line("a", MiB{900}) + other_line);
    BOOST_TEST(contains_text(merge_and_write_metrics(), "cannot write a decision log, retrying in the next cycle"));
  }
  BOOST_TEST(read_file(paths.get_user_log_path(4242)) == repeat_text(other_line, 2));

  queue.clear();
  std::filesystem::remove_all(paths.get_user_log_path(::getuid()));
  BOOST_TEST(merge_and_write_metrics() == "");
  BOOST_TEST(find_logged_reason("1") == Reason::observed);
  BOOST_TEST(find_logged_reason("2") == Reason::observed);
  BOOST_TEST(!file_exists(get_spool_path() + ".old"));
  BOOST_TEST(contains_text(read_metrics(), "snugjob_recorded_decisions_total{reason=\"observed\"} 2\n"));
  BOOST_TEST(contains_text(read_metrics(), "snugjob_recorded_decisions_total{reason=\"no_gain\"} 2\n"));
}

BOOST_AUTO_TEST_CASE(rotated_spool_file_is_merged_even_if_current_file_is_missing) {
  append_to_spool(make_log_line("a", MiB{900}));
  std::filesystem::rename(get_spool_path(), get_spool_path() + ".old");
  BOOST_TEST(merge_and_write_metrics() == "");
  BOOST_TEST(contains_text(read_metrics(), "snugjob_recorded_decisions_total{reason=\"observed\"} 1\n"));
}

BOOST_AUTO_TEST_CASE(non_root_sync_does_not_rotate_spool_file_of_another_user) {
  const std::string spool_path = write_file("state/record/esub/4242.jsonl", "{}\n");
  for (const char* directory : {"", "state/record/esub"})
    std::filesystem::permissions(get_path(directory), std::filesystem::perms::all);
  const uid_t original_uid = ::geteuid();
  BOOST_TEST_REQUIRE(::seteuid(original_uid == 0 ? 65534 : original_uid) == 0);
  const std::string message = capture_error_message([&] { rotate_spool_files(config); });
  BOOST_TEST_REQUIRE(::seteuid(original_uid) == 0);
  BOOST_TEST(contains_text(message, "cannot merge 1 spool file of other users"));
  BOOST_TEST(read_file(spool_path) == "{}\n");
}

BOOST_AUTO_TEST_SUITE_END()
