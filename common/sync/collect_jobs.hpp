// Imports finished jobs from the scheduler's queue and accounting into the history.
#pragma once

#include "history/importer.hpp"
#include "scheduler/client.hpp"

namespace snugjob {

struct CollectionResult {
  ImportResult import_result;
  std::vector<std::string> warnings;
};

// Also saves a copy of the annotations of each stamped job in `queue`.
CollectionResult collect_finished_jobs(const std::vector<ListedJob>& queue, SchedulerClient& scheduler,
                                       History& history, const Config& config, Seconds now);

}  // namespace snugjob
