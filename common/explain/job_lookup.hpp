// Looks up a submitted job in the scheduler and the decision log, with the caller's permissions.
#pragma once

#include <string>
#include <vector>

#include "explain/job_explanation.hpp"

namespace snugjob {

struct JobLookupResult {
  JobExplanation explanation;
  std::vector<std::string> warnings;  // such as a data source that could not be read
};

// Searches the queue, then accounting, then the decision log of `user`. Throws InputError if none has job `id`.
JobLookupResult look_up_job(const std::string& id, const std::string& user, const Config& config);

}  // namespace snugjob
