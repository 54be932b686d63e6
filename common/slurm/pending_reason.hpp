// Classifies the reasons that squeue gives for a pending job.
#pragma once

#include <string_view>

namespace snugjob::slurm {

// Whether `reason` names a QOS or association limit, or a partition's list of accounts or QOS.
bool is_policy_reason(std::string_view reason);

// Whether `reason` persists until the job or the configuration is changed, whatever other jobs do.
bool is_permanent_reason(std::string_view reason);

}  // namespace snugjob::slurm
