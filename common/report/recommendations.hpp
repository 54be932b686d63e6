// Recommends sbatch or bsub flags for a job class.
#pragma once

#include <string>

#include "report/summary.hpp"

namespace snugjob {

// The flags cover the class's largest job plus 20% headroom, because they also set the limit at which it is killed.
// A resource is omitted if its requirement is unknown, or if the saving would be 10% or less.
std::string recommend_flags(const ClassUsage& entry, Scheduler scheduler);

// entry.flags or, if that is empty, the reason why.
std::string format_recommendation(const ClassUsage& entry);

}  // namespace snugjob
