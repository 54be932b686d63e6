#include "explain/job_explanation.hpp"

#include <algorithm>
#include <array>
#include <format>

#include "base/strings.hpp"
#include "core/annotations/original_request.hpp"
#include "explain/submission_explanation.hpp"
#include "formats/json.hpp"
#include "os/clock.hpp"

namespace snugjob {
namespace {

constexpr std::size_t max_history_line_length = 300;
constexpr const char* released_pending_state = "waiting";  // the JSON "state" of a pending job

std::string format_job_state(const ListedJob& listed_job) {
  constexpr std::array outcome_names{"completed", "out of memory", "failed", "timed out", "cancelled", "requeued"};
  if (listed_job.outcome) return outcome_names.at(static_cast<std::size_t>(*listed_job.outcome));
  if (listed_job.state == JobState::pending) return released_pending_state;
  return listed_job.state == JobState::running ? "running" : "finished";
}

void apply_log_entry(const DecisionLogEntry& log_entry, JobExplanation& explanation) {
  explanation.source = JobExplanation::Source::decision_log;
  explanation.memory = log_entry.memory;
  explanation.cpus = log_entry.cpus;
  explanation.has_cpu_reason = true;
  explanation.job_class = log_entry.job_class;
  explanation.unprotected_reason = log_entry.unprotected_reason;
  for (const std::string& line : log_entry.history_summary)
    explanation.history_lines.push_back(sanitize_text(line, max_history_line_length));
}

// The job counts as lowered only if `granted` is still set: sync, the guard or the owner may have restored the request.
template <typename Amount>
void update_sizing(Sizing<Amount>& sizing, std::optional<Amount> requested, std::optional<Amount> granted,
                   Reason reason_if_restored) {
  sizing.requested = requested;
  if (granted) {
    sizing = {Reason::lowered, requested, granted};
  } else if (sizing.is_lowered()) {
    sizing = {reason_if_restored, requested};
  }
}

template <typename Amount>
std::string format_requested_amount(const std::optional<Amount>& amount) {
  return amount ? to_string(*amount) : "not requested";
}

std::vector<std::string> format_pause_lines(const JobExplanation& explanation) {
  std::vector<std::string> lines;
  if (const auto& pause = explanation.pause) {
    lines.push_back(std::format("{} for {}{}, until other jobs free memory on its node; the time is added to its limit",
                                pause->has_begun ? "paused" : "its start has been delayed",
                                to_string(std::max(get_current_time() - pause->since, Seconds{0})),
                                pause->is_overdue ? " (overdue)" : ""));
  }
  const UsageReport usage = explanation.usage.value_or(UsageReport{});
  if (usage.return_count > 0)
    lines.push_back("it went back to the queue " + format_count(usage.return_count, "time") +
                    " before its script began");
  if (usage.start_delay > Seconds{0}) lines.push_back("its start was delayed by " + to_string(usage.start_delay));
  if (usage.pause_count > 0) {
    lines.push_back(std::format("it was paused {}, for {} in all", format_count(usage.pause_count, "time"),
                                to_string(usage.paused_time)));
  }
  return lines;
}

}  // namespace

JobExplanation make_job_explanation(const ListedJob& listed_job, const std::optional<DecisionLogEntry>& log_entry) {
  JobExplanation explanation{.id = listed_job.id,
                             .identity = listed_job.job.identity,
                             .state = format_job_state(listed_job),
                             .usage = listed_job.annotations.usage_report,
                             .pause = listed_job.find_current_pause()};
  const Request& request = listed_job.job.request;
  FinishedJob sizes{.node_count = request.min_nodes.value_or(1),
                    .requested_cpus = get_cpu_count(request),
                    .requested_memory = get_total_memory(request)};

  if (log_entry) apply_log_entry(*log_entry, explanation);
  auto stamp = listed_job.annotations.stamp;
  const bool is_edited = stamp && request.memory && was_edited_by_owner(*request.memory, *stamp);
  if (stamp) {
    explanation.source = JobExplanation::Source::stamp;
    // A stamp stores no recommendation, so the decision log's is valid only while the two reasons match.
    if (explanation.memory.reason != stamp->reason) explanation.memory = {stamp->reason};
    explanation.has_cpu_reason = log_entry || stamp->granted_cpus;
  } else if (log_entry) {
    stamp = find_stamp(log_entry->stamp);
  }
  const std::optional<MiB> current_memory = sizes.requested_memory;
  if (stamp) {
    explanation.limit = stamp->limit_mode;
    restore_request(sizes, *stamp);
  }
  const bool has_lending_failure = explanation.usage && explanation.usage->lending_failure;
  update_sizing(explanation.memory, sizes.requested_memory, sizes.granted_memory,
                has_lending_failure ? Reason::retry : Reason::update);
  update_sizing(explanation.cpus, sizes.requested_cpus, sizes.granted_cpus, Reason::update);
  if (is_edited) explanation.memory = {Reason::update, current_memory};
  return explanation;
}

JobExplanation make_job_explanation(const DecisionLogEntry& log_entry, const std::string& user) {
  JobExplanation explanation{
      .id = log_entry.job_id, .identity = {user, log_entry.name}, .state = "no longer known to the scheduler"};
  apply_log_entry(log_entry, explanation);
  if (const auto stamp = find_stamp(log_entry.stamp)) explanation.limit = stamp->limit_mode;
  return explanation;
}

std::string to_text(const JobExplanation& explanation) {
  const std::string state = explanation.state == released_pending_state ? "pending" : explanation.state;
  std::string text =
      std::format("job {} ({}, {}): {}\n", sanitize_text(explanation.id), sanitize_text(explanation.identity.user),
                  sanitize_text(explanation.identity.name), explanation.never_starts ? "can never start" : state);
  text += format_labelled_lines("reason", explanation.blocking_reasons);
  if (!explanation.job_class.empty()) text += format_labelled_lines("class", {sanitize_text(explanation.job_class)});
  if (explanation.source == JobExplanation::Source::none) {
    text += format_labelled_lines("memory", {format_requested_amount(explanation.memory.requested)});
  } else {
    text += format_labelled_lines(
        "memory",
        format_memory_lines(explanation.memory, sanitize_text(explanation.unprotected_reason), explanation.limit));
  }
  text +=
      format_labelled_lines("CPUs", {explanation.has_cpu_reason ? format_sizing(explanation.cpus)
                                                                : format_requested_amount(explanation.cpus.requested)});
  text += format_labelled_lines("history", explanation.history_lines);
  if (explanation.usage && explanation.usage->peak)
    text += format_labelled_lines("used", {to_string(*explanation.usage->peak) + " at its peak"});
  text += format_labelled_lines("waiting", format_pause_lines(explanation));
  if (explanation.usage && explanation.usage->lending_failure)
    text += format_labelled_lines("lending", {to_string(*explanation.usage->lending_failure)});
  if (explanation.source == JobExplanation::Source::none)
    text += "The job has no stamp, and no decision log entry for it is readable on this host.\n";
  return text;
}

Json::Value to_json(const JobExplanation& explanation) {
  constexpr std::array source_names{"none", "stamp", "record"};
  Json::Value json;
  json["id"] = explanation.id;
  json["user"] = explanation.identity.user;
  json["name"] = explanation.identity.name;
  json["state"] = explanation.state;
  json["source"] = source_names.at(static_cast<std::size_t>(explanation.source));
  json["class"] = explanation.job_class;
  json["memory_mib"] = to_json(explanation.memory);
  json["cpus"] = to_json(explanation.cpus);
  if (explanation.source == JobExplanation::Source::none) json["memory_mib"]["reason"] = Json::nullValue;
  if (!explanation.has_cpu_reason) json["cpus"]["reason"] = Json::nullValue;
  json["limit"] = explanation.limit == LimitMode::lend ? "lend" : "hard";
  if (!explanation.unprotected_reason.empty()) json["unprotected_because"] = explanation.unprotected_reason;
  json["history"] = to_json_array(explanation.history_lines);
  if (explanation.usage && explanation.usage->peak) json["peak_mib"] = explanation.usage->peak->value;
  if (explanation.usage && explanation.usage->lending_failure)
    json["setback"] = to_string(*explanation.usage->lending_failure);
  if (const auto& pause = explanation.pause) {
    json["pause"]["state"] = pause->has_begun ? "paused" : "start_delayed";
    json["pause"]["since"] = pause->since.value;
    json["pause"]["overdue"] = pause->is_overdue;
  }
  if (const auto& usage = explanation.usage) {
    json["pause_count"] = usage->pause_count;
    json["paused_seconds"] = usage->paused_time.value;
    json["start_delay_seconds"] = usage->start_delay.value;
    json["return_count"] = usage->return_count;
  }
  json["never_starts"] = explanation.never_starts;
  json["obstacles"] = to_json_array(explanation.blocking_reasons);
  return json;
}

}  // namespace snugjob
