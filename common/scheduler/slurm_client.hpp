// SchedulerClient for Slurm, using squeue, scontrol, scancel and sacct.
#pragma once

#include "scheduler/client.hpp"

namespace snugjob {

class SlurmClient : public SchedulerClient {
 public:
  std::vector<ListedJob> list_jobs(const std::optional<std::string>& id) override;
  std::vector<ListedJob> resample_jobs(const std::vector<std::string>& ids) override;
  std::vector<ListedJob> list_finished_jobs(const std::string& id) override;
  ResizeFailures resize_jobs(const std::vector<ResizeRequest>& requests) override;
  std::optional<LendingEvidence> fetch_lending_evidence() override;
  void cancel_jobs(const std::vector<std::string>& ids) override;
  std::optional<std::int64_t> read_accounting(std::optional<std::int64_t> cursor, Seconds now, JobSink& sink) override;
};

// Passes the caller's jobs that ended between `from` and `to` to `sink`.
void read_own_slurm_jobs(Seconds from, Seconds to, JobSink& sink);

// Runs sacct, and passes each job that ended in the last `day_count` days to `sink` once.
void read_recent_slurm_jobs(std::int64_t day_count, JobSink& sink);

// Returns "" if sacctmgr fails or `user` has no default account.
std::string fetch_default_slurm_account(const std::string& user);

}  // namespace snugjob
