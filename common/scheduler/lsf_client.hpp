// SchedulerClient for LSF, using bjobs, bmod, bkill and the lsb.acct file.
#pragma once

#include <unordered_map>

#include "lsf/bjobs.hpp"
#include "scheduler/client.hpp"

namespace snugjob {

class LsfClient : public SchedulerClient {
 public:
  explicit LsfClient(Config config) : config_(std::move(config)) {}

  std::vector<ListedJob> list_jobs(const std::optional<std::string>& id) override;
  std::vector<ListedJob> sample_jobs() override;
  std::vector<ListedJob> list_finished_jobs(const std::string& id) override;
  ResizeFailures resize_jobs(const std::vector<ResizeRequest>& requests) override;
  void cancel_jobs(const std::vector<std::string>& ids) override;
  std::optional<std::int64_t> read_accounting(std::optional<std::int64_t> cursor, Seconds now, JobSink& sink) override;

 private:
  std::vector<ListedJob> to_listed_jobs(std::vector<lsf::BjobsEntry> entries);
  [[nodiscard]] std::set<std::string> find_misinferred_jobs(const std::vector<ResizeRequest>& requests) const;

  Config config_;
  std::unordered_map<std::string, lsf::BjobsEntry> pending_entries_;  // by job id, from the last listing
};

}  // namespace snugjob
