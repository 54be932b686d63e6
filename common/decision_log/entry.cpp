#include "decision_log/entry.hpp"

#include <ctime>
#include <format>
#include <limits>

#include "base/strings.hpp"
#include "formats/json.hpp"
#include "formats/json_line.hpp"

namespace snugjob {
namespace {

constexpr int log_entry_version = 1;
constexpr std::size_t max_log_text_length = 256;

std::string truncate_log_string(std::string text) {
  return text.size() > max_log_text_length ? std::string(truncate_log_text(text)) : std::move(text);
}

template <typename Amount>
std::string format_amount_or_null(const std::optional<Amount>& amount) {
  return amount ? std::to_string(amount->value) : "null";
}

template <typename Amount>
std::string format_sizing(const Sizing<Amount>& sizing) {
  return format_json_object(
      {{"asked", format_amount_or_null(sizing.requested)},
       {"advised", format_amount_or_null(sizing.recommended)},
       {"given", format_amount_or_null(sizing.is_lowered() ? sizing.recommended : sizing.requested)},
       {"reason", format_json_string(to_string(sizing.reason))}});
}

template <typename Amount>
std::optional<Amount> get_optional_amount(const JsonNode& object, std::string_view key) {
  const auto node = object.find(key);
  return node ? std::optional(Amount{node->get_integer(0)}) : std::nullopt;
}

std::string get_optional_text(const JsonNode& object, std::string_view key) {
  const auto node = object.find(key);
  return node ? node->get_string() : "";
}

template <typename Amount>
Sizing<Amount> read_sizing(const JsonNode& node) {
  const auto reason = parse_reason(node.at("reason").get_string());
  if (!reason)
    throw node.make_error(std::format("unknown reason \"{}\"", sanitize_text(node.at("reason").get_string())));
  Sizing<Amount> sizing{*reason, get_optional_amount<Amount>(node, "asked"),
                        get_optional_amount<Amount>(node, "advised")};
  if (sizing.is_lowered() && !sizing.recommended)
    throw node.make_error(R"(the amount was lowered, but "advised" is missing)");
  return sizing;
}

}  // namespace

std::string_view truncate_log_text(std::string_view text) { return text.substr(0, max_log_text_length); }

DecisionEvent make_decision_event(Job&& job, Decision&& decision, uid_t uid) {
  decision.job_class = {decision.job_class.engine, truncate_log_string(std::move(decision.job_class.name))};
  return {.time = Seconds{std::time(nullptr)},
          .uid = uid,
          .name = truncate_log_string(std::move(job.identity.name)),
          .account = truncate_log_string(std::move(job.account)),
          .partitions = truncate_log_string(join(job.request.partitions, ",")),
          .memory = decision.new_memory ? decision.new_memory : job.request.memory,
          .is_update = job.is_update,
          .decision = std::move(decision)};
}

template <typename Amount>
Json::Value to_json(const Sizing<Amount>& sizing) {
  return JsonDocument("sizing", format_sizing(sizing)).get_root().raw();
}

template Json::Value to_json(const Sizing<MiB>&);
template Json::Value to_json(const Sizing<Cpus>&);

std::string format_log_entry(const DecisionEvent& event) {
  const Decision& decision = event.decision;
  JsonMembers json;
  const auto add_text = [&](const char* key, std::string_view text) {
    if (!text.empty()) json[key] = format_json_string(text);
  };
  json["version"] = std::to_string(log_entry_version);
  json["time"] = std::to_string(event.time.value);
  json["uid"] = std::to_string(event.uid);
  add_text("name", event.name);
  add_text("account", event.account);
  add_text("partitions", event.partitions);
  if (event.memory) json["memory_setting_mib"] = std::to_string(event.memory->amount.value);
  json["update"] = event.is_update ? "true" : "false";
  json["accepted"] = decision.rejected ? "false" : "true";
  add_text("fit", to_string(decision.fit));
  add_text("class", decision.job_class.name);
  add_text("engine", to_string(decision.job_class.engine));
  json["memory_mib"] = format_sizing(decision.memory);
  json["cpus"] = format_sizing(decision.cpus);
  if (decision.unprotected_reason) add_text("unprotected_because", describe_reason(*decision.unprotected_reason));
  if (decision.stamp) add_text("stamp", set_stamp("", *decision.stamp));
  if (decision.prediction)
    json["history"] = format_json_strings(format_prediction(*decision.prediction, decision.limit_mode));
  if (decision.rejection) {
    json["rejection"] = format_json_object({{"asked", format_json_string(decision.rejection->request_summary)},
                                            {"obstacles", format_json_strings(decision.rejection->rejection_reasons)}});
  }
  json["model_made"] = format_amount_or_null(event.model_created);
  add_text("config", std::format("{:016x}", event.config_version));
  return format_json_object(json) + "\n";
}

DecisionLogEntry parse_log_entry(std::string_view line) {
  const JsonDocument document("decision log", std::string(line));
  const JsonNode root = document.get_root();
  const JsonNode version = root.at("version");
  if (version.get_integer(1) > log_entry_version) {
    throw version.make_error(std::format("format version {} is newer than this release supports ({})",
                                         version.get_integer(1), log_entry_version));
  }
  const auto history_summary = root.find("history");
  return {.time = Seconds{root.at("time").get_integer(0)},
          .uid = static_cast<uid_t>(root.at("uid").get_integer(0, std::numeric_limits<uid_t>::max())),
          .job_id = get_optional_text(root, "job"),
          .name = get_optional_text(root, "name"),
          .memory_setting = get_optional_amount<MiB>(root, "memory_setting_mib"),
          .is_update = root.at("update").get_bool(),
          .rejected = !root.at("accepted").get_bool(),
          .never_fits = root.at("fit").get_string() == to_string(Fit::never),
          .memory = read_sizing<MiB>(root.at("memory_mib")),
          .cpus = read_sizing<Cpus>(root.at("cpus")),
          .stamp = get_optional_text(root, "stamp"),
          .job_class = get_optional_text(root, "class"),
          .unprotected_reason = get_optional_text(root, "unprotected_because"),
          .history_summary = history_summary ? history_summary->get_strings() : std::vector<std::string>{},
          .json = root.raw()};
}

}  // namespace snugjob
