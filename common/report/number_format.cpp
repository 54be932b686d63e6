#include "report/number_format.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <format>

namespace snugjob {

std::string format_grouped_integer(std::int64_t count) {
  std::string digits = std::to_string(std::abs(count));
  for (auto position = std::ssize(digits) - 3; position > 0; position -= 3) digits.insert(position, ",");
  return (count < 0 ? "-" : "") + digits;
}

std::string format_job_count(std::int64_t count) {
  return format_grouped_integer(count) + (count == 1 ? " job" : " jobs");
}

std::string format_percentage(double numerator, double denominator) {
  if (denominator <= 0) return "none";
  const double percent = 100 * numerator / denominator;
  if (std::abs(percent) < 0.005) return "0%";
  return std::abs(percent) >= 10 ? std::format("{:.0f}%", percent) : std::format("{:.2g}%", percent);
}

std::string format_percentage(std::int64_t numerator, std::int64_t denominator) {
  return format_percentage(static_cast<double>(numerator), static_cast<double>(denominator));
}

std::string format_rounded_duration(double seconds) {
  for (const auto& [unit, name] : {std::pair{days(1), "days"}, {hours(1), "h"}, {minutes(1), "min"}}) {
    if (seconds >= 2 * unit.to_double())
      return std::format("{} {}", format_rounded_number(seconds / unit.to_double()), name);
  }
  return std::format("{:.0f} s", seconds);
}

std::string format_memory_size(MiB size) {
  return size < gibibytes(1) ? std::format("{} MiB", size.value)
                             : format_rounded_number(size.to_double() / gibibytes(1).to_double()) + " GiB";
}

std::string format_rounded_number(double amount) {
  if (std::abs(amount) >= 100 || amount == 0)
    return format_grouped_integer(std::llround(std::clamp(amount, -1e18, 1e18)));
  return std::abs(amount) >= 0.1 ? std::format("{:.3g}", amount) : std::format("{:.2f}", amount);
}

std::string format_report_time(Seconds time, bool with_time_of_day) {
  constexpr Seconds max_relative_timestamp = days(3650);
  const std::chrono::sys_seconds time_point{
      std::chrono::seconds(std::clamp<std::time_t>(time.value, 0, days(1'000'000).value))};
  const std::string day = time < max_relative_timestamp ? std::format("day {}", time.value / days(1).value)
                                                        : std::format("{:%F}", time_point);
  return with_time_of_day ? std::format("{} {:%R}", day, time_point) : day;
}

}  // namespace snugjob
