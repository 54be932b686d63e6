#include "slurm/conf_line.hpp"

#include <algorithm>
#include <array>
#include <format>

#include "base/strings.hpp"
#include "slurm/hostlist.hpp"
#include "slurm/values.hpp"

namespace snugjob::slurm {
namespace {

// slurm.conf has about 300 keys.
constexpr std::size_t max_pairs = 1024;

constexpr auto key_aliases =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"procs", "cpus"},
                                                                  {"cputot", "cpus"},
                                                                  {"feature", "features"},
                                                                  {"availablefeatures", "features"},
                                                                  {"shared", "oversubscribe"},
                                                                  {"files", "file"}});

template <typename Predicate>
std::string_view take_while(std::string_view& text, const Predicate& predicate) {
  const std::string_view prefix(text.begin(), std::find_if_not(text.begin(), text.end(), predicate));
  text.remove_prefix(prefix.size());
  return prefix;
}

std::string_view take_token(std::string_view& text) {
  return take_while(text, [](char c) { return !is_space(c); });
}

std::string_view take_value(std::string_view& text) {
  const std::size_t closing_quote = text.starts_with('"') ? text.find('"', 1) : std::string_view::npos;
  if (closing_quote == std::string_view::npos ||
      (closing_quote + 1 < text.size() && !is_space(text[closing_quote + 1])))
    return take_token(text);
  return std::exchange(text, text.substr(closing_quote + 1)).substr(1, closing_quote - 1);
}

}  // namespace

ConfLine ConfLine::parse(std::string_view line, std::string location, bool strict) {
  ConfLine conf_line(std::move(location));
  conf_line.pairs_.reserve(8);
  for (line = trim(line); !line.empty(); take_while(line, is_space)) {
    std::string_view rest = line;
    const std::string_view key =
        take_while(rest, [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '.'; });
    if (strict) take_while(rest, is_space);
    if (key.empty() || !rest.starts_with('=')) {
      const std::string_view token = take_token(line);
      if (strict)
        throw InputError(conf_line.location_,
                         std::format("expected Key=Value, found \"{}\"", sanitize_text(token, 40)));
      continue;
    }
    line = rest.substr(1);
    if (strict) take_while(line, is_space);
    const std::string_view value = take_value(line);
    std::string name = to_lowercase(key);
    // The first value wins: free text, such as Reason, may contain "Key=Value", but follows the real keys.
    if (strict || !conf_line.find(name)) conf_line.set(std::move(name), std::string(value));
  }
  return conf_line;
}

void ConfLine::set(std::string key, std::string value) {
  for (const auto& [alias, name] : key_aliases) {
    if (key == alias) key = name;
  }
  const auto existing = std::ranges::find_if(pairs_, [&](const auto& pair) { return pair.first == key; });
  if (existing != pairs_.end()) {
    existing->second = std::move(value);
  } else if (pairs_.size() < max_pairs) {
    pairs_.emplace_back(std::move(key), std::move(value));
  } else {
    throw InputError(location_, std::format("more than {} different keys", max_pairs));
  }
}

void ConfLine::apply_defaults(const ConfLine& defaults) {
  for (const auto& [key, value] : defaults.pairs_) {
    if (!find(key)) set(key, value);
  }
}

std::optional<std::string_view> ConfLine::find(std::string_view key) const {
  for (const auto& [name, value] : pairs_) {
    if (name == key && value != "(null)" && value != "N/A") return value;
  }
  return {};
}

std::optional<std::int64_t> ConfLine::get_integer(std::string_view key) const {
  const auto value = find(key);
  if (!value || is_unlimited(*value)) return {};
  // Slurm takes a final K, and no other unit.
  const bool has_valid_suffix = !value->empty() && (is_digit(value->back()) || to_lower(value->back()) == 'k');
  if (const auto count = has_valid_suffix ? parse_count(*value) : std::nullopt) return count;
  throw make_value_error(key, "a whole number");
}

std::optional<std::int64_t> ConfLine::get_positive_integer(std::string_view key) const {
  const auto value = get_integer(key);
  return value > 0 ? value : std::nullopt;
}

bool ConfLine::get_bool(std::string_view key) const {
  const std::string value = to_lowercase(get_string(key));
  return value == "yes" || value == "up" || value == "true" || value == "1";
}

bool ConfLine::value_contains(std::string_view key, std::string_view lowercase_substring) const {
  return to_lowercase(get_string(key)).contains(lowercase_substring);
}

std::vector<std::string> ConfLine::get_hosts(std::string_view key) const {
  if (auto names = expand_hostlist(get_string(key))) return *std::move(names);
  throw make_value_error(key, std::format("a list of at most {} names, such as n[01-16],login", max_hosts));
}

InputError ConfLine::make_value_error(std::string_view key, std::string_view expected) const {
  return {location_, std::format("{}={}: expected {}", key, sanitize_text(get_string(key), 60), expected)};
}

}  // namespace snugjob::slurm
