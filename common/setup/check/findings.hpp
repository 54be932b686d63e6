// The results of `check`, in the order in which the checks ran.
#pragma once

#include <json/value.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace snugjob {

// An error stops Slurm, rejects valid jobs, exposes private data, or disables a configured feature.
enum class Severity { ok, warning, error };

struct Finding {
  Severity severity;
  std::string topic;
  std::string message;
  std::string fix;  // empty for Severity::ok, or if the message includes the fix
};

class Findings {
 public:
  void add(Severity severity, std::string message, std::string fix) {
    items_.push_back({severity, topic_, std::move(message), std::move(fix)});
  }
  void add_ok(std::string message) { add(Severity::ok, std::move(message), ""); }
  void add_warning(std::string message, std::string fix) { add(Severity::warning, std::move(message), std::move(fix)); }
  void add_error(std::string message, std::string fix) { add(Severity::error, std::move(message), std::move(fix)); }

  // Records the findings of `check` under `topic`. An exception becomes an error finding, so later checks still run.
  template <typename Check>
  void run_check(std::string topic, const Check& check) {
    topic_ = std::move(topic);
    const std::size_t previous_count = items_.size();
    try {
      check();
    } catch (const std::exception& error) {
      add_error(error.what(), "correct the error, and run the check again");
    }
    if (items_.size() == previous_count) add_ok("OK");
  }

  [[nodiscard]] const std::vector<Finding>& items() const { return items_; }
  [[nodiscard]] std::int64_t count(Severity severity) const {
    return std::ranges::count(items_, severity, &Finding::severity);
  }

 private:
  std::string topic_;
  std::vector<Finding> items_;
};

std::string to_text(const Findings& findings);
Json::Value to_json(const Findings& findings);

}  // namespace snugjob
