#include "scheduler/lsf_listing.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <random>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "core/job/finished_job.hpp"
#include "lsf/array_ranges.hpp"
#include "site/lsf_commands.hpp"

namespace snugjob {
namespace {

constexpr std::size_t min_sampled_array_size = 500;
constexpr std::size_t sample_interval = 100;
constexpr std::size_t max_arguments_per_call = 500;

std::string run_bjobs(const LsfConfig& config, std::vector<std::string> arguments,
                      const std::optional<std::string>& id = {}) {
  arguments.insert(arguments.begin(), {"bjobs", "-u", "all"});
  if (id) arguments.push_back(*id);
  return run_lsf_command(config, std::move(arguments));
}

enum class BriefFields { user, status_and_name };

// Converts bjobs's default format, which has 7 characters of the user and the last 10 of the job name. Those are too
// few to imitate a row. A user name that may be truncated gets a '*'.
std::string convert_default_listing(std::string_view listing, BriefFields brief_fields) {
  constexpr std::size_t min_field_count = 9;  // the last three are the submit time
  constexpr std::size_t user_width = 7;
  std::string rows;
  for (const std::string_view line : split(listing, '\n')) {
    const std::vector<std::string> fields = split_tokens(line);
    if (fields.size() < min_field_count) continue;
    rows += brief_fields == BriefFields::user
                ? std::format("{} {}{}\n", fields[0], fields[1], fields[1].size() == user_width ? "*" : "")
                : std::format("{} {} {}\n", fields[0], fields[2], fields[fields.size() - 4]);
  }
  return rows;
}

// Returns one row for each job or array element, which begins with the job id. volclava's `bjobs -o` crashes on more
// than about 650 rows.
std::vector<std::string> list_brief_rows(const LsfConfig& config, BriefFields fields,
                                         const std::optional<std::string>& id) {
  try {
    return split_tokens(
        run_bjobs(config, {"-o", fields == BriefFields::user ? "jobid user" : "jobid stat job_name"}, id), "\n");
  } catch (const SchedulerError&) {
    return split_tokens(convert_default_listing(run_bjobs(config, {}, id), fields), "\n");
  }
}

// A job, or all the elements of an array.
struct SubmissionSummary {
  std::vector<std::string> users;
  std::size_t position = 0;  // in bjobs's order
  std::size_t element_count = 0;
};

using SubmissionSummaries = std::map<std::string, SubmissionSummary>;

// No user text can imitate a row of this listing.
SubmissionSummaries list_submissions(const LsfConfig& config, const std::optional<std::string>& id) {
  SubmissionSummaries summaries;
  for (const std::string& line : list_brief_rows(config, BriefFields::user, id)) {
    const std::vector<std::string> fields = split_tokens(line);
    if (fields.size() != 2 || parse_integer(fields[0]) <= 0) continue;
    SubmissionSummary& summary =
        summaries.try_emplace(fields[0], SubmissionSummary{{}, summaries.size()}).first->second;
    if (!std::ranges::contains(summary.users, fields[1])) summary.users.push_back(fields[1]);
    ++summary.element_count;
  }
  return summaries;
}

// User text can imitate another user's job in `bjobs -UF`.
void remove_unverified_entries(const SubmissionSummaries& summaries, std::vector<lsf::BjobsEntry>& entries) {
  std::erase_if(entries, [&](const lsf::BjobsEntry& entry) {
    const auto summary = summaries.find(get_submission_id(entry.id));
    const auto is_owner = [&](std::string_view user) {
      return user.ends_with('*') ? entry.user.starts_with(user.substr(0, user.size() - 1)) : entry.user == user;
    };
    return summary == summaries.end() || std::ranges::none_of(summary->second.users, is_owner);
  });
}

// The ids of an array's elements, each list in order of index.
struct ArrayElements {
  std::vector<std::string> pending_ids;
  std::vector<std::string> other_ids;
};

// volclava has no jobindex field, so the index comes from the job name. Returns nullopt if a row has none.
std::optional<ArrayElements> list_array_elements(const LsfConfig& config, const std::string& array_id) {
  std::map<std::int64_t, bool> is_pending_by_index;
  for (const std::string& line : list_brief_rows(config, BriefFields::status_and_name, array_id)) {
    if (line.starts_with("JOBID")) continue;
    const std::vector<std::string> fields = split_tokens(line);
    const std::int64_t index = lsf::get_array_index(trim(line));
    if (fields.size() < 3 || fields[0] != array_id || index == 0) return {};
    is_pending_by_index[index] = fields[1] == "PEND" || fields[1] == "PSUSP";
  }
  ArrayElements elements;
  for (const auto& [index, is_pending] : is_pending_by_index)
    (is_pending ? elements.pending_ids : elements.other_ids).push_back(std::format("{}[{}]", array_id, index));
  return elements;
}

// Returns the first and the last position below `size`, and every sample_interval-th from a random offset. An element
// that differs from its neighbours is therefore found in a later cycle.
std::vector<std::size_t> select_sample_positions(std::size_t size) {
  std::vector<std::size_t> positions;
  const std::size_t offset = std::random_device()() % sample_interval;
  for (std::size_t position = 0; position < size; ++position) {
    if (position == 0 || position + 1 == size || position % sample_interval == offset) positions.push_back(position);
  }
  return positions;
}

std::vector<lsf::BjobsEntry> sample_array(const LsfConfig& config, const ArrayElements& elements) {
  const std::vector<std::string>& pending_ids = elements.pending_ids;
  const std::vector<std::size_t> positions = select_sample_positions(pending_ids.size());
  std::vector<std::string> sampled_ids = elements.other_ids;
  for (const std::size_t position : positions) sampled_ids.push_back(pending_ids[position]);
  std::unordered_map<std::string, lsf::BjobsEntry> samples;
  for (const lsf::BjobsEntry& entry : read_lsf_jobs(config, sampled_ids)) samples.emplace(entry.id, entry);

  std::vector<lsf::BjobsEntry> entries(std::from_range, samples | std::views::values);
  std::vector<std::string> unread_ids;
  for (const auto [first, last] : positions | std::views::pairwise) {
    const auto before = samples.find(pending_ids[first]);
    const auto after = samples.find(pending_ids[last]);
    const bool are_equal =
        before != samples.end() && after != samples.end() && has_same_request(before->second, after->second);
    for (std::size_t position = first + 1; position < last; ++position) {
      if (!are_equal) {
        unread_ids.push_back(pending_ids[position]);
        continue;
      }
      lsf::BjobsEntry& entry = entries.emplace_back(before->second);
      entry.id = pending_ids[position];
      entry.is_inferred = true;
    }
  }
  entries.append_range(read_lsf_jobs(config, unread_ids));
  return entries;
}

}  // namespace

std::vector<lsf::BjobsEntry> list_lsf_jobs(const LsfConfig& config, const std::optional<std::string>& id) {
  std::vector<lsf::BjobsEntry> entries = lsf::parse_bjobs(run_bjobs(config, {"-UF"}, id));
  remove_unverified_entries(list_submissions(config, id), entries);
  return entries;
}

std::vector<lsf::BjobsEntry> sample_lsf_jobs(const LsfConfig& config) {
  const SubmissionSummaries summaries = list_submissions(config, {});
  std::vector<lsf::BjobsEntry> entries;
  std::vector<std::string> unsampled_ids;
  for (const auto& [id, summary] : summaries) {
    const auto elements =
        summary.element_count >= min_sampled_array_size ? list_array_elements(config, id) : std::nullopt;
    elements ? entries.append_range(sample_array(config, *elements)) : unsampled_ids.push_back(id);
  }
  entries.append_range(unsampled_ids.size() == summaries.size() ? lsf::parse_bjobs(run_bjobs(config, {"-UF"}))
                                                                : read_lsf_jobs(config, unsampled_ids));
  remove_unverified_entries(summaries, entries);

  // An entry that appears in the output of two commands may have been imitated in one of them.
  std::unordered_map<std::string, int> id_counts;
  for (const lsf::BjobsEntry& entry : entries) ++id_counts[entry.id];
  std::vector<std::pair<std::pair<std::size_t, std::int64_t>, lsf::BjobsEntry*>> order;
  for (lsf::BjobsEntry& entry : entries) {
    if (id_counts.at(entry.id) == 1)
      order.push_back({{summaries.at(get_submission_id(entry.id)).position, lsf::get_array_index(entry.id)}, &entry});
  }
  std::ranges::sort(order);
  std::vector<lsf::BjobsEntry> ordered_entries;
  ordered_entries.reserve(order.size());
  for (lsf::BjobsEntry* entry : order | std::views::values) ordered_entries.push_back(std::move(*entry));
  return ordered_entries;
}

// The outputs are parsed as one, so that parse_bjobs() sees every duplicate id.
std::vector<lsf::BjobsEntry> read_lsf_jobs(const LsfConfig& config, const std::vector<std::string>& ids) {
  std::string output;
  const std::vector<lsf::JobIdRange> ranges = lsf::merge_job_ids(ids);
  for (const auto batch : ranges | std::views::chunk(max_arguments_per_call)) {
    std::vector<std::string> arguments{"-UF"};
    for (const lsf::JobIdRange& range : batch) arguments.push_back(range.argument);
    output.append(run_bjobs(config, std::move(arguments))).append("\n");
  }
  std::vector<lsf::BjobsEntry> entries = lsf::parse_bjobs(output);
  const std::unordered_set<std::string_view> requested_ids(ids.begin(), ids.end());
  std::erase_if(entries, [&](const lsf::BjobsEntry& entry) {
    return !requested_ids.contains(entry.id) && !requested_ids.contains(get_submission_id(entry.id));
  });
  return entries;
}

}  // namespace snugjob
