#include "slurm/hostlist.hpp"

#include <algorithm>
#include <format>

#include "base/strings.hpp"

namespace snugjob::slurm {
namespace {

constexpr std::size_t max_host_name_length = 255;
constexpr std::ptrdiff_t max_ranges_per_name = 8;

std::string format_zero_padded(std::int64_t number, std::size_t width) {
  std::string digits = std::to_string(number);
  return digits.insert(0, width - std::min(width, digits.size()), '0');
}

// Expands `ranges` such as "01-03,7", keeping zero padding. Empty if malformed or over `max_count` numbers.
std::vector<std::string> expand_numbers(std::string_view ranges, std::size_t max_count) {
  std::vector<std::string> numbers;
  if (static_cast<std::size_t>(std::ranges::count(ranges, ',')) >= max_count) return {};
  for (const std::string_view range : split(ranges, ',')) {
    const auto [low_text, high_text] = split_once(range, '-');
    const auto low = parse_integer(low_text);
    const auto high = range.contains("-") ? parse_integer(high_text) : low;
    if (!low || high < low || low_text.size() > 18 ||
        static_cast<std::size_t>(*high - *low) >= max_count - numbers.size())
      return {};
    for (std::int64_t offset = 0; offset <= *high - *low; ++offset)
      numbers.push_back(format_zero_padded(*low + offset, low_text.size()));
  }
  return numbers;
}

// Expands one name such as "r[1-2]n[01-08]". Empty if `pattern` is malformed or exceeds a limit.
std::vector<std::string> expand_pattern(std::string_view pattern, std::size_t max_count) {
  if (std::ranges::count(pattern, '[') > max_ranges_per_name) return {};
  std::vector<std::string> names{""};
  for (std::size_t open = pattern.find('['); open != std::string_view::npos; open = pattern.find('[')) {
    const std::size_t close = pattern.find(']');
    if (close == std::string_view::npos || close < open || names.front().size() + open > max_host_name_length)
      return {};
    const std::vector<std::string> numbers =
        expand_numbers(pattern.substr(open + 1, close - open - 1), max_count / names.size());
    if (numbers.empty()) return {};
    std::vector<std::string> expanded;
    expanded.reserve(names.size() * numbers.size());
    for (const std::string& name : names) {
      for (const std::string& number : numbers)
        expanded.push_back(std::string(name).append(pattern.substr(0, open)).append(number));
    }
    names = std::move(expanded);
    pattern.remove_prefix(close + 1);
  }
  if (pattern.size() > max_host_name_length || pattern.contains("]")) return {};
  for (std::string& name : names) name += pattern;
  return names;
}

// Splits `host` into its prefix and numeric suffix.
std::pair<std::string_view, std::string_view> split_host_name(std::string_view host) {
  const std::size_t prefix_length = host.find_last_not_of("0123456789") + 1;
  return host.size() - prefix_length > 18 ? std::pair(host, std::string_view())
                                          : std::pair(host.substr(0, prefix_length), host.substr(prefix_length));
}

}  // namespace

std::optional<std::vector<std::string>> expand_hostlist(std::string_view text, std::size_t max_count) {
  std::vector<std::string> hosts;
  std::size_t start = 0;
  bool in_brackets = false;
  for (std::size_t index = 0; index <= text.size(); ++index) {
    if (index < text.size() && (text[index] == '[' || text[index] == ']')) in_brackets = text[index] == '[';
    if (index < text.size() && (in_brackets || (text[index] != ',' && !is_space(text[index])))) continue;
    const std::string_view pattern = text.substr(start, index - start);
    start = index + 1;
    if (pattern.empty()) continue;
    std::vector<std::string> names = expand_pattern(pattern, max_count - hosts.size());
    if (names.empty() || hosts.size() + names.size() > max_count) return {};
    hosts.insert(hosts.end(), std::make_move_iterator(names.begin()), std::make_move_iterator(names.end()));
  }
  return hosts;
}

std::string compress_hostlist(const std::vector<std::string>& hosts) {
  std::vector<std::string> groups;
  for (std::size_t next = 0; next < hosts.size();) {
    const std::size_t first = next;
    const std::string_view prefix = split_host_name(hosts[first]).first;
    const auto get_numeric_suffix = [&](std::size_t index) {
      return index < hosts.size() && split_host_name(hosts[index]).first == prefix
                 ? split_host_name(hosts[index]).second
                 : "";
    };
    std::vector<std::string> ranges;
    while (!get_numeric_suffix(next).empty()) {
      const std::string_view low = get_numeric_suffix(next);
      std::string_view high = low;
      while (get_numeric_suffix(++next) == format_zero_padded(parse_integer(high).value_or(0) + 1, low.size()))
        high = get_numeric_suffix(next);
      ranges.push_back(low == high ? std::string(low) : std::format("{}-{}", low, high));
    }
    next = std::max(next, first + 1);
    groups.push_back(next - first == 1 ? hosts[first] : std::format("{}[{}]", prefix, join(ranges, ",")));
  }
  return join(groups, ",");
}

}  // namespace snugjob::slurm
