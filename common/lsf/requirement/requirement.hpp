// Parses resource requirement strings (the value of -R).
// Every string_view points into the parsed text, so that an edit can replace one substring and preserve all other
// bytes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/job/request.hpp"

namespace snugjob::lsf {

inline constexpr std::size_t max_requirement_length = 65536;

// One `name=amount/method` of an rusage section.
struct RusageTerm {
  std::string_view resource;
  std::string_view amount;  // of the first phase, if there are several
  std::optional<Per> per;
  bool is_multi_phase = false;
};

using RusageAlternative = std::vector<RusageTerm>;

struct Section {
  std::string_view text;  // includes the keyword and brackets, if there are any
  std::string_view body;
};

// A requirement without braces.
struct SimpleRequirement {
  std::optional<std::int64_t> task_count;  // its multiplier within a compound string
  std::vector<Section> selections;
  std::vector<std::vector<RusageAlternative>> usages;  // per rusage section, the alternatives separated by ||
  bool single_host = false;
  bool has_other_span = false;  // such as ptile, block or stripe
  std::string_view ptile;       // the number of span[ptile=N]
  std::vector<Section> affinities;
};

using CompoundRequirement = std::vector<SimpleRequirement>;

// Returns the alternatives, of which one must be met: at least one, each with at least one part. Returns nullopt if
// brackets or braces are malformed, or if `text` is longer than max_requirement_length.
std::optional<std::vector<CompoundRequirement>> parse_requirement(std::string_view text);

// Splits `text` at each `separator` outside brackets and quotes, and trims the substrings.
std::vector<std::string_view> split_outside_brackets(std::string_view text, std::string_view separator);

// Whether one pair of brackets, such as "()", encloses the whole text.
bool is_enclosed(std::string_view text, std::string_view brackets);

// Parses "task", "host" or "job", the method after the slash in "mem=4GB/task".
std::optional<Per> parse_reservation_method(std::string_view token);

// Returns the size in MiB, or nullopt if `text` is not a size, or has no suffix while `unit_mib` is unset.
std::optional<double> parse_size(std::string_view text, std::optional<double> unit_mib);

struct TextEdit {
  std::string_view target;  // a view into the edited text; targets must not overlap
  std::string replacement;
};

std::string apply_edits(std::string_view text, std::vector<TextEdit> edits);

}  // namespace snugjob::lsf
