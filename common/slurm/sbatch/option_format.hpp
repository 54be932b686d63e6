// Formats suggestions and rejections with Slurm's option names.
#pragma once

#include <optional>
#include <string>

#include "core/decision/decision.hpp"
#include "core/fit/rejection.hpp"
#include "core/job/job.hpp"

namespace snugjob::slurm {

// Returns sbatch options, or `scontrol update` fields if job.is_update; "" if they cannot express `suggestion`.
// Also lowers --mincpus and --ntasks-per-node where Slurm would refuse the edited job because of them.
std::string format_options(const Suggestion& suggestion, const Job& job);

// The options that the decision changes, such as "--mem=900M --cpus-per-task=2".
std::string format_lowered_options(const Decision& decision, const Job& job);

// `component_index` is zero-based, and set only for a heterogeneous job.
std::string format_rejection_message(Rejection rejection, const Job& job, std::optional<std::int64_t> component_index);

}  // namespace snugjob::slurm
