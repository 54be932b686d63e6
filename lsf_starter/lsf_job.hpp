// Queries and modifies the starter's own job with LSF's commands, as the job's owner.
#pragma once

#include <chrono>
#include <future>

#include "config/config.hpp"
#include "lsf/starter_coverage.hpp"
#include "state/host_claims.hpp"

namespace snugjob::starter {

// Returns the job's claim according to bjobs, which alone shows the changes made while the job was pending. If bjobs
// fails, logs that and uses the original request in the job's environment. Without one, the claim is 0.
lsf::JobClaim fetch_job_claim(const Config& config, LsfJobId job);

// Keeps the job's run limit ahead of the time that it has lost. bmod runs in a thread, so that polling continues.
class RunLimitExtender {
 public:
  // `config` must outlive this object.
  RunLimitExtender(const Config& config, LsfJobId job) : config_(config), job_(job) {}

  void update(std::chrono::milliseconds lost_time);

  // Whether the last attempt failed. It is repeated after another minute of lost time.
  [[nodiscard]] bool has_failed() const { return has_failed_; }

 private:
  const Config& config_;
  LsfJobId job_;
  std::chrono::minutes extension_{};
  std::chrono::milliseconds next_attempt_lost_time_ = std::chrono::seconds(1);
  std::future<std::chrono::minutes> attempt_;  // the time added; 0 after a failure
  bool has_failed_ = false;
};

}  // namespace snugjob::starter
