// Detects accounting misconfiguration from statistics over the imported jobs.
#pragma once

#include <string>
#include <vector>

#include "core/job/finished_job.hpp"

namespace snugjob {

class DataQualityCheck {
 public:
  void add_job(const FinishedJob& job);

  // One message for each problem, with its fix. Empty if no threshold is exceeded.
  [[nodiscard]] std::vector<std::string> get_warnings() const;

 private:
  std::int64_t completed_count_ = 0;  // the other counters cover only completed jobs
  std::int64_t missing_peak_count_ = 0;
  std::int64_t peak_at_limit_count_ = 0;
  std::int64_t over_request_count_ = 0;
  std::int64_t missing_request_count_ = 0;
  std::int64_t missing_cpu_usage_count_ = 0;
  std::int64_t missing_user_count_ = 0;
  std::int64_t missing_comment_count_ = 0;  // only jobs whose name ends in a UUID
};

}  // namespace snugjob
