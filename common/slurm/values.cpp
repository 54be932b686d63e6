#include "slurm/values.hpp"

#include <array>
#include <ctime>
#include <ranges>
#include <unordered_map>

#include "base/strings.hpp"

namespace snugjob::slurm {
namespace {

// A registered node's GRES has socket lists, such as "(S:0,1)", whose commas and colons are not separators.
std::string strip_parentheses(std::string_view text) {
  std::string result;
  bool in_parentheses = false;
  for (const char c : text) {
    in_parentheses = in_parentheses || c == '(';
    if (!in_parentheses) result += c;
    in_parentheses = in_parentheses && c != ')';
  }
  return result;
}

std::optional<Gres> parse_gres(std::string_view item) {
  if (item.starts_with("gres:") || item.starts_with("gres/")) item.remove_prefix(5);
  std::vector<std::string> parts = split_tokens(item, ":=");
  std::erase(parts, "no_consume");
  const auto count = parts.size() > 1 ? parse_count(parts.back()) : std::nullopt;
  if (count) parts.pop_back();
  if (parts.empty() || parts.size() > 2) return {};
  return Gres{parts.front(), parts.size() == 2 ? parts.back() : "", count.value_or(1)};
}

bool is_other_tres(std::string_view item) {
  return item.starts_with("cpu=") || item.starts_with("cpu:") || item.starts_with("license") ||
         equals_ignore_case(item, "none");
}

// Caches mktime(), which takes microseconds, for histories with millions of timestamps. Assumes that the UTC offset
// changes only on a half-hour boundary.
std::time_t get_half_hour_timestamp(int year, int month, int day, int half_hour_index) {
  thread_local std::unordered_map<int, std::time_t> cache;
  const auto [entry, is_new] = cache.try_emplace(((year * 13 + month) * 32 + day) * 48 + half_hour_index);
  if (is_new) {
    std::tm fields{.tm_min = half_hour_index % 2 * 30,
                   .tm_hour = half_hour_index / 2,
                   .tm_mday = day,
                   .tm_mon = month - 1,
                   .tm_year = year - 1900,
                   .tm_isdst = -1};
    entry->second = std::mktime(&fields);
  }
  return entry->second;
}

}  // namespace

bool is_unlimited(std::string_view text) {
  return equals_ignore_case(text, "infinite") || equals_ignore_case(text, "unlimited");
}

std::optional<Seconds> parse_time_limit(std::string_view text) {
  if (is_unlimited(text) || text == "-1") return Seconds{unbounded};
  const bool has_days = text.contains("-");
  std::vector<std::string_view> parts = split(has_days ? split_once(text, '-').second : text, ':');
  if (parts.size() > 3) return {};
  if (has_days) parts.insert(parts.begin(), split_once(text, '-').first);

  constexpr std::array units{days(1), hours(1), minutes(1), Seconds{1}};
  std::size_t unit_index = has_days ? 0 : (parts.size() == 3 ? 1 : 2);
  Seconds total;
  for (const std::string_view part : parts) {
    const std::int64_t number = parse_integer(part).value_or(-1);
    if (number < 0) return {};
    total += units.at(unit_index++) * number;
  }
  return minutes(ceil_divide(total.value, 60));
}

std::optional<double> parse_timestamp(std::string_view text) {
  if (text.size() != 19 || text[4] != '-' || text[13] != ':') {
    const auto number = parse_integer(text);
    return number > 0 ? std::optional(static_cast<double>(*number)) : std::nullopt;
  }
  bool valid = true;
  const auto parse_two_digits = [&](std::size_t index, int min_value, int max_value) {
    const int value = (text[index] - '0') * 10 + text[index + 1] - '0';
    valid = valid && is_digit(text[index]) && is_digit(text[index + 1]) && value >= min_value && value <= max_value;
    return value;
  };
  const int year = parse_two_digits(0, 19, 22) * 100 + parse_two_digits(2, 0, 99);
  const int month = parse_two_digits(5, 1, 12), day = parse_two_digits(8, 1, 31);
  const int hour = parse_two_digits(11, 0, 23), minute = parse_two_digits(14, 0, 59),
            second = parse_two_digits(17, 0, 60);
  if (!valid) return {};
  return get_half_hour_timestamp(year, month, day, hour * 2 + minute / 30) + (minute % 30 * 60 + second);
}

std::optional<double> parse_duration(std::string_view text) {
  if (!text.contains(":")) return {};
  double day_count = 0;
  if (const auto [before, after] = split_once(text, '-'); !after.empty()) {
    day_count = parse_double(before).value_or(-1);
    text = after;
  }
  double seconds = 0;
  for (int part_count = 0; !text.empty(); ++part_count) {
    const auto [part, rest] = split_once(text, ':');
    const auto number = parse_double(part);
    if (!number || *number < 0 || *number > 1e9 || part_count == 3) return {};
    seconds = seconds * 60 + *number;
    text = rest;
  }
  if (day_count < 0 || day_count > 1e6) return {};
  return day_count * 86400 + seconds;
}

std::optional<std::int64_t> parse_count(std::string_view text) {
  const std::size_t power = text.empty() ? 0 : std::string_view("kmgtp").find(to_lower(text.back())) + 1;
  const std::int64_t number = parse_integer(text.substr(0, text.size() - (power > 0 ? 1 : 0))).value_or(-1);
  if (number < 0) return {};
  return saturating_multiply(number, std::int64_t{1} << (10 * power));
}

std::optional<std::vector<Gres>> parse_gres_list(std::string_view text) {
  std::vector<Gres> list;
  if (text.empty()) return list;
  for (const std::string& item : split_tokens(strip_parentheses(text), ",")) {
    if (is_other_tres(item)) continue;
    auto gres = parse_gres(item);
    if (!gres) return {};
    list.push_back(*std::move(gres));
  }
  return list;
}

std::string_view find_tres_value(std::string_view list, std::string_view name) {
  for (const auto field : list | std::views::split(',')) {
    const std::string_view entry(field);
    if (entry.starts_with(name) && entry.substr(name.size()).starts_with('=')) return entry.substr(name.size() + 1);
  }
  return {};
}

}  // namespace snugjob::slurm
