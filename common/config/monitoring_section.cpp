#include "config/monitoring_section.hpp"

#include "config/config.hpp"
#include "formats/json.hpp"

namespace snugjob {

MonitoringConfig read_monitoring_config(const JsonNode& section, const Config& config) {
  section.check_keys({"record", "metrics_dir"});
  MonitoringConfig monitoring;
  if (const auto node = section.find("record")) monitoring.decision_log_enabled = node->get_bool();
  if (const auto node = section.find("metrics_dir")) monitoring.metrics_dir = resolve_path(config, node->get_string());
  return monitoring;
}

std::string get_metrics_directory(const Config& config) {
  return config.monitoring.metrics_dir.value_or(config.state_dir + "/metrics");
}

}  // namespace snugjob
