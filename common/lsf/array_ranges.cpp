#include "lsf/array_ranges.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <set>

#include "base/strings.hpp"

namespace snugjob::lsf {
namespace {

// volclava's bmod refuses an index list of about 220 characters.
constexpr std::size_t max_argument_length = 180;

void append_ranges(std::string_view array_id, const std::set<std::int64_t>& indices, std::vector<JobIdRange>& ranges) {
  for (auto next = indices.begin(); next != indices.end();) {
    JobIdRange range{.argument = std::string(array_id)};
    while (next != indices.end() && (range.ids.empty() || range.argument.size() < max_argument_length)) {
      range.argument += range.ids.empty() ? '[' : ',';
      const std::int64_t first = *next;
      std::int64_t last = first - 1;
      for (; next != indices.end() && *next - 1 == last; ++next) {
        last = *next;
        range.ids.push_back(std::format("{}[{}]", array_id, last));
      }
      range.argument += first == last ? std::to_string(first) : std::format("{}-{}", first, last);
    }
    range.argument += ']';
    ranges.push_back(std::move(range));
  }
}

}  // namespace

std::int64_t get_array_index(std::string_view text) {
  const std::size_t bracket_position = text.rfind('[');
  if (!text.ends_with(']') || bracket_position == std::string_view::npos) return 0;
  text.remove_suffix(1);
  return std::max<std::int64_t>(0, parse_integer(text.substr(bracket_position + 1)).value_or(0));
}

std::vector<JobIdRange> merge_job_ids(const std::vector<std::string>& ids) {
  std::vector<JobIdRange> ranges;
  std::map<std::string_view, std::set<std::int64_t>> indices_by_array;
  for (const std::string& id : ids) {
    if (const std::int64_t index = get_array_index(id); index > 0) {
      indices_by_array[split_once(id, '[').first].insert(index);
    } else {
      ranges.push_back({id, {id}});
    }
  }
  for (const auto& [array_id, indices] : indices_by_array) append_ranges(array_id, indices, ranges);
  return ranges;
}

}  // namespace snugjob::lsf
