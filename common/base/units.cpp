#include "base/units.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "base/strings.hpp"

namespace snugjob {
namespace {

std::optional<double> parse_unit_mib(std::string_view unit, UnitBase unit_base) {
  constexpr double bytes_per_mib = 1024 * 1024;
  if (unit == "b") return 1 / bytes_per_mib;
  const std::size_t power = std::string_view("kmgtpez").find(unit.front());
  const std::string_view suffix = unit.substr(1);
  if (power == std::string_view::npos || !(suffix.empty() || suffix == "b" || suffix == "i" || suffix == "ib"))
    return {};
  const double base = suffix == "b" && unit_base == UnitBase::decimal ? 1000 : 1024;
  return std::pow(base, static_cast<double>(power + 1)) / bytes_per_mib;
}

MiB clamp_mib(double mebibytes) { return {static_cast<std::int64_t>(std::clamp(mebibytes, 0.0, double{unbounded}))}; }

}  // namespace

std::optional<double> parse_mebibytes(std::string_view text, UnitBase unit_base, double default_unit_mib) {
  text = trim(text);
  const std::size_t number_end = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = parse_double(text.substr(0, number_end));
  const std::string unit = to_lowercase(trim(text.substr(number_end)));
  const auto scale = unit.empty() ? default_unit_mib : parse_unit_mib(unit, unit_base);
  if (!number || !scale) return {};
  return *number * *scale;
}

MiB round_up_mib(double mebibytes) { return clamp_mib(std::ceil(mebibytes)); }
MiB round_down_mib(double mebibytes) { return clamp_mib(std::floor(mebibytes)); }

std::string to_string(MiB size) {
  if (size.value >= unbounded) return "unlimited MiB";
  if (size.value == 0 || size.value % 1024 != 0) return std::format("{} MiB", size.value);
  return std::format("{} GiB ({} MiB)", size.value / 1024, size.value);
}

std::string to_string(Cpus count) {
  return count.value >= unbounded ? "unlimited CPUs" : format_count(count.value, "CPU");
}

std::string to_string(Seconds duration) {
  if (duration.value >= unbounded) return "unlimited";
  const std::int64_t whole_days = duration.value / days(1).value;
  return (whole_days > 0 ? std::format("{}-", whole_days) : "") +
         std::format("{:02}:{:02}:{:02}", duration.value / 3600 % 24, duration.value / 60 % 60, duration.value % 60);
}

}  // namespace snugjob
