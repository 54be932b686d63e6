#include "replay/exclusion.hpp"

#include <algorithm>
#include <array>

#include "core/decision/eligibility.hpp"

namespace snugjob {

std::optional<Exclusion> find_exclusion(const Job& job, const Decision& decision, const Policy& policy) {
  if (decision.memory.is_lowered()) return {};
  constexpr std::array sizing_reasons{Reason::unprotected, Reason::observed, Reason::no_model,
                                      Reason::no_history,  Reason::no_gain,  Reason::retry};
  if (decision.unprotected_reason && std::ranges::contains(sizing_reasons, decision.memory.reason) &&
      !matches_filter(policy.memory.unprotected, {job, decision.job_class}))
    return Exclusion{Reason::unprotected, decision.unprotected_reason};
  return Exclusion{decision.memory.reason};
}

bool is_excluded_by_site(const Exclusion& exclusion) {
  return is_within_policy(exclusion) || !get_including_setting(exclusion).empty();
}

bool is_within_policy(const Exclusion& exclusion) {
  return std::ranges::contains(std::array{Reason::observed, Reason::no_model, Reason::suspended}, exclusion.reason);
}

std::string describe_exclusion(const Exclusion& exclusion) {
  if (exclusion.unprotected_reason) return std::string(describe_reason(*exclusion.unprotected_reason));
  if (exclusion.reason == Reason::unprotected) return "it was unprotected";
  if (exclusion.reason == Reason::no_model) return "its owner opted out, or snugjob did not see it or had no model";
  return std::string(describe_reason(exclusion.reason));
}

std::string_view get_including_setting(const Exclusion& exclusion) {
  switch (exclusion.reason) {
    case Reason::unprotected:
      if (exclusion.unprotected_reason == UnprotectedReason::gpu) return R"(memory.unprotected: {"causes": ["gpu"]})";
      return exclusion.unprotected_reason == UnprotectedReason::no_guard ? R"(memory.guard: true)"
                                                                         : R"(memory.unprotected: "allow")";
    case Reason::observed:
      return R"(memory.mode: "enforce")";
    case Reason::switched_off:
      return R"(enabled: true, memory.mode: "enforce")";
    case Reason::not_rolled_out:
      return "rollout.include, rollout.exclude";
    case Reason::control_group:
      return "rollout.share: 1";
    default:
      return "";
  }
}

}  // namespace snugjob
