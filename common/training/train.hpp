// Updates the published model from the history and the queue.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "history/store.hpp"

namespace snugjob {

struct UnfinishedJob {
  JobIdentity identity;
  std::optional<double> start_time;  // unset if the job is pending
  std::int64_t task_count = 1;       // identical tasks of a job array
};

struct TrainingResult {
  std::int64_t job_count = 0;           // jobs added to the statistics
  std::int64_t unclassified_count = 0;  // of those, jobs without a class
  bool published = false;               // false if nothing changed
  std::string retrain_reason;           // why all history was reread; empty if it was not, or no model existed
};

// The model stores a checkpoint, so a call reads only new history rows. It retrains from scratch if the model is
// invalid, and weekly to drop pruned jobs. `history` must be open for writing, which excludes other publishers. If
// `queue` is nullopt, the queue counts are unchanged.
TrainingResult train_model(const Config& config, const History& history,
                           const std::optional<std::vector<UnfinishedJob>>& queue, Seconds now);

}  // namespace snugjob
