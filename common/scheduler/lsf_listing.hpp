// Lists LSF's jobs with bjobs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/lsf_section.hpp"
#include "lsf/bjobs.hpp"

namespace snugjob {

// Lists all jobs, or the job or array `id`.
std::vector<lsf::BjobsEntry> list_lsf_jobs(const LsfConfig& config, const std::optional<std::string>& id);

// Lists all jobs, but reads only a sample of the pending elements of a large array. An element between two equal
// samples is a copy of them, with `is_inferred` set.
std::vector<lsf::BjobsEntry> sample_lsf_jobs(const LsfConfig& config);

// Reads the jobs and array elements `ids`, without verifying their owners.
std::vector<lsf::BjobsEntry> read_lsf_jobs(const LsfConfig& config, const std::vector<std::string>& ids);

}  // namespace snugjob
