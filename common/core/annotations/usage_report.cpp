#include "core/annotations/usage_report.hpp"

#include <format>

#include "base/strings.hpp"
#include "core/annotations/comment_field.hpp"
#include "core/annotations/statistics_envelope.hpp"

namespace snugjob {
namespace {

constexpr std::string_view usage_report_prefix = "snugjob-usage:1";

std::optional<std::int64_t> parse_amount(std::string_view text) {
  const auto number = parse_integer(text);
  return number && *number >= 0 && *number <= unbounded ? number : std::nullopt;
}

bool read_cpu_profile(std::string_view text, std::vector<double>& profile) {
  for (const std::string_view part : split(text, '/')) {
    const auto busy_cpus = parse_double(part);
    if (!busy_cpus || *busy_cpus < 0) return false;
    profile.push_back(*busy_cpus);
  }
  return true;
}

// `text` is "OUTCOME/RESTARTS/RESERVED/PEAK/NODE".
std::optional<LendingFailure> parse_lending_failure(LendingFailure::Cause cause, std::string_view text) {
  const auto parts = split(text, '/');
  if (parts.size() != 5) return {};
  const auto restart_count = parse_amount(parts[1]);
  const auto reserved = parse_amount(parts[2]);
  const auto peak = parse_amount(parts[3]);
  if (!restart_count || !reserved || !peak) return {};
  return LendingFailure{cause,          *restart_count, std::string(parts[4]),
                        MiB{*reserved}, MiB{*peak},     parts[0] == "requeued"};
}

// Returns where `report` stores the number with `key`, or null for any other key.
std::int64_t* find_numeric_entry(std::string_view key, UsageReport& report) {
  if (key == "restarts") return &report.restart_count;
  if (key == "peak") return &report.peak.emplace().value;
  if (key == "mean") return &report.mean_memory.emplace().value;
  if (key == "pauses") return &report.pause_count;
  if (key == "paused") return &report.paused_time.value;
  if (key == "delayed") return &report.start_delay.value;
  return key == "returns" ? &report.return_count : nullptr;
}

// Returns false if `value` is invalid. Ignores unknown keys, for forward compatibility.
bool read_report_entry(std::string_view key, std::string_view value, UsageReport& report) {
  if (key == "cpu") return read_cpu_profile(value, report.cpu_profile);
  if (key == "shortage" || key == "cannot_lend") {
    report.lending_failure = parse_lending_failure(
        key == "shortage" ? LendingFailure::Cause::node_out_of_memory : LendingFailure::Cause::cannot_lend, value);
    return report.lending_failure.has_value();
  }
  if (key == "lent") report.lent = true;
  std::int64_t* const target = find_numeric_entry(key, report);
  if (target == nullptr) return true;
  const auto number = parse_amount(value);
  *target = number.value_or(0);
  return number.has_value();
}

std::string format_usage_report(const UsageReport& report) {
  std::string text = std::format("{},restarts={}", usage_report_prefix, report.restart_count);
  if (report.peak) text += std::format(",peak={}", report.peak->value);
  for (std::size_t index = 0; index < report.cpu_profile.size(); ++index) {
    text += std::format("{}{:.2f}", index == 0 ? ",cpu=" : "/", report.cpu_profile[index]);
  }
  if (report.lent) text += ",lent";
  for (const auto& [key, number] : {std::pair{"mean", report.mean_memory.value_or(MiB{}).value},
                                    {"pauses", report.pause_count},
                                    {"paused", report.paused_time.value},
                                    {"delayed", report.start_delay.value},
                                    {"returns", report.return_count}}) {
    if (number > 0) text += std::format(",{}={}", key, number);
  }
  if (const auto& failure = report.lending_failure) {
    text += std::format(",{}={}/{}/{}/{}/{}",
                        failure->cause == LendingFailure::Cause::node_out_of_memory ? "shortage" : "cannot_lend",
                        failure->requeued ? "requeued" : "not_requeued", failure->restart_count,
                        failure->reserved.value, failure->peak.value, failure->node);
  }
  return text;
}

}  // namespace

std::optional<UsageReport> find_usage_report(std::string_view field) {
  return parse_comment_token(field, usage_report_prefix, read_report_entry);
}

std::string set_usage_report(std::string_view field, const UsageReport& report) {
  return update_statistics_envelope(set_comment_token(field, usage_report_prefix, format_usage_report(report)));
}

std::string to_string(const LendingFailure& failure) {
  const std::string node = sanitize_text(failure.node);
  const std::string reserved = to_string(failure.reserved);
  if (failure.cause == LendingFailure::Cause::cannot_lend) {
    return std::format(
        "Node {} could not lend memory beyond the {} reserved, so the job {}.", node, reserved,
        failure.requeued ? "was requeued at its full request before it started" : "ran within its reservation");
  }
  return std::format("Node {} ran out of memory when the job had used {}, with {} reserved, so it was {}.", node,
                     to_string(failure.peak), reserved, failure.requeued ? "requeued at its full request" : "killed");
}

}  // namespace snugjob
