#include "core/annotations/guard_status.hpp"

#include <format>

#include "base/strings.hpp"
#include "core/annotations/comment_field.hpp"

namespace snugjob {
namespace {

constexpr std::string_view guard_status_prefix = "snugjob-guard:1";

}  // namespace

std::optional<GuardStatus> find_guard_status(std::string_view field) {
  const std::string_view token = find_comment_token(field, guard_status_prefix);
  const auto start_time = find_token_entry(token, "started").and_then(parse_integer);
  if (!start_time) return {};
  return GuardStatus{.slurmd_start_time = Seconds{*start_time},
                     .is_required = find_token_entry(token, "required").has_value(),
                     .obstacle = percent_decode(find_token_entry(token, "cannot_lend").value_or(""))};
}

std::string set_guard_status(std::string_view field, const GuardStatus& status) {
  std::string token = std::format("{},started={}", guard_status_prefix, status.slurmd_start_time.value);
  if (status.is_required) token += ",required";
  if (!status.obstacle.empty()) token += ",cannot_lend=" + percent_encode(status.obstacle);
  return set_comment_token(field, guard_status_prefix, token);
}

}  // namespace snugjob
