// LSF cluster settings that are needed to interpret a request but are not part of the submission.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/job/request.hpp"

namespace snugjob::lsf {

// Selects the jobs whose description (-Jd) is set to a stamp. A description set by the user is never modified.
enum class StampMode { none, lowered, all };

struct ClusterSettings {
  std::optional<double> unit_mib;  // LSF_UNIT_FOR_LIMITS
  std::optional<Per> reserve_per;  // scope of an rusage amount without "/method": node, task or job
  bool tmp_uses_unit = false;      // LSF_ENABLE_TMP_UNIT
  bool is_limit_per_task = false;  // LSF multiplies -M by the job's tasks on a host
  std::string gpu_variable;        // parameter file variable for -gpu, if its name does not end in GPU_REQ
  StampMode stamp_mode = StampMode::lowered;

  // Returns the unit, in MiB, of a `resource` amount that has no suffix, or nullopt if it is unknown.
  [[nodiscard]] std::optional<double> get_unit_mib(std::string_view resource) const {
    return resource == "tmp" && !tmp_uses_unit ? 1 : unit_mib;
  }
};

}  // namespace snugjob::lsf
