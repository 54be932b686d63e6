#include "core/job/reason.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace snugjob {
namespace {

struct ReasonText {
  std::string_view name;
  std::string_view description;
};

constexpr auto reason_texts = std::to_array<ReasonText>({
    {"lowered", "it is expected to use less"},
    {"observed", "the configured mode is observe"},
    {"switched_off", "lowering is disabled in the configuration"},
    {"suspended", "lowering was suspended automatically; `snugjob check` shows the cause"},
    {"never_fits", "the request fits no node"},
    {"not_understood", "the request has a form that snugjob does not change"},
    {"update", "the owner modified the request"},
    {"opted_out", "the owner opted out"},
    {"not_rolled_out", "the rollout does not include this job"},
    {"control_group", "the job is in the control group"},
    {"interactive", "interactive jobs are exempt"},
    {"heterogeneous", "heterogeneous jobs are exempt"},
    {"pilot", "pilot jobs and workflow drivers are exempt"},
    {"whole_node", "whole-node jobs are exempt"},
    {"pinned_steps", "the script pins step resources"},
    {"retry", "the job is a retry, or requests more than earlier jobs of its class"},
    {"unprotected", "the job is unprotected, and memory.unprotected does not allow it"},
    {"not_requested", "the job does not request this resource"},
    {"no_model", "there is no usable model"},
    {"no_history", "the history has too few similar runs"},
    {"no_gain", "the saving would be too small"},
    {"would_not_fit", "the lowered request would not fit"},
    {"site_limit", "lowering would take the job across a limit of its QOS or association"},
    {"site_limits_unknown", "QOS and association limits are enforced, but those of this job are not known"},
});
static_assert(reason_texts.size() == reason_count);

}  // namespace

std::string_view to_string(Reason reason) { return reason_texts.at(std::to_underlying(reason)).name; }

std::optional<Reason> parse_reason(std::string_view name) {
  const auto* const entry = std::ranges::find(reason_texts, name, &ReasonText::name);
  if (entry == reason_texts.end()) return {};
  return static_cast<Reason>(entry - reason_texts.begin());
}

std::string_view describe_reason(Reason reason) { return reason_texts.at(std::to_underlying(reason)).description; }

}  // namespace snugjob
