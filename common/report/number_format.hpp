// Formats the numbers and times of a report for reading.
#pragma once

#include <cstdint>
#include <string>

#include "base/units.hpp"

namespace snugjob {

std::string format_grouped_integer(std::int64_t count);  // "12,345"
std::string format_job_count(std::int64_t count);        // "12,345 jobs"
std::string format_rounded_number(double amount);        // "12,345", "12.3" or "0.12"
std::string format_rounded_duration(double seconds);     // "45 s", "12.3 min", "5 h" or "2.5 days"
std::string format_memory_size(MiB size);                // "900 MiB" or "1.5 GiB"

// "12%" or "0.12%"; "none" unless `denominator` is positive.
std::string format_percentage(double numerator, double denominator);
std::string format_percentage(std::int64_t numerator, std::int64_t denominator);

// A UTC date, or "day N" for a trace whose timestamps are relative to its start.
std::string format_report_time(Seconds time, bool with_time_of_day);

}  // namespace snugjob
