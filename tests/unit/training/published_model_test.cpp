// Tests training, publishing and both readers of the published model.
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <thread>

#include "model/file_reader.hpp"
#include "model/memory_reader.hpp"
#include "state/state_directory.hpp"
#include "support/random_source.hpp"
#include "support/single_user_history.hpp"
#include "support/test_directory.hpp"
#include "training/train.hpp"

using namespace snugjob;
using namespace snugjob::testing;

// The jobs belong to "root", because that account exists on every host.
struct PublishedModelFixture : SingleUserHistory {
  PublishedModelFixture() {
    add_history_runs(20, steady_spec);
    run_training();
  }

  void add_history_runs(int run_count, const RunSpec& spec) {
    HistoryUpdate update(history, days(365), now);
    for (; run_count > 0; --run_count) {
      update.add(make_finished_job(simulated_time, spec));
      add_runs(1, spec);
    }
    update.commit();
  }

  TrainingResult run_training(const std::optional<std::vector<UnfinishedJob>>& queue = {}) {
    return train_model(config, history, queue, now);
  }

  [[nodiscard]] static std::optional<MiB> recommend_memory(const Model& model, const RunSpec& spec) {
    return decide_job(make_submitted_job(spec), make_replay_policy({}, LimitMode::hard), {}, &model).memory.recommended;
  }

  // Both readers must report expected_text, and memory_reader must have discarded its model.
  void expect_error(std::string_view expected_text) {
    BOOST_TEST(contains_text(capture_error_message([&] { FileModelReader{config}; }), expected_text));
    for (int call = 0; call < 2; ++call)
      BOOST_TEST(contains_text(capture_error_message([&] { memory_reader.refresh(config); }), expected_text));
    BOOST_TEST(!recommend_memory(memory_reader, steady_spec));
  }

  TestDirectory test_directory;
  Config config{.state_dir = test_directory.get_path("state")};
  std::string path = StateDirectory(config.state_dir).get_model_path();
  History history{config.state_dir};
  Seconds now{std::time(nullptr)};
  const RunSpec steady_spec{.peak = MiB{1000}, .user = "root"};
  MemoryModelReader memory_reader;
};

BOOST_FIXTURE_TEST_SUITE(published_model, PublishedModelFixture)

BOOST_AUTO_TEST_CASE(both_readers_predict_same_as_stats_updater) {
  BOOST_TEST(memory_reader.refresh(config));
  BOOST_TEST(!memory_reader.refresh(config));
  BOOST_TEST(recommend_memory(memory_reader, steady_spec) == get_recommended_memory(steady_spec));
  BOOST_TEST(recommend_memory(FileModelReader(config), steady_spec) == get_recommended_memory(steady_spec));
  BOOST_TEST(!recommend_memory(memory_reader, {.name = "other", .user = "root"}));
  BOOST_TEST(memory_reader.find_user_name(0) == "root");
  BOOST_TEST(!memory_reader.find_user_name(12345));
}

BOOST_AUTO_TEST_CASE(incremental_training_reads_only_new_jobs_and_matches_full_training) {
  const RunSpec other{.name = "sort", .peak = MiB{3000}, .user = "u1"};
  add_history_runs(7, other);
  add_history_runs(1, {.peak = MiB{2000}, .user = "root"});
  const TrainingResult result = run_training();
  BOOST_TEST(result.job_count == 8);
  BOOST_TEST(result.retrain_reason.empty());
  for (const RunSpec& spec : {steady_spec, other})
    BOOST_TEST(recommend_memory(FileModelReader(config), spec) == get_recommended_memory(spec));
}

BOOST_AUTO_TEST_CASE(repeated_incremental_updates_preserve_all_rows) {
  RandomSource random_source(1);
  std::vector<RunSpec> specs;
  for (int cycle = 0; cycle < 30; ++cycle) {
    for (std::int64_t remaining = random_source.pick_integer(0, 6); remaining > 0; --remaining) {
      specs.push_back(
          {.name = "step_" + std::string(specs.size() + 1, 'x'), .peak = MiB{random_source.pick_integer(500, 5000)}});
      add_history_runs(5, specs.back());
    }
    if (!specs.empty()) add_history_runs(20, random_source.pick(specs));
    BOOST_TEST(run_training().retrain_reason == "");
  }
  BOOST_TEST(memory_reader.refresh(config));
  for (const RunSpec& spec : specs)
    BOOST_TEST(recommend_memory(FileModelReader(config), spec) == get_recommended_memory(spec));
}

BOOST_AUTO_TEST_CASE(queue_counts_are_published_only_when_changed) {
  const std::vector<UnfinishedJob> busy_queue{{make_submitted_job(steady_spec).identity, now.to_double() - 600, 170}};
  BOOST_TEST(run_training(busy_queue).published);
  BOOST_TEST(!recommend_memory(FileModelReader(config), steady_spec));
  BOOST_TEST(!run_training(busy_queue).published);
  BOOST_TEST(run_training(std::vector<UnfinishedJob>{}).published);
  BOOST_TEST(recommend_memory(FileModelReader(config), steady_spec) == get_recommended_memory(steady_spec));
}

BOOST_AUTO_TEST_CASE(invalid_or_outdated_model_triggers_full_training) {
  const auto expect_retraining = [&](std::string_view expected_text) {
    const TrainingResult result = run_training();
    BOOST_TEST(contains_text(result.retrain_reason, expected_text));
    BOOST_TEST(result.job_count == 20);
    BOOST_TEST(recommend_memory(FileModelReader(config), steady_spec) == get_recommended_memory(steady_spec));
  };
  std::filesystem::resize_file(path, 100);
  expect_retraining("corrupt");
  std::filesystem::remove(StateDirectory(config.state_dir).get_secret_path());
  expect_retraining("another secret");
  config.policy.classes.emplace_back(ClassRule::Field::name, "^x", "y");
  expect_retraining("class rules");
  now += days(8);
  expect_retraining("a week");
}

BOOST_AUTO_TEST_CASE(missing_truncated_newer_or_expired_model_is_reported) {
  const std::string valid_model = read_file(path);
  const auto replace_valid_model = [&](const std::string& content) {
    write_file_atomically(path, valid_model);
    memory_reader.refresh(config);
    write_file_atomically(path, content);
  };
  for (const std::size_t size : {std::size_t{0}, std::size_t{50}, valid_model.size() / 2, valid_model.size() - 1}) {
    replace_valid_model(valid_model.substr(0, size));
    expect_error("corrupt");
  }
  replace_valid_model(valid_model);
  Database(path, Database::Access::write).execute("PRAGMA user_version = 2");
  expect_error("newer format");
  replace_valid_model(valid_model);
  std::filesystem::remove(path);
  expect_error("missing");
  now -= days(8);
  run_training();
  expect_error("too old");
}

BOOST_AUTO_TEST_CASE(flipped_bit_never_changes_prediction) {
  // If the row of "nf-A" were lost undetected, its size would be predicted from these small steps.
  for (char step = 'A'; step <= 'M'; ++step)
    add_history_runs(1, {.name = std::string("nf-") + step, .peak = MiB{200}, .user = "root"});
  const RunSpec large{.name = "nf-A", .peak = gibibytes(6), .user = "root"};
  add_history_runs(20, large);
  run_training();
  const std::string valid_model = read_file(path);
  int error_count = 0;
  for (std::size_t offset = 0; offset < valid_model.size(); offset += 3) {
    if (valid_model.compare(offset, 16, std::string(16, '\0')) == 0) continue;
    std::string flipped = valid_model;
    flipped[offset] = static_cast<char>(flipped[offset] ^ (1 << (offset % 8)));
    std::fstream(path, std::ios::in | std::ios::out) << flipped;
    try {
      BOOST_TEST_REQUIRE(recommend_memory(FileModelReader(config), large) == get_recommended_memory(large));
      MemoryModelReader loaded;
      loaded.refresh(config);
      BOOST_TEST_REQUIRE(recommend_memory(loaded, large) == get_recommended_memory(large));
    } catch (const Error& error) {
      BOOST_TEST_REQUIRE(contains_text(error.what(), "the model"));
      ++error_count;
    }
  }
  BOOST_TEST(error_count > 300);
}

BOOST_AUTO_TEST_CASE(user_key_decrypts_only_own_rows) {
  const RunSpec other{.name = "secret_project", .peak = MiB{3000}, .user = "nobody"};
  add_history_runs(20, other);
  run_training();
  for (const std::string& file :
       {StateDirectory(config.state_dir).get_secret_path(), config.state_dir + "/keys/nobody.key"}) {
    BOOST_TEST((std::filesystem::status(file).permissions() == std::filesystem::perms::owner_read), file);
  }
  const std::string model = read_file(path);
  std::string stats_bytes =
      updater.changed_stats()["nobody"][make_class_keys(classify_job(make_submitted_job(other).identity, {})).front()];
  for (const std::string& plaintext : {other.user, other.name, stats_bytes.substr(24, 12)})
    BOOST_TEST(!model.contains(plaintext));

  // Leaves only the files that an unprivileged user's esub can read: the model and that user's own key.
  std::filesystem::remove(StateDirectory(config.state_dir).get_secret_path());
  std::filesystem::remove(config.state_dir + "/keys/nobody.key");
  BOOST_TEST(recommend_memory(FileModelReader(config), steady_spec) == get_recommended_memory(steady_spec));
  BOOST_TEST(!recommend_memory(FileModelReader(config), other));
  std::filesystem::copy(config.state_dir + "/keys/root.key", config.state_dir + "/keys/nobody.key");
  BOOST_TEST(!recommend_memory(FileModelReader(config), other));
}

BOOST_AUTO_TEST_CASE(root_sets_owner_of_each_key_file, *boost::unit_test::precondition([](auto) {
                       boost::test_tools::assertion_result is_root(::geteuid() == 0);
                       is_root.message() << "changing a file's owner requires root";
                       return is_root;
                     })) {
  config.slurm_user = "nobody";
  add_history_runs(1, {.peak = MiB{3000}, .user = "nobody"});
  add_history_runs(1, {.peak = MiB{3000}, .user = "../outside"});
  run_training();
  for (const std::string& file :
       {StateDirectory(config.state_dir).get_secret_path(), config.state_dir + "/keys/nobody.key"}) {
    struct stat status{};
    BOOST_TEST_REQUIRE(::stat(file.c_str(), &status) == 0);
    memory_reader.refresh(config);
    BOOST_TEST(memory_reader.find_user_name(status.st_uid) == "nobody");
  }
  BOOST_TEST(!file_exists(config.state_dir + "/outside.key"));
}

BOOST_AUTO_TEST_CASE(predictions_stay_correct_during_reload) {
  memory_reader.refresh(config);
  const MiB expected = get_recommended_memory(steady_spec);
  std::atomic<int> mismatch_count = 0;
  std::jthread reader_thread([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) mismatch_count += recommend_memory(memory_reader, steady_spec) == expected ? 0 : 1;
  });
  for (int iteration = 0; iteration < 5; ++iteration) {
    run_training();
    BOOST_TEST(memory_reader.refresh(config));
  }
  BOOST_TEST(mismatch_count == 0);
}

BOOST_AUTO_TEST_SUITE_END()
