// model.sqlite, its keys, and the file that `export` writes and `pull` reads.
#include <cmath>
#include <ctime>
#include <format>

#include "compat_site.hpp"
#include "core/predict/run_stats.hpp"
#include "model/file_reader.hpp"
#include "model_codec.hpp"
#include "support/checks.hpp"
#include "support/fake_http_server.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

// Row 2 is the training checkpoint: four 64-bit integers, and then the classes that have queued jobs.
constexpr std::int64_t released_checkpoint_row_id = 2;
constexpr std::size_t full_training_time_offset = 24;

bool is_recent_timestamp(std::int64_t timestamp) { return std::abs(std::time(nullptr) - timestamp) < 3600; }

ClassStats read_class_stats(const CompatSite& site, const std::string& user, const JobClass& job_class) {
  ClassStats stats;
  const FileModelReader model(load_config(site.get_path("snugjob.json")));
  BOOST_TEST_REQUIRE(model.read_stats(user, make_class_keys(job_class).at(0), stats));
  return stats;
}

void check_model_equals_released(const CompatSite& site) {
  const ReleasedSite released_site;
  const std::string sql = "PRAGMA user_version; PRAGMA table_info(rows); SELECT id, next, length(body) FROM rows";
  BOOST_TEST_REQUIRE(run_sql(site.get_path("state/model.sqlite"), sql) ==
                     run_sql(released_site.get_path("state/model.sqlite"), sql));
  const ModelCodec released(released_site.get_path("state"));
  const ModelCodec current(site.get_path("state"));

  const std::string& header = current.rows().at(0);
  BOOST_TEST(is_recent_timestamp(decode_int64(header)));
  BOOST_TEST(decode_int64(header, 8) == decode_int64(released.rows().at(0), 8));
  BOOST_TEST(current.decrypt_row(1) == "0 root\n");

  const std::string checkpoint = current.decrypt_row(released_checkpoint_row_id);
  const std::string released_checkpoint = released.decrypt_row(released_checkpoint_row_id);
  BOOST_TEST(decode_int64(checkpoint) ==
             std::stoll(site.query_history("SELECT value FROM facts WHERE name = 'identity'")));
  BOOST_TEST(decode_int64(checkpoint, 8) == 49);                                      // the last row of the history
  BOOST_TEST(decode_int64(checkpoint, 16) == decode_int64(released_checkpoint, 16));  // the hash of the class rules
  BOOST_TEST(is_recent_timestamp(decode_int64(checkpoint, full_training_time_offset)));
  BOOST_TEST(encode_hex(checkpoint.substr(32)) == encode_hex(released_checkpoint.substr(32)));

  // The files have different nonces, so two plaintexts can be equal only under the key of the row's owner.
  for (const auto& [row_id, body] : released.rows()) {
    if (row_id <= released_checkpoint_row_id) continue;
    const auto is_equal_for = [&](const std::string& user) {
      return current.decrypt_row(row_id, user) == released.decrypt_row(row_id, user);
    };
    BOOST_TEST((is_equal_for("root") || is_equal_for("compat-user")), "plaintext of row " << row_id);
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(model_database)

BOOST_FIXTURE_TEST_CASE(the_rows_and_keys_are_written_as_released, RebuiltSite) {
  check_model_equals_released(*this);
  for (const char* name : {"state/model.secret", "state/keys/root.key"})
    BOOST_TEST(encode_hex(read_site_file(name)) == encode_hex(read_fixture(name)));
}

BOOST_FIXTURE_TEST_CASE(training_on_the_released_history_gives_the_released_rows, ReleasedSite) {
  std::filesystem::remove(get_path("state/model.sqlite"));
  run_json_command({"sync"});
  check_model_equals_released(*this);
}

BOOST_FIXTURE_TEST_CASE(released_class_statistics_are_read, ReleasedSite) {
  const ClassStats outcomes = read_class_stats(*this, "compat-user", {.name = "outcomes"});
  BOOST_TEST(outcomes.max_request_mib == 1024U);
  BOOST_TEST(outcomes.last_end_time == 1'700'003'500U);
  BOOST_TEST(outcomes.last_kill_time == 1'700'003'420U);
  BOOST_TEST(outcomes.successes_to_clear_kill == 10);
  const std::vector<std::pair<RunOutcome, double>> expected_runs{
      {RunOutcome::succeeded, 512}, {RunOutcome::killed, 1024}, {RunOutcome::failed, 256},
      {RunOutcome::timed_out, 128}, {RunOutcome::failed, 64},   {RunOutcome::failed, 32}};
  BOOST_TEST_REQUIRE(outcomes.run_count == expected_runs.size());
  for (std::size_t index = 0; index < expected_runs.size(); ++index) {
    const Run& stored_run = outcomes.get_runs()[index];
    BOOST_TEST((stored_run.outcome == expected_runs[index].first), "outcome of run " << index);
    BOOST_TEST(stored_run.peak_mib.to_amount() == expected_runs[index].second);
    BOOST_TEST(stored_run.traits.requested_mib.to_amount() == 1024);
    BOOST_TEST(stored_run.requested_cpus.to_amount() == 2);
    BOOST_TEST(std::lround(stored_run.seconds.to_amount()) == 203);  // 200, rounded up to a twelfth of a power of 2
    BOOST_TEST(stored_run.mean_cpu == 128);                          // 1 + 254 * 1 / 2
  }

  const ClassStats align = read_class_stats(*this, "root", {.name = "align"});
  BOOST_TEST(align.run_count == 30U);
  BOOST_TEST(align.queue_counts.pending == 4);
  BOOST_TEST(align.queue_counts.running == 2);
}

BOOST_FIXTURE_TEST_CASE(released_user_statistics_are_read_with_the_user_key_alone, ReleasedSite) {
  std::filesystem::remove(get_path("state/model.secret"));
  UserStats stats;
  BOOST_TEST_REQUIRE(FileModelReader(load_config(get_path("snugjob.json"))).read_stats("root", user_stats_key, stats));
  BOOST_TEST(stats.class_count == 1U);
  BOOST_TEST(stats.requested_mib.mean == 2000);
  BOOST_TEST(stats.requested_mib_seconds.mean == 2000 * 60);
  BOOST_TEST(stats.used_mib_seconds.mean == 128 * 60);
}

BOOST_FIXTURE_TEST_CASE(training_continues_from_the_released_model, ReleasedSite) {
  // Training starts again from the first job if the last full training is over 7 days old.
  ModelCodec codec(get_path("state"));
  codec.replace_row(released_checkpoint_row_id,
                    codec.decrypt_row(released_checkpoint_row_id)
                        .replace(full_training_time_offset, 8, encode_int64(std::time(nullptr))));
  // The 30 earlier runs can then come only from the model.
  run_sql(get_path("state/history.db"), "DELETE FROM jobs");

  run_json_command({"import", "later-accounting.txt"});
  const ClassStats align = read_class_stats(*this, "root", {.name = "align"});
  BOOST_TEST_REQUIRE(align.run_count == 31U);
  BOOST_TEST(std::lround(align.get_runs().front().peak_mib.to_amount()) == 100);
  BOOST_TEST(align.get_runs().back().peak_mib.to_amount() == 256);
  BOOST_TEST(read_class_stats(*this, "compat-user", {.name = "outcomes"}).run_count == 6U);
}

BOOST_FIXTURE_TEST_CASE(export_writes_the_released_bytes, ReleasedSite) {
  run_json_command({"export"});
  const std::string current = read_site_file("snugjob.model");
  const std::string released = read_fixture("snugjob.model");
  BOOST_TEST(split_into_lines(current).at(0) == split_into_lines(released).at(0));
  BOOST_TEST((current == released));
}

BOOST_FIXTURE_TEST_CASE(pull_installs_the_released_export, CompatSite) {
  copy_fixture("state/model.secret", "state/model.secret");
  const FakeHttpServer server({make_http_response("200 OK", read_fixture("snugjob.model"))});
  write_file("pull.json", std::format(R"({{"state_dir": "state", "distribution": {{"url": "{}"}}}})", server.url));
  const Json::Value result = run_json_command({"--config", "pull.json", "pull"});

  const Json::Value released = parse_json_text(read_fixture("json/pull.json"));
  BOOST_TEST(format_missing_entries(list_json_values(released, {".path"}), list_json_values(result)) == "");
  for (const char* name : {"state/model.sqlite", "state/suspensions.json", "state/keys/root.key"})
    BOOST_TEST((read_site_file(name) == read_fixture(name)), name);
}

BOOST_AUTO_TEST_SUITE_END()
