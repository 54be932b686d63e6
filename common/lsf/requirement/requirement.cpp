#include "lsf/requirement/requirement.hpp"

#include <algorithm>
#include <ranges>

#include "base/strings.hpp"

namespace snugjob::lsf {
namespace {

constexpr std::size_t no_position = std::string_view::npos;

// Returns the position after the character at `position`, or after the bracketed group or quoted string that it opens.
// Returns no_position if brackets or quotes are unbalanced.
std::size_t skip_item(std::string_view text, std::size_t position) {
  for (int depth = 0; position < text.size();) {
    const char c = text[position];
    if (c == '\'' || c == '"') position = text.find(c, position + 1);
    if (position == no_position) break;
    if (c == '(' || c == '[' || c == '{') ++depth;
    if (c == ')' || c == ']' || c == '}') --depth;
    ++position;
    if (depth <= 0) return depth == 0 ? position : no_position;
  }
  return no_position;
}

RusageTerm parse_rusage_term(std::string_view term) {
  const auto [resource, value] = split_once(term, '=');
  const auto [amount, method] = split_once(value, '/');
  RusageTerm usage{trim(resource), trim(amount), parse_reservation_method(trim(method))};
  if (is_enclosed(usage.amount, "()")) {
    usage.is_multi_phase = true;
    usage.amount = split_once(trim(usage.amount.substr(1, usage.amount.size() - 2)), ' ').first;
  }
  return usage;
}

std::vector<RusageAlternative> parse_rusage_alternatives(std::string_view body) {
  std::vector<RusageAlternative> alternatives;
  for (const std::string_view text : split_outside_brackets(body, "||")) {
    RusageAlternative& alternative = alternatives.emplace_back();
    for (const std::string_view group : split_outside_brackets(text, ",")) {
      for (const std::string_view term : split_outside_brackets(group, ":"))
        alternative.push_back(parse_rusage_term(term));
    }
  }
  return alternatives;
}

void read_span(std::string_view body, SimpleRequirement& requirement) {
  const auto [key, value] = split_once(body, '=');
  const auto number = parse_integer(trim(value));
  if (trim(key) == "hosts" && number == 1) {
    requirement.single_host = true;
    return;
  }
  requirement.has_other_span = true;
  if (trim(key) == "ptile" && number > 0) requirement.ptile = trim(value);
}

// Ignores order[], same[] and cu[], which can only rank hosts or narrow the set of candidates.
void read_section(std::string_view keyword, const Section& section, SimpleRequirement& requirement) {
  if (keyword == "select") requirement.selections.push_back(section);
  if (keyword == "rusage") requirement.usages.push_back(parse_rusage_alternatives(section.body));
  if (keyword == "span") read_span(section.body, requirement);
  if (keyword == "affinity") requirement.affinities.push_back(section);
}

void read_bare_selection(std::string_view text, SimpleRequirement& requirement) {
  text = trim(text);
  if (!text.empty()) requirement.selections.push_back({text, text});
}

std::optional<SimpleRequirement> parse_simple_requirement(std::string_view text) {
  SimpleRequirement requirement;
  std::size_t unparsed_start = 0;
  for (std::size_t position = 0, next_position = 0; position < text.size(); position = next_position) {
    next_position = skip_item(text, position);
    if (next_position == no_position || text[position] == '{') return {};
    if (text[position] != '[') continue;
    const std::string_view before = trim(text.substr(unparsed_start, position - unparsed_start));
    const auto keyword_length = std::ranges::distance(before | std::views::reverse | std::views::take_while(is_letter));
    if (keyword_length == 0) return {};
    const std::string_view keyword = before.substr(before.size() - keyword_length);
    const std::string_view bare_selection = trim(before.substr(0, before.size() - keyword_length));
    if (bare_selection.ends_with('|')) return {};  // alternatives without their braces
    read_bare_selection(bare_selection, requirement);
    read_section(
        keyword,
        {{keyword.data(), text.data() + next_position}, text.substr(position + 1, next_position - position - 2)},
        requirement);
    unparsed_start = next_position;
  }
  read_bare_selection(text.substr(unparsed_start), requirement);
  return requirement;
}

// Parses "4*{...} + {...}", or a simple requirement as a single part.
std::optional<CompoundRequirement> parse_compound_requirement(std::string_view text) {
  CompoundRequirement parts;
  const bool has_braces = text.contains("{");
  for (const std::string_view part : has_braces ? split_outside_brackets(text, "+") : std::vector{text}) {
    const auto factors = has_braces ? split_outside_brackets(part, "*") : std::vector{part};
    const std::string_view body = factors.back();
    auto requirement = parse_simple_requirement(is_enclosed(body, "{}") ? body.substr(1, body.size() - 2) : body);
    if (!requirement) return {};
    if (factors.size() > 1) requirement->task_count = parse_integer(factors.front());
    parts.push_back(*std::move(requirement));
  }
  return parts;
}

}  // namespace

std::optional<std::vector<CompoundRequirement>> parse_requirement(std::string_view text) {
  if (text.size() > max_requirement_length) return {};
  std::vector<CompoundRequirement> alternatives;
  const bool has_braces = trim(text).starts_with('{');
  for (std::string_view alternative : has_braces ? split_outside_brackets(text, "||") : std::vector{text}) {
    if (has_braces) alternative = split_outside_brackets(alternative, "@").front();  // ignore the "@delay" suffix
    if (is_enclosed(alternative, "{}")) alternative = alternative.substr(1, alternative.size() - 2);
    auto parts = parse_compound_requirement(alternative);
    if (!parts) return {};
    alternatives.push_back(*std::move(parts));
  }
  return alternatives;
}

std::vector<std::string_view> split_outside_brackets(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> substrings;
  std::size_t start = 0;
  for (std::size_t position = 0; position < text.size();) {
    if (text.substr(position).starts_with(separator)) {
      substrings.push_back(trim(text.substr(start, position - start)));
      start = position += separator.size();
    } else {
      position = skip_item(text, position);
    }
  }
  substrings.push_back(trim(text.substr(start)));
  return substrings;
}

bool is_enclosed(std::string_view text, std::string_view brackets) {
  return text.starts_with(brackets.front()) && text.ends_with(brackets.back()) && skip_item(text, 0) == text.size();
}

std::optional<Per> parse_reservation_method(std::string_view token) {
  if (token == "task") return Per::task;
  if (token == "host") return Per::node;
  if (token == "job") return Per::job;
  return {};
}

std::optional<double> parse_size(std::string_view text, std::optional<double> unit_mib) {
  if (text.empty() || (!unit_mib && !is_letter(text.back()))) return {};
  return parse_mebibytes(text, UnitBase::binary, unit_mib.value_or(1));
}

std::string apply_edits(std::string_view text, std::vector<TextEdit> edits) {
  std::erase_if(edits,
                [](const TextEdit& edit) { return edit.target.empty(); });  // such as the amount of "rusage[mem]"
  std::ranges::sort(edits, [](const TextEdit& a, const TextEdit& b) { return a.target.data() < b.target.data(); });
  std::string result;
  const char* copy_start = text.data();
  for (const TextEdit& edit : edits) {
    result.append(copy_start, edit.target.data()).append(edit.replacement);
    copy_start = edit.target.data() + edit.target.size();
  }
  return result.append(copy_start, text.data() + text.size());
}

}  // namespace snugjob::lsf
