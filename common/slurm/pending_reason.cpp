#include "slurm/pending_reason.hpp"

#include <algorithm>
#include <array>

namespace snugjob::slurm {
namespace {

// Slurm 22.05 gives a sentence, such as "Job's account not permitted to use this partition".
bool is_access_reason(std::string_view reason) { return reason.starts_with("Job's") || reason.ends_with("NotAllowed"); }

}  // namespace

bool is_policy_reason(std::string_view reason) {
  return reason.starts_with("QOS") || reason.starts_with("Assoc") || reason.contains("PerAccount") ||
         is_access_reason(reason);
}

bool is_permanent_reason(std::string_view reason) {
  constexpr auto names =
      std::to_array<std::string_view>({"BadConstraints", "InvalidAccount", "InvalidQOS", "MaxMemPerLimit",
                                       "PartitionConfig", "PartitionNodeLimit", "PartitionTimeLimit"});
  const bool is_job_limit = reason.contains("PerJob") || reason.contains("PerNode") || reason.starts_with("QOSMin");
  return std::ranges::contains(names, reason) || is_access_reason(reason) || (is_policy_reason(reason) && is_job_limit);
}

}  // namespace snugjob::slurm
