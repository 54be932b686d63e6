// Parses the "monitoring" section of the configuration.
#pragma once

#include <optional>
#include <string>

namespace snugjob {

class JsonNode;
struct Config;

struct MonitoringConfig {
  bool decision_log_enabled = true;
  std::optional<std::string> metrics_dir;
};

MonitoringConfig read_monitoring_config(const JsonNode& section, const Config& config);

// Returns monitoring.metrics_dir if set, else state_dir + "/metrics".
std::string get_metrics_directory(const Config& config);

}  // namespace snugjob
