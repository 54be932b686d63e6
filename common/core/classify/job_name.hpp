// Derives a job class from the naming conventions of workflow engines, pilot jobs and users.
#pragma once

#include <string_view>

#include "core/classify/job_class.hpp"

namespace snugjob {

// Snakemake gives all jobs of a run the same name and puts the rule in comment. Without it, they have no class.
JobClass parse_job_name(std::string_view name, std::string_view comment);

}  // namespace snugjob
