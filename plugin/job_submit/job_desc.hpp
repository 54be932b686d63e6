// Converts between Slurm's job_desc_msg_t and the core's Job and Decision.
#pragma once

#include <string>
#include <vector>

#include "core/decision/decision.hpp"
#include "job_submit/slurm_api.hpp"

namespace snugjob::plugin {

// The caller must set identity.user. Job::script is a view of description.script.
Job convert_submission(const job_desc_msg_t& description);
Job convert_update(const job_desc_msg_t& changes);

// If it throws, `description` is unchanged.
void apply_to_job_desc(const Decision& decision, const CpuPolicy& policy, job_desc_msg_t& description);

// Starts an empty AdminComment of a batch job with a token that Job Defense Shield decodes as "no statistics".
void add_empty_job_statistics(job_desc_msg_t& description);

// Frees `field` and replaces it with a copy of `text`, using Slurm's allocator.
void assign_slurm_string(char*& field, const std::string& text) noexcept;

}  // namespace snugjob::plugin
