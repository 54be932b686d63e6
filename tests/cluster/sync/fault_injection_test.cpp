// `import` and `sync` under SIGKILL, concurrent runs and a full disk.
#include <format>
#include <future>

#include "history/store.hpp"
#include "model/file_reader.hpp"
#include "support/checks.hpp"
#include "support/fake_slurm.hpp"
#include "support/random_source.hpp"

using namespace snugjob;
using namespace snugjob::testing;

struct FaultInjectionFixture : FakeSlurm {
  static constexpr std::int64_t batch_size = 300;
  static constexpr std::int64_t class_count = 50;

  // Writes the next batch of jobs to sacct.txt, which both commands read.
  void write_next_batch() {
    write_file("sacct.txt", make_synthetic_sacct(written_count, batch_size, class_count));
    written_count += batch_size;
  }

  [[nodiscard]] ProcessResult run_collector(bool use_sync, const std::vector<std::string>& wrapper = {}) const {
    Process process = use_sync ? make_command({"sync"}) : make_command({"import", get_path("sacct.txt")});
    process.arguments.insert(process.arguments.begin(), wrapper.begin(), wrapper.end());
    return run_process(process);
  }

  // Opens the history read-only, like `report` and `check`, without a writer to recover it first.
  [[nodiscard]] std::int64_t count_stored_jobs() const {
    std::int64_t job_count = 0;
    History(get_path("state"), Database::Access::read).for_each_job(0, [&](const FinishedJob& /*job*/) {
      ++job_count;
    });
    return job_count;
  }

  // Returns the number of runs in the model, after verifying every row as the hook does.
  [[nodiscard]] std::int64_t count_model_runs() const {
    ModelTable(get_path("state")).for_each_row([](std::int64_t /*row*/, std::string_view /*body*/) {});
    const FileModelReader model(load_config(get_path("snugjob.json")));
    std::map<StatsKey, std::int64_t> runs;
    for (std::int64_t number = 0; std::ssize(runs) < class_count; ++number) {
      const JobIdentity identity = make_synthetic_job(number, class_count).identity;
      const StatsKey key = make_class_keys(classify_job(identity, {})).front();
      ClassStats stats;
      model.read_stats(identity.user, key, stats);
      runs[key] = stats.run_count;
    }
    std::int64_t sum = 0;
    for (const auto& [key, count] : runs) sum += count;
    return sum;
  }

  // The history and the model each contain all of the latest batch or none of it, and the model is never ahead of the
  // history.
  void expect_consistent_state() const {
    BOOST_TEST((count_stored_jobs() == written_count || count_stored_jobs() == written_count - batch_size));
    BOOST_TEST((count_model_runs() == count_stored_jobs() || count_model_runs() == written_count - batch_size));
  }

  void expect_all_jobs_imported() const {
    BOOST_TEST(count_stored_jobs() == written_count);
    BOOST_TEST(count_model_runs() == written_count);
  }

  std::int64_t written_count = 0;
};

BOOST_FIXTURE_TEST_SUITE(fault_injection, FaultInjectionFixture)

// Files change only in these system calls, so killing at each reaches the states that a kill at any time could leave.
BOOST_AUTO_TEST_CASE(sigkill_at_any_write_leaves_history_and_model_consistent) {
  write_next_batch();
  BOOST_TEST_REQUIRE(run_collector(true).status == 0);
  capture_output({{"cp", "-a", get_path("state"), get_path("before")}});
  write_next_batch();
  RandomSource random_source(1);
  for (const bool use_sync : {false, true}) {
    for (const char* system_call : {"pwrite64", "fdatasync", "unlink", "fsync", "rename"}) {
      std::int64_t call_number = 1;
      for (;; call_number += system_call == std::string("pwrite64") ? random_source.pick_integer(3, 9) : 1) {
        std::filesystem::remove_all(get_path("state"));
        capture_output({{"cp", "-a", get_path("before"), get_path("state")}});
        const std::string inject_option = std::format("--inject={}:signal=KILL:when={}", system_call, call_number);
        if (run_collector(use_sync, {"strace", "--output=/dev/null", inject_option}).status == 0) break;
        BOOST_TEST_REQUIRE(call_number < 200);
        BOOST_TEST_INFO_SCOPE(inject_option);
        expect_consistent_state();
        BOOST_TEST(run_collector(use_sync).status == 0);
        expect_all_jobs_imported();
      }
      BOOST_TEST(call_number > 1, system_call);
    }
  }
}

BOOST_AUTO_TEST_CASE(concurrent_runs_store_each_job_once) {
  write_next_batch();
  std::vector<std::future<ProcessResult>> runs;
  for (const bool use_sync : {false, true, false, true})
    runs.push_back(std::async([=, this] { return run_collector(use_sync); }));
  for (auto& finished : runs) BOOST_TEST(finished.get().status == 0);
  expect_all_jobs_imported();
}

BOOST_AUTO_TEST_CASE(full_disk_is_reported_and_loses_no_data) {
  const auto mount_tmpfs = [&](const std::string& options) {
    capture_output({{"mount", "-t", "tmpfs", "-o", options, "none", get_path("state")}});
  };
  std::filesystem::create_directory(get_path("state"));
  mount_tmpfs("size=8m");
  write_next_batch();
  BOOST_TEST_REQUIRE(run_collector(true).status == 0);
  for (const bool use_sync : {false, true}) {
    write_next_batch();
    const std::filesystem::space_info space = std::filesystem::space(get_path("state"));
    int failure_count = 0;
    // Grows the file system by 24 KiB per iteration, so that each write fails in some iteration.
    for (std::uintmax_t size = space.capacity - space.free;; size += 24 << 10, ++failure_count) {
      mount_tmpfs(std::format("remount,size={}", size));
      const ProcessResult result = run_collector(use_sync);
      if (result.status == 0) break;
      BOOST_TEST_REQUIRE(result.status == 2);
      BOOST_TEST((result.errors.contains("full") || result.errors.contains("No space")), result.errors);
      expect_consistent_state();
    }
    BOOST_TEST(failure_count > 0);
    expect_all_jobs_imported();
  }
  capture_output({{"umount", get_path("state")}});
}

BOOST_AUTO_TEST_SUITE_END()
