#include "lsf/bjobs.hpp"

#include <format>
#include <unordered_map>
#include <unordered_set>

#include "base/strings.hpp"
#include "lsf/queue_list.hpp"

namespace snugjob::lsf {
namespace {

// Parses the lines of one job, whose fields have the form ", Label <value>".
class EntryParser {
 public:
  explicit EntryParser(std::string_view text) : text_(text) {}

  [[nodiscard]] bool is_ambiguous() const { return ambiguous_; }

  // A value may contain '>', so it ends only at a '>' followed by the next field or the end of the line.
  std::string get_field(std::string_view label) {
    const std::string prefix = std::format(", {} <", label);
    const std::size_t start = find_unique(prefix);
    if (start == std::string_view::npos) return {};
    const std::string_view rest = split_once(text_.substr(start + prefix.size()), '\n').first;
    for (std::size_t end = rest.find('>'); end != std::string_view::npos; end = rest.find('>', end + 1)) {
      const std::string_view trailing_text = trim(rest.substr(end + 1));
      const bool field_follows = trailing_text.starts_with(", ") &&
                                 (is_digit(trailing_text[2]) || to_lower(trailing_text[2]) != trailing_text[2]);
      if (trailing_text.empty() || trailing_text == ";" || field_follows) return std::string(rest.substr(0, end));
    }
    ambiguous_ = true;
    return {};
  }

  // Returns the "2-4" of ", 2-4 Task(s)" on the "Submitted from" line. LSF before 9.1.3 prints "Processors Requested".
  std::string_view get_slot_range() {
    const std::size_t start = find_unique(": Submitted from host <");
    const std::string_view line = start == std::string_view::npos ? "" : split_once(text_.substr(start), '\n').first;
    const std::size_t end = std::min(line.rfind(" Task(s)"), line.rfind(" Processors Requested"));
    return end == std::string_view::npos ? "" : line.substr(0, end).substr(line.rfind(' ', end - 1) + 1);
  }

  [[nodiscard]] std::string_view get_pending_reason() const {
    const std::size_t start = text_.rfind("\n PENDING REASONS:");
    if (start == std::string_view::npos) return {};
    return trim(split_once(split_once(text_.substr(start + 1), '\n').second, '\n').first);
  }

  [[nodiscard]] std::string_view get_event_timestamp(std::string_view event) const {
    const std::size_t end = text_.rfind(event);
    return end == std::string_view::npos ? "" : text_.substr(0, end).substr(text_.rfind('\n', end) + 1);
  }

  // The limits follow the "Submitted from" line, and so any text of the job's command.
  [[nodiscard]] std::optional<RunLimit> get_run_limit() const {
    const std::size_t position = text_.find(" RUNLIMIT", text_.find('\n', text_.rfind(": Submitted from host <")));
    if (position == std::string_view::npos) return {};
    const auto [header, rest] = split_once(text_.substr(text_.rfind('\n', position) + 1), '\n');
    return parse_run_limit(header, header.contains(" min") ? header : split_once(rest, '\n').first);
  }

 private:
  std::size_t find_unique(std::string_view substring) {
    const std::size_t position = text_.find(substring);
    if (position != std::string_view::npos && text_.find(substring, position + 1) != std::string_view::npos)
      ambiguous_ = true;
    return position;
  }

  std::string_view text_;
  bool ambiguous_ = false;
};

// Accepts one text form per job id (no leading zeros), and never 0, which bkill treats as "all jobs".
bool is_canonical_id(std::string_view id) {
  const auto [number, rest] = split_once(id, '[');
  const std::int64_t job_id = parse_integer(number).value_or(0);
  const std::int64_t index = parse_integer(split_once(rest, ']').first).value_or(0);
  return job_id > 0 && id == (index > 0 ? std::format("{}[{}]", job_id, index) : std::to_string(job_id));
}

std::optional<BjobsEntry> parse_entry(std::string_view id, std::string_view text) {
  EntryParser parser(text);
  const auto [min_tasks, max_tasks] = split_once(parser.get_slot_range(), '-');
  BjobsEntry job{.id = std::string(id),
                 .user = parser.get_field("User"),
                 .status = parser.get_field("Status"),
                 .pending_reason = std::string(parser.get_pending_reason()),
                 .start_time = std::string(parser.get_event_timestamp(": Started ")),
                 .submit_time = std::string(parser.get_event_timestamp(": Submitted from host <")),
                 .options = {.name = parser.get_field("Job Name"),
                             .description = parser.get_field("Job Description"),
                             .project = parser.get_field("Project"),
                             .queues = parser.get_field("Queue"),
                             .hosts = join(split_tokens(parser.get_field("Specified Hosts"), " ,<>"), " "),
                             .requirement = parser.get_field("Requested Resources"),
                             .gpu = parser.get_field("Requested GPU"),
                             .min_tasks = std::string(min_tasks),
                             .max_tasks = std::string(max_tasks.empty() ? min_tasks : max_tasks),
                             .profile = parser.get_field("Application"),
                             .command = parser.get_field("Command")}};
  if (auto limit = parser.get_run_limit()) {
    job.options.run_seconds = std::to_string(limit->duration.value);
    job.run_limit_host = std::move(limit->host);
  }
  if (parser.is_ambiguous() || !is_canonical_id(id) || job.user.empty() || job.status.empty()) return {};
  return job;
}

}  // namespace

bool has_same_request(const BjobsEntry& a, const BjobsEntry& b) {
  JobOptions options = b.options;
  options.name = a.options.name;  // it ends in the element's index
  return a.options == options && a.status == b.status;
}

std::vector<BjobsEntry> parse_bjobs(std::string_view text) {
  constexpr std::string_view prefix = "\nJob <";
  std::vector<BjobsEntry> jobs;
  std::unordered_map<std::string_view, int> id_counts;
  const std::string listing = "\n" + std::string(text);
  for (std::size_t start = listing.find(prefix), end = 0; start != std::string::npos; start = end) {
    end = listing.find(prefix, start + 1);
    const std::string_view entry = std::string_view(listing).substr(start, end - start).substr(prefix.size());
    const std::string_view id = split_once(entry, '>').first;
    ++id_counts[id];
    if (auto job = parse_entry(id, entry)) jobs.push_back(*std::move(job));
  }
  // Passed to bmod or bkill, an array's id without an index would address all of its elements.
  std::unordered_set<std::string_view> array_ids;
  for (const auto& [id, count] : id_counts) {
    if (id.contains("[")) array_ids.insert(split_once(id, '[').first);
  }
  std::erase_if(jobs, [&](const BjobsEntry& job) { return id_counts.at(job.id) > 1 || array_ids.contains(job.id); });
  return jobs;
}

}  // namespace snugjob::lsf
