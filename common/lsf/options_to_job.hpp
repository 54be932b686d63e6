// Converts the options of a bsub or bmod to a Job.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/job/catalog.hpp"
#include "core/job/job.hpp"
#include "lsf/cluster_settings.hpp"
#include "lsf/job_options.hpp"

namespace snugjob::lsf {

// Sets everything except the user and the hints from the environment. Job::script is a view into `options`.
// Slots map to tasks, except on a single host when nothing else depends on the slot count: then they map to the CPUs of
// one task, which is the only case in which they may be lowered.
Job to_job(const JobOptions& options, const ClusterSettings& settings, const Catalog& catalog);

// Returns the input of job classification. An unnamed job takes its program's name; a stamp is not used as the comment.
JobIdentity get_job_identity(const JobOptions& options);

// Returns the tokens of -m and -R that may be host names. The catalog must give these hosts their own node types.
std::vector<std::string> find_referenced_hosts(const JobOptions& options);

}  // namespace snugjob::lsf
