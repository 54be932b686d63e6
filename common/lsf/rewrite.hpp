// Rewrites a job's options to apply a decision or a rejection's suggestion.
#pragma once

#include <optional>
#include <string>

#include "core/decision/decision.hpp"
#include "core/fit/rejection.hpp"
#include "lsf/cluster_settings.hpp"
#include "lsf/job_options.hpp"

namespace snugjob::lsf {

// Lowers rusage[mem], select[mem>N] and -n, and stamps the job. Never changes -M.
JobOptions apply_decision(const JobOptions& options, const ClusterSettings& settings, const Decision& decision);

// Returns `options` with rusage[mem] set to `amount` in its existing notation, and each select[mem>N] capped at the
// memory that a host then needs. An N that equals the old amount also rises with it.
JobOptions set_memory_reservation(const JobOptions& options, const ClusterSettings& settings, MiB amount);

// True if set_memory_reservation() may write `amount` as `listed`. It rounds up to 0.01 of LSF_UNIT_FOR_LIMITS.
bool is_rounded_reservation(MiB listed, MiB amount, const ClusterSettings& settings);

// Formats `suggestion` as bsub flags that replace the job's own. Returns "" if the job would still never fit.
std::string format_options(const Suggestion& suggestion, const JobOptions& options, const ClusterSettings& settings,
                           const Catalog& catalog);

// The bsub flags that give a single-host job these sizes. An unset size is omitted.
std::string format_size_options(std::optional<MiB> node_memory, std::optional<Cpus> cpus);

}  // namespace snugjob::lsf
