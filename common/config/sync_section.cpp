#include "config/sync_section.hpp"

#include "config/config.hpp"
#include "formats/json.hpp"

namespace snugjob {

HistoryConfig read_history_config(const JsonNode& section) {
  section.check_keys({"keep_days"});
  HistoryConfig history;
  if (const auto node = section.find("keep_days")) history.retention = days(node->get_integer(1, 36500));
  return history;
}

SyncConfig read_sync_config(const JsonNode& section) {
  section.check_keys({"scheduler", "interval_seconds", "most_resizes", "kill_budget", "kills_tolerated"});
  SyncConfig sync;
  if (const auto node = section.find("scheduler"))
    sync.scheduler = static_cast<Scheduler>(node->get_choice_index({"slurm", "lsf"}));
  if (const auto node = section.find("interval_seconds")) sync.interval = Seconds{node->get_integer(1, 86400)};
  if (const auto node = section.find("most_resizes")) sync.max_resizes = node->get_integer(0);
  if (const auto node = section.find("kill_budget")) sync.kill_budget = node->get_number(0, 1);
  if (const auto node = section.find("kills_tolerated")) sync.tolerated_kill_count = node->get_integer(0);
  return sync;
}

PrometheusConfig read_prometheus_config(const JsonNode& section, const Config& config) {
  section.check_keys(
      {"url", "memory_query", "cpu_query", "job_label", "step_seconds", "timeout_seconds", "ca_file", "token_file"});
  PrometheusConfig prometheus{.url = section.at("url").get_string()};
  if (const auto node = section.find("memory_query")) prometheus.memory_query = node->get_string();
  if (const auto node = section.find("cpu_query")) prometheus.cpu_query = node->get_string();
  if (const auto node = section.find("job_label")) prometheus.job_label = node->get_string();
  if (const auto node = section.find("step_seconds")) prometheus.step = Seconds{node->get_integer(1, 86400)};
  if (const auto node = section.find("timeout_seconds")) prometheus.timeout = Seconds{node->get_integer(1, 3600)};
  if (const auto node = section.find("ca_file")) prometheus.ca_file = resolve_path(config, node->get_string());
  if (const auto node = section.find("token_file")) prometheus.token_file = resolve_path(config, node->get_string());
  return prometheus;
}

}  // namespace snugjob
