#include "core/job/gpu_traits.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace snugjob {
namespace {

// Compares dotted versions numerically by component, so that 11.10 is later than 11.9.
bool is_version_at_least(std::string_view version, std::string_view min_version) {
  while (!min_version.empty()) {
    const auto [actual, actual_rest] = split_once(version, '.');
    const auto [minimum, minimum_rest] = split_once(min_version, '.');
    const std::int64_t actual_number = parse_integer(actual).value_or(0);
    const std::int64_t minimum_number = parse_integer(minimum).value_or(0);
    if (actual_number != minimum_number) return actual_number > minimum_number;
    version = actual_rest;
    min_version = minimum_rest;
  }
  return true;
}

bool has_target(const GpuTraits& available, const std::vector<std::string>& required) {
  const bool is_minimum = required.size() == 1 && available.stack == "cuda";
  return std::ranges::any_of(available.targets, [&](const std::string& target) {
    return is_minimum ? is_version_at_least(target, required.front()) : std::ranges::contains(required, target);
  });
}

}  // namespace

bool matches_gpu_traits(const GpuTraits& available, const GpuTraits& required) {
  return (available.stack.empty() || required.stack.empty() || available.stack == required.stack) &&
         (!available.memory || available.memory >= required.memory) &&
         (available.driver.empty() || is_version_at_least(available.driver, required.driver)) &&
         (available.targets.empty() || required.targets.empty() || has_target(available, required.targets));
}

std::string to_string(const GpuTraits& traits) {
  std::vector<std::string> parts;
  if (!traits.stack.empty()) parts.push_back(traits.stack);
  if (traits.memory) parts.push_back(to_string(*traits.memory) + " each");
  if (!traits.driver.empty()) parts.push_back("driver " + traits.driver);
  if (!traits.targets.empty()) parts.push_back("target " + join(traits.targets, " or "));
  return sanitize_text(join(parts, ", "));
}

}  // namespace snugjob
