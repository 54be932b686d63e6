#include "setup/check/findings.hpp"

#include <format>

#include "base/strings.hpp"

namespace snugjob {
namespace {

// Text output and JSON differ only in `error_name`: the released JSON value is "fault".
const char* get_severity_name(Severity severity, const char* error_name) {
  return severity == Severity::ok ? "ok" : severity == Severity::warning ? "warning" : error_name;
}

}  // namespace

std::string to_text(const Findings& findings) {
  std::string text;
  for (const auto& [severity, topic, message, fix] : findings.items()) {
    text += std::format("{:<8}{:<15}{}\n", get_severity_name(severity, "error"), topic, message);
    if (!fix.empty()) text += std::format("{:<23}fix: {}\n", "", fix);
  }
  return text + std::format("{}, {}\n", format_count(findings.count(Severity::error), "error"),
                            format_count(findings.count(Severity::warning), "warning"));
}

Json::Value to_json(const Findings& findings) {
  Json::Value result;
  result["faults"] = findings.count(Severity::error);
  result["warnings"] = findings.count(Severity::warning);
  for (const auto& [severity, topic, message, fix] : findings.items()) {
    Json::Value& entry = result["findings"].append(Json::objectValue);
    entry["severity"] = get_severity_name(severity, "fault");
    entry["topic"] = topic;
    entry["text"] = message;
    entry["mend"] = fix;
  }
  return result;
}

}  // namespace snugjob
