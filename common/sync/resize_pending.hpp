// Resizes pending jobs as other jobs of their class finish: down, or back up to the original request.
#pragma once

#include "history/store.hpp"
#include "scheduler/client.hpp"

namespace snugjob {

struct ResizeResult {
  std::int64_t lowered_count = 0;  // jobs and array tasks
  std::int64_t raised_count = 0;
  std::vector<std::string> errors;
};

// Uses the published model. Lists the queue again if `listed_at` is more than 1 s old.
ResizeResult resize_pending_jobs(std::vector<ListedJob> queue, Seconds listed_at, SchedulerClient& scheduler,
                                 History& history, const Config& config);

}  // namespace snugjob
