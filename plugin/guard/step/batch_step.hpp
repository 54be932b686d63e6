// The batch step: sets up the job's loan, holds its script until it may begin, and writes the usage report.
#pragma once

#include <optional>

#include "guard/step/step.hpp"
#include "guard/step/supervisor.hpp"
#include "guard/step/usage_sampler.hpp"

namespace snugjob::guard {

class BatchStep final : public Step {
 public:
  BatchStep(spank_t spank, const Settings& settings);

  void handle_task_fork(spank_t spank) override;
  void init_privileged_task() override;
  void init_task(spank_t spank) override;
  void handle_task_exit() override;
  void finish() override;

 private:
  void fetch_loan(const std::optional<Stamp>& stamp_copy);
  void start_lending(spank_t spank);
  void refuse_to_lend();
  void register_job(spank_t spank);
  void show_original_request(spank_t spank) const;

  [[nodiscard]] MemoryRequest get_original_memory_request(const JobRecord& job) const;
  [[nodiscard]] UsageReport make_report(const JobRecord& job) const;
  [[nodiscard]] std::string make_comment(const JobRecord& job, const UsageReport& report) const;
  void return_to_queue(const JobRecord& job);
  void requeue_at_full_request(const JobRecord& job, UsageReport report, LendingFailure::Cause cause);

  std::uint32_t job_id_;
  uid_t owner_;
  Settings settings_;
  bool is_measured_ = false;  // the hook was enabled when the job was submitted

  std::optional<JobRecord> job_at_start_;  // only if the job may be lowered
  std::optional<Stamp> stamp_;             // cached, because another tool may overwrite AdminComment while the job runs
  bool is_stamp_trusted_ = false;
  Loan loan_;
  bool is_lending_ = false;
  bool has_lending_failed_ = false;
  bool must_requeue_ = false;  // before its script begins
  bool is_requeued_ = false;

  std::optional<StartGate> gate_;
  pid_t task_ = 0;
  std::optional<UsageSampler> sampler_;
  std::optional<Supervisor> supervisor_;
};

}  // namespace snugjob::guard
