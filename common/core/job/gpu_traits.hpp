// Matches a node's GPUs against a job's GPU requirements, by Arvados's rules.
#pragma once

#include <string>

#include "core/job/node_type.hpp"

namespace snugjob {

// An empty member of `available` is unknown, and satisfies any requirement.
bool matches_gpu_traits(const GpuTraits& available, const GpuTraits& required);

// For example "cuda, 16 GiB (16384 MiB) each, driver 11.4, target 8.6".
std::string to_string(const GpuTraits& traits);

}  // namespace snugjob
