// Finds the queued jobs that cannot start without intervention.
#pragma once

#include <json/value.h>

#include <memory>
#include <string>
#include <vector>

#include "core/job/catalog.hpp"
#include "scheduler/client.hpp"

namespace snugjob {

struct StuckJob {
  const ListedJob* job;
  bool never_fits;  // false: blocked by a condition that an administrator can fix, such as a partition that is down
  std::string request_summary;
  std::vector<std::string> reasons;
};

// Preserves the order of `jobs`. The results point into it.
std::vector<StuckJob> find_stuck_jobs(const std::vector<ListedJob>& jobs, const Catalog& catalog);

struct QueueAudit {
  std::unique_ptr<const std::vector<ListedJob>> jobs;  // the whole queue, which stuck_jobs points into
  std::vector<StuckJob> stuck_jobs;
  std::vector<std::string> unsatisfiable_ids;  // of the stuck jobs with never_fits
  bool cancelled = false;                      // the jobs in unsatisfiable_ids were cancelled
};

// Queries the scheduler. If `cancel`, also cancels the jobs that fit no node.
QueueAudit audit_queue(const Config& config, bool cancel);

std::string to_text(const QueueAudit& audit);
Json::Value to_json(const QueueAudit& audit);

}  // namespace snugjob
