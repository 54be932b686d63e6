#include "core/annotations/pause_notice.hpp"

#include <format>

#include "base/strings.hpp"
#include "core/annotations/comment_field.hpp"
#include "core/annotations/statistics_envelope.hpp"

namespace snugjob {
namespace {

constexpr std::string_view pause_notice_prefix = "snugjob-pause:1";

}  // namespace

std::optional<PauseNotice> find_pause_notice(std::string_view field) {
  const std::string_view token = find_comment_token(field, pause_notice_prefix);
  const auto since = find_token_entry(token, "since").and_then(parse_integer);
  if (!since || *since < 0 || *since > unbounded) return {};
  return PauseNotice{.has_begun = !find_token_entry(token, "start_delayed"),
                     .since = Seconds{*since},
                     .is_overdue = find_token_entry(token, "overdue").has_value()};
}

std::string set_pause_notice(std::string_view field, const std::optional<PauseNotice>& notice) {
  if (!notice) return update_statistics_envelope(remove_comment_token(field, pause_notice_prefix));
  const std::string token = std::format("{},{},why=waiting_for_node_memory,since={}{}", pause_notice_prefix,
                                        notice->has_begun ? "paused" : "start_delayed", notice->since.value,
                                        notice->is_overdue ? ",overdue" : "");
  return update_statistics_envelope(set_comment_token(field, pause_notice_prefix, token));
}

}  // namespace snugjob
