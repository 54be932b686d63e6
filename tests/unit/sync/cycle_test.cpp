// Sync cycles against an in-memory fake scheduler without accounting.
#include "sync/cycle.hpp"

#include <filesystem>

#include "core/annotations/stamp.hpp"
#include "core/annotations/usage_report.hpp"
#include "os/clock.hpp"
#include "os/file.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"
#include "sync/circuit_breaker.hpp"
#include "sync/resize_pending.hpp"

using namespace snugjob;
using namespace snugjob::testing;

struct SyncCycleFixture : TestDirectory, SchedulerClient {
  static constexpr MiB requested_memory{16000};

  SyncCycleFixture() {
    config.state_dir = get_path("state");
    config.instance_types = {{.name = "large", .cpus = Cpus{8}, .memory = gibibytes(64)}};
    config.policy.memory.guarded.match_all = true;
  }

  std::vector<ListedJob> list_jobs(const std::optional<std::string>& /*id*/) override { return queue; }
  std::vector<ListedJob> list_finished_jobs(const std::string& /*id*/) override { return {}; }
  void cancel_jobs(const std::vector<std::string>& /*ids*/) override { BOOST_ERROR("sync must not cancel jobs"); }

  std::optional<LendingEvidence> fetch_lending_evidence() override { return evidence; }

  ResizeFailures resize_jobs(const std::vector<ResizeRequest>& changes) override {
    for (const ResizeRequest& change : changes) {
      ListedJob& listed_job = queue.at(std::stoul(change.job->id));
      listed_job.job.request.memory = change.memory;
      listed_job.annotations = parse_annotations(change.annotations);
    }
    return {};
  }

  std::optional<std::int64_t> read_accounting(std::optional<std::int64_t> /*cursor*/, Seconds /*now*/,
                                              JobSink& /*sink*/) override {
    if (accounting_is_down) throw SchedulerError("sacct", "connection refused");
    return {};
  }

  // Returns the job's index in `queue`, which is also its id.
  std::size_t submit_job(std::optional<MiB> granted = {}) {
    const Stamp stamp{.requested_memory = MemoryRequest{requested_memory},
                      .granted_memory = granted,
                      .limit_mode = LimitMode::lend,
                      .resizable = true};
    queue.push_back(
        {.id = std::to_string(queue.size()),
         .job = {.identity = {"alice", "align"},
                 .request = {.partitions = {"main"}, .memory = MemoryRequest{granted.value_or(requested_memory)}},
                 .requeue = true},
         .annotations = parse_annotations(set_stamp("other_tool", stamp)),
         .submit_time = current_seconds - 100});
    return queue.size() - 1;
  }

  static void add_usage_report(ListedJob& listed_job, const UsageReport& report) {
    listed_job.annotations = parse_annotations(set_usage_report(listed_job.annotations.text, report));
  }

  void finish_job(std::size_t job_index, const std::optional<UsageReport>& report,
                  Outcome outcome = Outcome::completed) {
    ListedJob& listed_job = queue.at(job_index);
    listed_job.state = JobState::finished;
    listed_job.outcome = outcome;
    listed_job.nodes = "node1";
    listed_job.start_time = current_seconds - 60;
    listed_job.end_time = ++current_seconds;
    if (report) add_usage_report(listed_job, *report);
  }

  void finish_class_jobs(int count, MiB peak) {
    while (count-- > 0) finish_job(submit_job(), UsageReport{.peak = peak});
  }

  [[nodiscard]] MiB get_memory(std::size_t job_index) const {
    return queue.at(job_index).job.request.memory.value_or(MemoryRequest{}).amount;
  }
  [[nodiscard]] Stamp get_stamp(std::size_t job_index) const {
    return queue.at(job_index).annotations.stamp.value_or(Stamp{});
  }
  CycleSummary run_cycle() { return run_sync_cycle(config, *this); }
  std::string run_cycle_for_warnings() { return join(run_cycle().warnings, "\n"); }

  Config config;
  std::vector<ListedJob> queue;
  double current_seconds = (get_current_time() - hours(1)).to_double();
  bool accounting_is_down = false;
  std::optional<LendingEvidence> evidence;
};

BOOST_FIXTURE_TEST_SUITE(sync_cycle, SyncCycleFixture)

BOOST_AUTO_TEST_CASE(pending_job_is_lowered_and_raised_as_class_usage_changes) {
  const std::size_t job_index = submit_job();
  BOOST_TEST(run_cycle().lowered_count == 1);
  const MiB from_prior = get_memory(job_index);
  BOOST_TEST((from_prior > MiB{4000} && from_prior < requested_memory));

  finish_class_jobs(30, MiB{1000});
  BOOST_TEST(run_cycle().imported_count == 30);
  const MiB lowered = get_memory(job_index);
  BOOST_TEST((lowered >= MiB{1000} && lowered < MiB{4000}));
  BOOST_TEST(get_stamp(job_index).granted_memory == lowered);
  BOOST_TEST(get_stamp(job_index).previous_memory == from_prior);
  BOOST_TEST(queue[job_index].annotations.text.starts_with("other_tool "));

  const CycleSummary idle = run_cycle();
  BOOST_TEST(idle.imported_count + idle.lowered_count + idle.raised_count == 0);

  finish_class_jobs(40, MiB{15990});
  BOOST_TEST(run_cycle().raised_count == 1);
  BOOST_TEST(get_memory(job_index) > MiB{14000});
}

BOOST_AUTO_TEST_CASE(edited_reclaimed_or_unsafe_job_is_not_resized) {
  queue[submit_job()].safe_to_resize = false;
  const std::size_t restored = submit_job(MiB{6000}), widened = submit_job(), reclaimed = submit_job();
  queue[restored].job.request.memory = MemoryRequest{requested_memory};
  queue[widened].job.request.cpus_per_task = Cpus{4};
  add_usage_report(queue[reclaimed], {.lending_failure = LendingFailure{.node = "node1"}});
  finish_class_jobs(30, MiB{1000});
  const std::size_t untouched = submit_job();
  BOOST_TEST(run_cycle().lowered_count == 1);
  BOOST_TEST(get_memory(untouched) < requested_memory);
}

BOOST_AUTO_TEST_CASE(job_that_was_edited_after_an_old_listing_is_not_resized) {
  finish_class_jobs(30, MiB{1000});
  run_cycle();
  const std::size_t edited = submit_job(), untouched = submit_job();
  const std::vector<ListedJob> old_listing = queue;
  queue[edited].job.request.memory = MemoryRequest{MiB{9000}};
  History history(config.state_dir);
  BOOST_TEST(resize_pending_jobs(old_listing, get_current_time() - minutes(1), *this, history, config).lowered_count ==
             1);
  BOOST_TEST(get_memory(edited) == MiB{9000});
  BOOST_TEST(get_memory(untouched) < requested_memory);
}

BOOST_AUTO_TEST_CASE(cycle_limits_resize_count_and_applies_increases_first) {
  config.sync.max_resizes = 2;
  finish_class_jobs(30, MiB{1000});
  const std::size_t first = submit_job(), second = submit_job(), too_small = submit_job(MiB{200});
  run_cycle();
  BOOST_TEST(get_memory(too_small) >= MiB{1000});
  BOOST_TEST(get_memory(first) < requested_memory);
  BOOST_TEST(get_memory(second) == requested_memory);
}

BOOST_AUTO_TEST_CASE(overwritten_stamp_is_restored_for_pending_and_finished_jobs) {
  finish_class_jobs(30, MiB{1000});
  const std::size_t job_index = submit_job();
  run_cycle();
  queue[job_index].annotations = parse_annotations("JS1:abc");
  run_cycle();
  BOOST_TEST(get_stamp(job_index).granted_memory == get_memory(job_index));

  queue[job_index].annotations = parse_annotations("JS1:abc");
  finish_job(job_index, {});
  run_cycle();
  FinishedJob last;
  History(config.state_dir).for_each_job(0, [&](const FinishedJob& finished) { last = finished; });
  BOOST_TEST(last.requested_memory == requested_memory);
  BOOST_TEST(last.granted_memory == get_memory(job_index));
}

BOOST_AUTO_TEST_CASE(usage_reports_are_imported_while_accounting_is_down) {
  accounting_is_down = true;
  finish_class_jobs(3, MiB{1000});
  finish_job(submit_job(), {});
  const CycleSummary summary = run_cycle();
  BOOST_TEST(summary.imported_count == 3);
  BOOST_TEST(contains_text(summary.warnings.at(0), "connection refused"));
}

BOOST_AUTO_TEST_CASE(missing_guard_suspends_lowering_until_node_reports_again) {
  finish_class_jobs(30, MiB{1000});
  const std::size_t job_index = submit_job(MiB{2000});
  finish_job(submit_job(MiB{2000}), {}, Outcome::cancelled);
  BOOST_TEST(run_cycle_for_warnings() == "");

  finish_job(submit_job(MiB{2000}), {});
  BOOST_TEST(contains_text(run_cycle_for_warnings(),
                           "suspended in main: job 32 was lowered, and ran on node1 without the guard"));
  BOOST_TEST(load_suspensions(config.state_dir).partitions == std::vector<std::string>{"main"});
  BOOST_TEST(get_memory(job_index) == requested_memory);
  BOOST_TEST(get_stamp(job_index).reason == Reason::suspended);

  finish_class_jobs(1, MiB{1000});
  BOOST_TEST(run_cycle_for_warnings() == "");
  BOOST_TEST(get_memory(job_index) < requested_memory);
}

BOOST_AUTO_TEST_CASE(exceeding_kill_budget_suspends_lowering_until_resumed) {
  config.sync.tolerated_kill_count = 2;
  const auto submit_reclaimed_job = [&] {
    const LendingFailure failure{.node = "node1", .reserved = MiB{2000}, .peak = MiB{5000}, .requeued = true};
    ListedJob& listed_job = queue[submit_job()];
    listed_job.job.identity.user += listed_job.id;  // one class would be suspended by itself
    add_usage_report(listed_job, {.lent = true, .lending_failure = failure});
  };
  submit_reclaimed_job();
  submit_reclaimed_job();
  BOOST_TEST(run_cycle_for_warnings() == "");
  BOOST_TEST(run_cycle().imported_count == 0);

  submit_reclaimed_job();
  BOOST_TEST(contains_text(run_cycle_for_warnings(), "3 of 3 lowered jobs ran out of memory"));
  BOOST_TEST(contains_text(run_cycle_for_warnings(), "snugjob sync --resume"));
  {
    History history(config.state_dir);
    resume_lowering(history, config, get_current_time());
  }
  submit_reclaimed_job();
  BOOST_TEST(run_cycle_for_warnings() == "");
}

BOOST_AUTO_TEST_CASE(pending_job_is_restored_when_the_evidence_is_gone) {
  finish_class_jobs(30, MiB{1000});
  const std::size_t job_index = submit_job();
  Stamp stamp = get_stamp(job_index);
  stamp.owner_allows_requeue = true;
  queue[job_index].annotations = parse_annotations(set_stamp("", stamp));
  evidence = {.partitions = {{"main"}}};
  BOOST_TEST(run_cycle().lowered_count == 1);
  evidence->partitions[0].unverified.emplace_back();
  BOOST_TEST(run_cycle().raised_count == 1);
  BOOST_TEST(get_memory(job_index) == requested_memory);
  BOOST_TEST(get_stamp(job_index).owner_allows_requeue);
}

BOOST_AUTO_TEST_CASE(failing_class_is_suspended_alone_until_its_unchanged_jobs_fail_too) {
  config.sync.tolerated_kill_count = 2;
  const auto fail_jobs = [&](int count, std::optional<MiB> granted) {
    while (count-- > 0) finish_job(submit_job(granted), UsageReport{.peak = MiB{10}}, Outcome::out_of_memory);
  };
  finish_class_jobs(10, MiB{1000});
  fail_jobs(2, MiB{2000});
  BOOST_TEST(run_cycle_for_warnings() == "");
  fail_jobs(1, MiB{2000});
  const std::size_t job_index = submit_job(MiB{2000});
  BOOST_TEST(contains_text(run_cycle_for_warnings(), "suspending lowering for class align of user alice"));
  BOOST_TEST(get_stamp(job_index).reason == Reason::suspended);
  const Suspensions suspensions = load_suspensions(config.state_dir);
  BOOST_TEST((suspensions.class_hashes.size() == 1 && suspensions.partitions.empty() && !suspensions.cluster_wide));
  const std::string stored = read_file(get_path("state/suspensions.json"));
  BOOST_TEST((!stored.contains("alice") && !stored.contains("align")));

  fail_jobs(5, {});
  run_cycle();
  BOOST_TEST(load_suspensions(config.state_dir).class_hashes.empty());
}

BOOST_AUTO_TEST_CASE(pauses_are_counted_once_and_are_not_run_time) {
  finish_job(submit_job(MiB{2000}),
             UsageReport{.peak = MiB{900}, .pause_count = 2, .paused_time = Seconds{30}, .start_delay = Seconds{11}});
  finish_job(submit_job(MiB{2000}), UsageReport{.return_count = 1}, Outcome::requeued);
  ListedJob& paused_job = queue[submit_job(MiB{2000})];
  paused_job.state = JobState::running;
  paused_job.annotations = parse_annotations(set_pause_notice("", PauseNotice{.is_overdue = true}));
  BOOST_TEST(run_cycle().imported_count == 1);
  BOOST_TEST(contains_text(run_cycle_for_warnings(), "job 2 has waited for memory"));
  const std::string metrics = read_file(get_path("state/metrics/snugjob-pauses.prom"));
  for (const std::string sample : {"pauses_total 2", "paused_seconds_total 30", "start_delay_seconds_total 11",
                                   "returns_to_queue_total 1", "paused_jobs 1", "delayed_jobs 0", "overdue_pauses 1"})
    BOOST_TEST(contains_text(metrics, "\nsnugjob_" + sample + "\n"));
  History(config.state_dir).for_each_job(0, [](const FinishedJob& job) {
    BOOST_TEST(job.end_time - job.start_time == 20);
  });
}

BOOST_AUTO_TEST_CASE(cannot_lend_report_suspends_lowering_on_slurm_but_not_on_lsf) {
  ListedJob& listed_job = queue[submit_job()];
  const LendingFailure failure{.cause = LendingFailure::Cause::cannot_lend, .node = "node1", .requeued = true};
  add_usage_report(listed_job, {.lending_failure = failure});
  config.sync.scheduler = Scheduler::lsf;
  BOOST_TEST(run_cycle_for_warnings() == "");
  config.sync.scheduler = Scheduler::slurm;
  BOOST_TEST(contains_text(run_cycle_for_warnings(), "could not lend"));
}

BOOST_AUTO_TEST_CASE(corrupt_suspensions_file_suspends_lowering_everywhere) {
  write_file("state/suspensions.json", "{");
  BOOST_TEST(load_suspensions(config.state_dir).cluster_wide);
  BOOST_TEST(contains_text(run_cycle_for_warnings(), "suspended everywhere"));
}

BOOST_AUTO_TEST_CASE(read_error_of_suspensions_file_postpones_kill_budget_check) {
  config.sync.tolerated_kill_count = 0;
  finish_job(submit_job(MiB{1000}), UsageReport{.peak = MiB{1000}}, Outcome::out_of_memory);
  const std::string path = get_path("state/suspensions.json");
  create_directory(config.state_dir, 0755);
  std::filesystem::create_directory_symlink(config.state_dir, path);  // read() fails with EISDIR even for root
  const std::string warnings = run_cycle_for_warnings();
  BOOST_TEST(contains_text(warnings, "cannot update the suspensions, retrying in the next cycle"));
  BOOST_TEST(!warnings.contains("--resume"));
  BOOST_TEST(std::filesystem::is_symlink(path));

  std::filesystem::remove(path);
  BOOST_TEST(contains_text(run_cycle_for_warnings(), "suspended in main: 1 of 1 lowered jobs ran out of memory"));
}

BOOST_AUTO_TEST_SUITE_END()
