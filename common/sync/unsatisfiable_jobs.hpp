// Finds the jobs that can never start but were accepted, because the hook was in doubt or only observes.
#pragma once

#include <string>
#include <vector>

#include "scheduler/client.hpp"

namespace snugjob {

// Returns one warning for all such jobs of `queue`, or none. Queries Slurm only if a pending reason suggests one.
std::vector<std::string> report_unsatisfiable_jobs(const std::vector<ListedJob>& queue, const Config& config);

}  // namespace snugjob
