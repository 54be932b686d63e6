#include "explain/submission_explanation.hpp"

#include <algorithm>
#include <format>

#include "base/strings.hpp"
#include "decision_log/entry.hpp"
#include "formats/json.hpp"

namespace snugjob {
namespace {

constexpr std::size_t max_listed_types = 10;

std::vector<std::string> format_node_type_lines(const std::vector<NodeType>& types) {
  std::vector<std::string> lines;
  for (const NodeType& type : types) {
    if (lines.size() == max_listed_types) {
      lines.push_back(std::format("and {} more", types.size() - max_listed_types));
      break;
    }
    lines.push_back(std::format("{}: {}{}{}", sanitize_text(type.name, 60),
                                type.cpus < Cpus{unbounded} ? to_string(type.cpus) : "CPU count unknown",
                                type.memory < MiB{unbounded} ? ", " + to_string(type.memory) : "",
                                type.price ? std::format(", price {}", *type.price) : ""));
  }
  return lines;
}

std::string_view describe_acceptance(const Decision& decision) {
  if (decision.fit == Fit::never) return "accepted, because fit.mode is \"observe\"";
  return decision.fit == Fit::fits ? "accepted: it fits" : "accepted: it is not known whether it fits";
}

}  // namespace

std::string format_labelled_lines(std::string_view label, const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += std::format("{:<9}{}\n", text.empty() ? label : "", line);
  return text;
}

template <typename Amount>
std::string format_sizing(const Sizing<Amount>& sizing) {
  const std::string requested = sizing.requested ? to_string(*sizing.requested) : "not requested";
  if (sizing.is_lowered())
    return std::format("{}, lowered to {}: {}", requested, to_string(*sizing.recommended),
                       describe_reason(sizing.reason));
  const std::string recommendation =
      sizing.recommended ? std::format("; {} recommended", to_string(*sizing.recommended)) : "";
  return std::format("{}, unchanged: {}{}", requested, describe_reason(sizing.reason), recommendation);
}

template std::string format_sizing(const Sizing<Cpus>&);

std::vector<std::string> format_memory_lines(const Sizing<MiB>& memory, std::string_view unprotected_reason,
                                             LimitMode limit) {
  std::vector<std::string> lines{format_sizing(memory)};
  if (!memory.recommended) return lines;
  if (!unprotected_reason.empty()) lines.push_back(std::format("it is unprotected because {}", unprotected_reason));
  if (limit == LimitMode::lend) lines.emplace_back("its limit stays as requested, so it can borrow the rest");
  return lines;
}

namespace {

std::string format_component(const ComponentExplanation& explanation) {
  const Decision& decision = explanation.decision;
  std::string rejection = explanation.rejection_message + "\n";
  if (decision.rejected) return rejection;
  std::string text = std::format("{}\n", describe_acceptance(decision));
  if (decision.rejection) return text + rejection;

  const JobClass& job_class = decision.job_class;
  const std::string engine = job_class.engine == Engine::none ? "" : std::format(" ({})", to_string(job_class.engine));
  text += format_labelled_lines("unknown", explanation.unknown_reasons);
  text += format_labelled_lines("request", {explanation.request_summary});
  text += format_labelled_lines(
      "class",
      {(job_class.name.empty() ? "none: the job name is not descriptive" : sanitize_text(job_class.name)) + engine});
  text += format_labelled_lines(
      "memory", format_memory_lines(decision.memory,
                                    decision.unprotected_reason ? describe_reason(*decision.unprotected_reason) : "",
                                    decision.limit_mode));
  text += format_labelled_lines("CPUs", {format_sizing(decision.cpus)});
  if (!explanation.lowered_flags.empty()) text += format_labelled_lines("becomes", {explanation.lowered_flags});
  if (decision.prediction)
    text += format_labelled_lines("history", format_prediction(*decision.prediction, decision.limit_mode));
  return text + format_labelled_lines(decision.fit == Fit::fits ? "fits" : "nodes",
                                      format_node_type_lines(explanation.fitting_types));
}

Json::Value make_component_json(const ComponentExplanation& explanation) {
  const Decision& decision = explanation.decision;
  Json::Value json;
  json["accepted"] = !decision.rejected;
  json["fit"] = std::string(to_string(decision.fit));
  json["asked"] = explanation.request_summary;
  json["class"] = decision.job_class.name;
  json["engine"] = std::string(to_string(decision.job_class.engine));
  json["memory_mib"] = to_json(decision.memory);
  json["cpus"] = to_json(decision.cpus);
  json["limit"] = decision.limit_mode == LimitMode::lend ? "lend" : "hard";
  json["lowered_flags"] = explanation.lowered_flags;
  if (decision.unprotected_reason)
    json["unprotected_because"] = std::string(describe_reason(*decision.unprotected_reason));
  if (decision.prediction)
    json["history"] = to_json_array(format_prediction(*decision.prediction, decision.limit_mode));
  if (decision.rejection) {
    json["rejection"]["message"] = explanation.rejection_message;
    json["rejection"]["obstacles"] = to_json_array(decision.rejection->rejection_reasons);
    json["rejection"]["hints"] = to_json_array(decision.rejection->hints);
    json["rejection"]["remedies"] = to_json_array(explanation.suggestions);
  }
  if (!explanation.unknown_reasons.empty()) json["unknown_because"] = to_json_array(explanation.unknown_reasons);
  Json::Value& types = json["fitting_types"] = Json::arrayValue;
  for (const NodeType& type : explanation.fitting_types) {
    Json::Value& entry = types.append(Json::objectValue);
    entry["name"] = type.name;
    if (type.cpus < Cpus{unbounded}) entry["cpus"] = type.cpus.value;
    if (type.memory < MiB{unbounded}) entry["memory_mib"] = type.memory.value;
    if (type.price) entry["price"] = *type.price;
  }
  return json;
}

// A heterogeneous job is accepted or rejected as a whole, so its first rejected component determines the result.
const ComponentExplanation& get_primary_component(const SubmissionExplanation& explanation) {
  const auto& components = explanation.components;
  const auto rejected =
      std::ranges::find_if(components, [](const auto& component) { return component.decision.rejected; });
  return rejected != components.end() ? *rejected : components.front();
}

}  // namespace

bool is_rejected(const SubmissionExplanation& explanation) {
  return get_primary_component(explanation).decision.rejected;
}

std::string to_text(const SubmissionExplanation& explanation) {
  const auto& components = explanation.components;
  if (is_rejected(explanation) || components.size() == 1) return format_component(get_primary_component(explanation));
  std::string text;
  for (std::size_t index = 0; index < components.size(); ++index)
    text += std::format("component {}, {}", index + 1, format_component(components[index]));
  return text;
}

Json::Value to_json(const SubmissionExplanation& explanation) {
  Json::Value json = make_component_json(get_primary_component(explanation));
  if (explanation.components.size() == 1) return json;
  for (const ComponentExplanation& component : explanation.components)
    json["components"].append(make_component_json(component));
  return json;
}

}  // namespace snugjob
