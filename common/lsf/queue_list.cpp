#include "lsf/queue_list.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/strings.hpp"
#include "lsf/requirement/requirement.hpp"
#include "lsf/requirement/requirement_to_request.hpp"

namespace snugjob::lsf {
namespace {

// Parses "rack1/ node01+10 ~node02". Exclusions are dropped, which gives a superset of the hosts.
std::vector<std::string> parse_host_names(std::string_view text) {
  std::vector<std::string> names;
  for (const std::string& token : split_tokens(text)) {
    if (!token.starts_with('~')) names.push_back(token.substr(0, token.find_first_of("/+!")));
  }
  return names;
}

// The limit is "MAX", "MIN MAX" or "MIN DEFAULT MAX". Other limits may precede it on the same line.
void parse_task_limit(std::string_view header, std::string_view values, Queue& queue) {
  std::vector<std::int64_t> numbers;
  for (const std::string& token : split_tokens(values)) {
    const auto number = parse_integer(token);
    number > 0 ? numbers.push_back(*number) : numbers.clear();
  }
  if (numbers.empty() || numbers.size() > 3 || !(header.ends_with("TASKLIMIT") || header.ends_with("PROCLIMIT"))) {
    queue.min_tasks = unbounded;
    return;
  }
  queue.min_tasks = numbers.size() > 1 ? numbers.front() : 1;
  queue.max_tasks = numbers.back();
}

// Parses "[mem=30,100] [swp=50]". A single number is the maximum.
void parse_reservation_limit(std::string_view text, std::optional<double> unit_mib, Queue& queue) {
  for (const std::string& entry : split_tokens(text, "[]")) {
    const auto [resource, range] = split_once(entry, '=');
    if (trim(resource) != "mem") continue;
    const auto [first, second] = split_once(range, ',');
    const auto min_mib = range.contains(',') && !trim(first).empty() ? parse_size(trim(first), unit_mib) : 0.0;
    const auto max_mib = parse_size(trim(range.contains(',') ? second : first), unit_mib);
    queue.min_memory = min_mib ? round_up_mib(*min_mib) : MiB{unbounded};
    queue.max_memory = max_mib ? round_up_mib(*max_mib) : MiB{unbounded};
  }
}

class QueueParser {
 public:
  QueueParser(std::string_view name, bool is_profile, std::optional<double> unit_mib)
      : queue_{.name = std::string(name)}, is_profile_(is_profile), unit_mib_(unit_mib) {}

  void parse_line(std::string_view line, std::string_view next_line) {
    if (!has_left_description_) return parse_description_line(line);
    const auto [label, value] = split_once(line, ':');
    if (line.contains(" Closed:")) queue_.is_restricted = true;
    if (line.contains(':')) return parse_field(trim(label), trim(value));
    if (line.contains("MEMLIMIT")) queue_.has_memory_limit = true;
    if (line.contains("RUNLIMIT")) set_run_limit(parse_run_limit(line, next_line).value_or(RunLimit{}).duration);
    if (line.contains("TASKLIMIT") || line.contains("PROCLIMIT")) parse_task_limit(line, next_line, queue_);
  }

  // Without RESRSV_LIMIT, the rusage of a queue's RES_REQ is the most that a job may reserve.
  [[nodiscard]] Queue get_queue() const {
    Queue queue = queue_;
    queue.default_memory = round_up_mib(default_mib_.value_or(0));
    if (!is_profile_ && queue.max_memory.value == unbounded && default_mib_)
      queue.max_memory = round_up_mib(*default_mib_);
    return queue;
  }

 private:
  void parse_description_line(std::string_view line) {
    if (line.ends_with("This is the default queue.") || line.ends_with("This is one of the default queues."))
      queue_.is_default = true;
    has_left_description_ = line.starts_with("PARAMETERS") || line.starts_with("STATISTICS");
  }

  // The default limits precede the maximum limits, and have a heading only if there are any.
  void set_run_limit(Seconds limit) {
    if (!is_in_default_limits_) queue_.max_run_limit = limit;
    queue_.default_run_limit = std::min(queue_.default_run_limit, limit);
  }

  void parse_field(std::string_view label, std::string_view value) {
    if (label.ends_with(" LIMITS")) is_in_default_limits_ = label == "DEFAULT LIMITS";
    if (label == "JOB_STARTER") queue_.job_starter = value;
    if (label == "HOSTS") queue_.hosts = parse_host_names(value);
    if (label == "SEND_JOBS_TO" || (label == "HOSTS" && (value.contains('@') || value.contains("allremote"))))
      queue_.is_remote = true;
    if (label == "USERS" && value != "all" && value != "all users") queue_.is_restricted = true;
    if (label == "RESRSV_LIMIT") parse_reservation_limit(value, unit_mib_, queue_);
    if (label == "RES_REQ") parse_default_requirement(value);
  }

  void parse_default_requirement(std::string_view text) {
    const auto parsed = parse_requirement(text);
    if (!parsed || parsed->size() != 1 || parsed->front().size() != 1) {
      queue_.has_default_memory = text.contains("mem");
      return;
    }
    for (const RusageTerm& usage : find_usages(parsed->front().front(), "mem")) {
      queue_.has_default_memory = true;
      default_mib_ = std::max(default_mib_, parse_size(usage.amount, unit_mib_));
    }
  }

  Queue queue_;
  bool is_profile_;
  std::optional<double> unit_mib_;
  std::optional<double> default_mib_;
  bool has_left_description_ = false;
  bool is_in_default_limits_ = false;
};

}  // namespace

std::optional<RunLimit> parse_run_limit(std::string_view header, std::string_view values) {
  const std::vector<std::string> tokens = split_tokens(values);
  bool is_cpu_limit = header.find("CPULIMIT") < header.find("RUNLIMIT");
  for (std::size_t index = 1; index < tokens.size(); ++index) {
    if (tokens[index] != "min" || std::exchange(is_cpu_limit, false)) continue;
    const double minute_count = parse_double(tokens[index - 1]).value_or(0);
    if (minute_count <= 0 || minute_count > 1e9) return {};
    const bool has_host = index + 2 < tokens.size() && tokens[index + 1] == "of";
    return RunLimit{Seconds{std::llround(minute_count * 60)}, has_host ? tokens[index + 2] : ""};
  }
  return {};
}

std::vector<Queue> parse_queues(std::string_view text, std::optional<double> unit_mib) {
  std::vector<QueueParser> parsers;
  const std::vector<std::string> lines = split_tokens(strip_bom(text), "\r\n");
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const auto [label, value] = split_once(lines[index], ':');
    if ((label == "QUEUE" || label == "APPLICATION NAME") && split_tokens(value).size() == 1) {
      parsers.emplace_back(trim(value), label != "QUEUE", unit_mib);
    } else if (!parsers.empty()) {
      parsers.back().parse_line(trim(lines[index]), index + 1 < lines.size() ? std::string_view(lines[index + 1]) : "");
    }
  }
  std::vector<Queue> queues;
  queues.reserve(parsers.size());
  for (const QueueParser& parser : parsers) queues.push_back(parser.get_queue());
  return queues;
}

// IBM's LSF appends a group's administrators in parentheses.
HostGroups parse_host_groups(std::string_view text) {
  HostGroups groups;
  for (const std::string& line : split_tokens(text, "\r\n")) {
    const std::vector<std::string> names = parse_host_names(split_once(line, '(').first);
    if (names.size() > 1 && names.front() != "GROUP_NAME") groups[names.front()].assign(names.begin() + 1, names.end());
  }
  return groups;
}

}  // namespace snugjob::lsf
