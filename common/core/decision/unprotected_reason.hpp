// Why a job is unprotected: a prediction that is too low would kill it, or pause it at a high cost.
#pragma once

#include <string_view>

namespace snugjob {

enum class UnprotectedReason {
  lsf,
  multi_node,
  no_guard,
  no_evidence,
  gpu,
  license,
  deadline,
  no_starter,
  run_limit,
};

// Returns the value of "unprotected_because" in the decision log and in `explain`. Released texts must not change.
std::string_view describe_reason(UnprotectedReason reason);

}  // namespace snugjob
