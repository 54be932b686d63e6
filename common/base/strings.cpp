#include "base/strings.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>
#include <ranges>

namespace snugjob {
namespace {

template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number);
  if (error != std::errc{} || end != last) return {};
  return number;
}

// Returns the length in bytes of the control character that `text` starts with, or 0. Besides ASCII controls, terminals
// interpret C1 controls, Unicode line separators and bidirectional overrides.
std::size_t get_leading_control_length(std::string_view text) {
  static constexpr std::pair<std::string_view, std::string_view> control_ranges[] = {{{"\0", 1}, "\x1F"},
                                                                                     {"\x7F", "\x7F"},
                                                                                     {"\xC2\x80", "\xC2\x9F"},
                                                                                     {"\xE2\x80\xA8", "\xE2\x80\xAE"},
                                                                                     {"\xE2\x81\xA6", "\xE2\x81\xA9"}};
  if (text.front() >= ' ' && text.front() <= '~') return 0;
  for (const auto& [first, last] : control_ranges) {
    const std::string_view prefix = text.substr(0, first.size());
    if (prefix >= first && prefix <= last) return prefix.size();
  }
  return 0;
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view strip_bom(std::string_view text) { return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text; }

std::string to_lowercase(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), to_lower);
  return result;
}

bool equals_ignore_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](char x, char y) { return to_lower(x) == to_lower(y); });
}

std::string normalize_key(std::string_view name) {
  std::string key;
  for (const char c : name) {
    if (is_letter(c) || is_digit(c)) key += to_lower(c);
  }
  return key;
}

bool ends_with_uuid(std::string_view text) {
  constexpr std::string_view uuid_pattern = "00000000-0000-0000-0000-000000000000";
  const auto is_match = [](char expected, char c) { return expected == '-' ? c == '-' : is_hex_digit(c); };
  return text.size() >= uuid_pattern.size() &&
         std::equal(uuid_pattern.rbegin(), uuid_pattern.rend(), text.rbegin(), is_match);
}

std::pair<std::string_view, std::string_view> split_once(std::string_view text, char separator) {
  const std::size_t position = text.find(separator);
  if (position == std::string_view::npos) return {text, {}};
  return {text.substr(0, position), text.substr(position + 1)};
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  if (text.empty()) return {text};  // std::views::split yields no field for an empty range
  return text | std::views::split(separator) |
         std::views::transform([](auto field) { return std::string_view(field); }) | std::ranges::to<std::vector>();
}

std::vector<std::string> split_tokens(std::string_view text, std::string_view separators) {
  std::vector<std::string> tokens;
  for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, start);
    tokens.emplace_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return tokens;
}

std::string concatenate(std::initializer_list<std::string_view> parts) {
  std::size_t length = 0;
  for (const std::string_view part : parts) length += part.size();
  std::string text;
  text.reserve(length);
  for (const std::string_view part : parts) text += part;
  return text;
}

std::string join(const std::vector<std::string>& items, std::string_view separator) {
  return items | std::views::join_with(separator) | std::ranges::to<std::string>();
}

std::optional<std::int64_t> parse_integer(std::string_view text) { return parse_number<std::int64_t>(text); }

std::optional<double> parse_double(std::string_view text) {
  const auto number = parse_number<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::string format_count(std::int64_t count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string sanitize_text(std::string_view text, std::size_t max_length) {
  std::size_t end = std::min(text.size(), max_length);
  while (end > 0 && end < text.size() && is_utf8_continuation(text[end])) --end;
  std::string result;
  for (std::string_view rest = text.substr(0, end); !rest.empty();) {
    const std::size_t control_length = get_leading_control_length(rest);
    result += control_length > 0 ? '?' : rest.front();
    rest.remove_prefix(std::max<std::size_t>(control_length, 1));
  }
  return text.size() > max_length ? result + "..." : result;
}

std::string percent_encode(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const bool is_unreserved = is_letter(c) || is_digit(c) || c == '.' || c == '_' || c == '-';
    result += is_unreserved ? std::string(1, c) : std::format("%{:02x}", static_cast<unsigned char>(c));
  }
  return result;
}

std::string percent_decode(std::string_view text) {
  std::string result;
  for (std::size_t index = 0; index < text.size(); ++index) {
    unsigned char code = text[index];
    if (code == '%' && index + 2 < text.size()) {
      std::from_chars(&text[index + 1], &text[index + 1] + 2, code, 16);
      index += 2;
    }
    result += static_cast<char>(code);
  }
  return result;
}

std::uint64_t hash_fnv1a(std::string_view text, std::uint64_t seed) {
  for (const char c : text) seed = (seed ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return seed;
}

}  // namespace snugjob
