// The decision log: spool files, each user's log, and UID.setbacks.
#include <unistd.h>

#include <format>

#include "compat_site.hpp"
#include "decision_log/entry.hpp"
#include "os/user.hpp"
#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

void check_log_entries(const std::string& released_text, const std::string& current_text,
                       const EntrySet& type_only_paths) {
  const std::vector<std::string> released = split_into_lines(released_text);
  const std::vector<std::string> current = split_into_lines(current_text);
  BOOST_TEST_REQUIRE(current.size() == released.size());
  for (std::size_t index = 0; index < released.size(); ++index) {
    BOOST_TEST(format_missing_entries(list_json_values(parse_json_text(released[index]), type_only_paths),
                                      list_json_values(parse_json_text(current[index]))) == "");
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(decision_log_files)

BOOST_AUTO_TEST_CASE(an_entry_of_the_hook_is_written_as_released) {
  DecisionEvent event{.time = Seconds{1'799'509'050},
                      .uid = 0,
                      .name = "align",
                      .account = "lab",
                      .partitions = "main",
                      .memory = MemoryRequest{MiB{128}, Per::node},
                      .model_created = Seconds{1'799'509'046},
                      .config_version = 0xd0388fbe05018de4};
  event.decision.fit = Fit::fits;
  event.decision.job_class.name = "align";
  event.decision.prediction = Prediction{.run_count = 30};
  event.decision.memory = {Reason::lowered, MiB{2000}, MiB{128}};
  event.decision.cpus = {Reason::observed, Cpus{4}, Cpus{3}};
  event.decision.stamp = find_stamp(read_fixture("stamps.txt"));
  const std::string line = format_log_entry(event);
  check_log_entries(split_into_lines(read_fixture("spool/controller/inbox.jsonl")).at(0), line, {".history"});
  BOOST_TEST(line.ends_with("}\n"));
}

BOOST_FIXTURE_TEST_CASE(the_esub_writes_its_entries_and_environment_as_released, CompatSite) {
  write_file("trace.csv",
             replace_matches(read_site_file("trace.csv"), ",root,", std::format(",{},", get_current_user_name())));
  run_json_command({"import", "trace.csv", "accounting.txt"});
  const std::string spool_path = write_file(std::format("state/record/esub/{}.jsonl", ::getuid()), "");
  BOOST_TEST(run_esub("esub-rejected.txt") == 97);
  BOOST_TEST(run_esub("esub-lowered.txt") == 0);

  check_log_entries(read_fixture("spool/esub/0.jsonl"), read_whole_file(spool_path),
                    {".time", ".uid", ".model_made",                                                    // of this run
                     ".memory_mib.advised", ".memory_mib.given", ".memory_setting_mib", ".stamp",       // predictions
                     ".history", ".rejection.asked", ".rejection.obstacles", ".unprotected_because"});  // messages
  BOOST_TEST(contains_text(read_site_file("environment"), read_fixture("esub-environment.txt")));
}

BOOST_FIXTURE_TEST_CASE(sync_merges_the_released_spool_files_as_released, RebuiltSite) {
  const std::string user_log = read_site_file("state/record/users/0.jsonl");
  check_log_entries(read_fixture("state/record/users/0.jsonl"), user_log, {});
  // Release 0.1.0 finds an entry by searching for this text.
  BOOST_TEST(contains_text(user_log, R"("job":"1")"));
  BOOST_TEST(read_site_file("state/record/users/0.setbacks") == read_fixture("state/record/users/0.setbacks"));
}

BOOST_FIXTURE_TEST_CASE(explain_reads_the_released_log_and_its_rotated_file, ReleasedSite) {
  write_file("queue.txt", "");
  const Json::Value expected = parse_json_text(R"({
      "id": "1", "name": "align", "class": "align", "source": "record", "limit": "lend",
      "memory_mib": {"asked": 2000, "advised": 128, "given": 128, "reason": "lowered"},
      "cpus": {"asked": 4, "advised": 3, "given": 4, "reason": "observed"}})");
  const auto check_explanation = [&] {
    const Json::Value result = run_json_command({"explain", "1", "--user", "root"});
    BOOST_TEST(format_missing_entries(list_json_values(expected), list_json_values(result)) == "");
    BOOST_TEST(result["history"].size() == 4U);
  };
  check_explanation();
  std::filesystem::rename(get_path("state/record/users/0.jsonl"), get_path("state/record/users/0.jsonl.old"));
  check_explanation();
}

BOOST_FIXTURE_TEST_CASE(explain_reads_a_released_lending_failure, ReleasedSite) {
  write_file("queue.txt",
             format_queue_row({{"JobArrayId", "1"}, {"JobId", "1"}, {"State", "RUNNING"}, {"UserName", "root"}}));
  const std::string message = run_json_command({"explain", "1"})["setback"].asString();
  for (const char* stored_value : {"node2", "128", "900"}) BOOST_TEST(contains_text(message, stored_value));
}

BOOST_AUTO_TEST_SUITE_END()
