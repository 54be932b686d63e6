// Derives a job's original request from its stamp, and detects edits that snugjob did not make.
#pragma once

#include <optional>

#include "core/annotations/stamp.hpp"
#include "core/job/finished_job.hpp"

namespace snugjob {

// Returns `request` with the memory and the CPUs per task that it had before snugjob lowered them.
Request get_original_request(Request request, const Stamp& stamp);

// Returns the originally requested memory on a node where the job has `allocated_cpus`. The guard sets this limit.
std::optional<MiB> get_requested_node_memory(const Stamp& stamp, Cpus allocated_cpus);

// Sets the requested_* fields of `job` to the original request in `stamp`, and moves the amounts that the job ran with
// to granted_*.
void restore_request(FinishedJob& job, const Stamp& stamp);

// Returns the request, per CPU or per node as `per` says, that reserves at least `node_memory` with `cpus`.
MemoryRequest get_full_memory_request(MiB node_memory, Per per, Cpus cpus);

// Returns stamp.requested_memory. If the CPUs were lowered, a per-CPU amount is scaled up to keep the same total.
std::optional<MemoryRequest> get_full_memory_request(const Stamp& stamp);

// Returns the memory request that snugjob last set or left on the job.
std::optional<MemoryRequest> get_granted_memory_request(const Stamp& stamp);

// True if `current` is neither the granted amount nor stamp.previous_memory. False if the two have different units,
// because accounting reports only totals.
bool was_edited_by_owner(const MemoryRequest& current, const Stamp& stamp);

}  // namespace snugjob
