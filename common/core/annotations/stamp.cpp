#include "core/annotations/stamp.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/strings.hpp"
#include "core/annotations/comment_field.hpp"
#include "core/annotations/statistics_envelope.hpp"

namespace snugjob {
namespace {

constexpr std::string_view stamp_prefix = "snugjob:1";
constexpr auto per_names = std::to_array<std::string_view>({"node", "cpu", "task", "gpu", "job"});

// Returns false if `value` is invalid. Ignores unknown keys, for forward compatibility.
bool read_stamp_entry(std::string_view key, std::string_view value, Stamp& stamp) {
  const auto [digits, unit] = split_once(value, '/');
  const std::int64_t number = parse_integer(digits).value_or(0);
  const bool is_valid_amount = number > 0 && number <= unbounded;
  if (key == "mem") {
    const auto* const per = std::ranges::find(per_names, unit);
    stamp.requested_memory = MemoryRequest{MiB{number}, static_cast<Per>(per - per_names.begin())};
    return is_valid_amount && per != per_names.end();
  }
  if (key == "given_mem") stamp.granted_memory = MiB{number};
  if (key == "previous_mem") stamp.previous_memory = MiB{number};
  if (key == "least_mem") stamp.min_memory = MiB{number};
  if (key == "cpus") stamp.requested_cpus = Cpus{number};
  if (key == "given_cpus") stamp.granted_cpus = Cpus{number};
  if (key == "limit") stamp.limit_mode = value == "lend" ? LimitMode::lend : LimitMode::hard;
  if (key == "resizable") stamp.resizable = true;
  if (key == "requeue") stamp.owner_allows_requeue = true;
  if (key == "why") stamp.reason = parse_reason(value).value_or(stamp.reason);
  if (key == "class") stamp.hints.job_class = percent_decode(value);
  if (key == "attributes") stamp.hints.attributes = percent_decode(value);
  if (key == "input") stamp.hints.input_bytes = number;
  return is_valid_amount || !(key.ends_with("mem") || key.ends_with("cpus"));
}

// Uses std::string appends: the formatting library adds instruction-cache misses to job_submit().
std::string format_stamp(const Stamp& stamp) {
  std::string text;
  text.reserve(128);
  text += stamp_prefix;
  const auto append_entry = [&](std::string_view key, std::string_view value) {
    for (const std::string_view part : {{","}, key, {"="}, value}) text += part;
  };
  const auto append_number = [&](std::string_view key, std::int64_t number) {
    append_entry(key, std::to_string(number));
  };
  if (const auto& requested = stamp.requested_memory) {
    append_number("mem", requested->amount.value);
    text.append("/").append(per_names.at(std::to_underlying(requested->per)));
  }
  if (stamp.granted_memory) append_number("given_mem", stamp.granted_memory->value);
  if (stamp.previous_memory) append_number("previous_mem", stamp.previous_memory->value);
  if (stamp.min_memory > MiB{0}) append_number("least_mem", stamp.min_memory.value);
  append_number("cpus", stamp.requested_cpus.value);
  if (stamp.granted_cpus) append_number("given_cpus", stamp.granted_cpus->value);
  append_entry("limit", stamp.limit_mode == LimitMode::lend ? "lend" : "hard");
  append_entry("why", to_string(stamp.reason));
  if (stamp.resizable) text += ",resizable";
  if (stamp.owner_allows_requeue) text += ",requeue";
  if (!stamp.hints.job_class.empty()) append_entry("class", percent_encode(stamp.hints.job_class));
  if (!stamp.hints.attributes.empty()) append_entry("attributes", percent_encode(stamp.hints.attributes));
  if (stamp.hints.input_bytes) append_number("input", *stamp.hints.input_bytes);
  return text;
}

}  // namespace

std::optional<Stamp> find_stamp(std::string_view field) {
  return parse_comment_token(field, stamp_prefix, read_stamp_entry);
}

std::string set_stamp(std::string_view field, const Stamp& stamp) {
  if (field.empty()) return format_stamp(stamp);
  return update_statistics_envelope(set_comment_token(field, stamp_prefix, format_stamp(stamp)));
}

}  // namespace snugjob
