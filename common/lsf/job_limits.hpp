// Restricts lowering where LSF derives a limit or a reservation from the slot count, or would refuse the lowered job.
#pragma once

#include "core/decision/decision.hpp"
#include "lsf/cluster_settings.hpp"
#include "lsf/cluster_snapshot.hpp"
#include "lsf/job_options.hpp"

namespace snugjob::lsf {

// Turns the CPUs of a single task back into tasks, which are never lowered.
void count_slots_as_tasks(Request& request);

// Applies the limits of the job's queues and application profile. A job above a maximum is made non-rewritable, so that
// LSF still refuses it.
void apply_queue_limits(const JobOptions& options, const ClusterSettings& settings, const QueueSnapshot& snapshot,
                        Job& job);

// Whether -M is unset, or covers `required_memory` without being multiplied by the slot count.
bool is_covered_by_memory_limit(const JobOptions& options, const ClusterSettings& settings,
                                std::optional<MiB> required_memory);

// Whether `decision` lowers the slots of a job whose class has peaked above -M, so that LSF must be multiplying -M.
bool would_lower_memory_limit(const JobOptions& options, const ClusterSettings& settings, const Decision& decision);

}  // namespace snugjob::lsf
