// Keeps the effects that a job's memory request has on its allocation, other than the reservation itself.
#pragma once

#include "core/decision/sizing.hpp"

namespace snugjob {

// Amends the result of size_memory() in decision.memory, and returns the new reason:
// - A borrower reserves more than any node has that is too small for its request, so that it never starts on one.
// - A job to which MaxMemPerCPU adds CPUs keeps them through decision.new_min_cpus_per_node, or is not lowered.
Reason preserve_placement(const SizingContext& context, Decision& decision);

}  // namespace snugjob
