// Why a job's memory or CPUs were, or were not, lowered.
#pragma once

#include <optional>
#include <string_view>

namespace snugjob {

enum class Reason {
  lowered,
  observed,
  switched_off,
  suspended,
  never_fits,
  not_understood,
  update,
  opted_out,
  not_rolled_out,
  control_group,
  interactive,
  heterogeneous,
  pilot,
  whole_node,
  pinned_steps,
  retry,
  unprotected,
  not_requested,
  no_model,
  no_history,
  no_gain,
  would_not_fit,
  site_limit,
  site_limits_unknown,
};

inline constexpr auto reason_count = static_cast<std::size_t>(Reason::site_limits_unknown) + 1;

// The stable identifier used in stamps, JSON and metrics.
std::string_view to_string(Reason reason);
std::optional<Reason> parse_reason(std::string_view name);

// Returns a human-readable description.
std::string_view describe_reason(Reason reason);

}  // namespace snugjob
