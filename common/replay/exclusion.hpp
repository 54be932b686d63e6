// Why a job's memory is not lowered, and which setting changes that.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "core/decision/decision.hpp"

namespace snugjob {

struct Exclusion {
  Reason reason = Reason::no_model;
  std::optional<UnprotectedReason> unprotected_reason;  // only with Reason::unprotected; unset if it is unknown

  auto operator<=>(const Exclusion&) const = default;
};

// Returns nullopt if `decision` lowers the memory of `job`. An unprotected job counts as such even without a history,
// because no history would get it lowered.
std::optional<Exclusion> find_exclusion(const Job& job, const Decision& decision, const Policy& policy);

// True if the site's settings or state cause the exclusion, and not the job or its history.
bool is_excluded_by_site(const Exclusion& exclusion);

// True if the configured policy includes these jobs as soon as it is enforced with a usable model.
bool is_within_policy(const Exclusion& exclusion);

std::string describe_exclusion(const Exclusion& exclusion);

// The member of snugjob.json that includes these jobs, or "" if there is none.
std::string_view get_including_setting(const Exclusion& exclusion);

}  // namespace snugjob
