#include "config/config.hpp"

#include <cstdlib>

#include "base/strings.hpp"
#include "config/instance_types_section.hpp"
#include "config/model_section.hpp"
#include "config/policy_section.hpp"
#include "formats/json.hpp"
#include "os/file.hpp"

namespace snugjob {
namespace {

struct Section {
  const char* key;
  void (*read)(const JsonNode&, Config&);
};

void read_enabled_flag(const JsonNode& node, Config& config) {
  config.enabled = node.get_bool();
  if (!config.enabled) config.policy.fit = config.policy.memory.mode = config.policy.cpu.mode = Mode::off;
}

// Sections are read in this order, regardless of their order in the file: "enabled" overrides the modes before it.
constexpr Section sections[] = {
    {"slurm_conf",
     [](const JsonNode& node, Config& config) { config.slurm_conf = resolve_path(config, node.get_string()); }},
    {"instance_types", [](const JsonNode& node, Config& config) { config.instance_types = read_instance_types(node); }},
    {"lsf", [](const JsonNode& node, Config& config) { config.lsf = read_lsf_config(node, config); }},
    {"arvados", add_arvados_types},
    {"state_dir",
     [](const JsonNode& node, Config& config) { config.state_dir = resolve_path(config, node.get_string()); }},
    {"fit", [](const JsonNode& node, Config& config) { config.policy.fit = read_fit_mode(node); }},
    {"memory", [](const JsonNode& node, Config& config) { config.policy.memory = read_memory_policy(node); }},
    {"cpu", [](const JsonNode& node, Config& config) { config.policy.cpu = read_cpu_policy(node); }},
    {"classes", [](const JsonNode& node, Config& config) { config.policy.classes = read_class_rules(node); }},
    {"model", read_model_settings},
    {"distribution", read_distribution},
    {"rollout", [](const JsonNode& node, Config& config) { config.policy.rollout = read_rollout(node); }},
    {"enabled", read_enabled_flag},
    {"job_defense_shield",
     [](const JsonNode& node, Config& config) { config.policy.has_job_defense_shield = node.get_bool(); }},
    {"monitoring",
     [](const JsonNode& node, Config& config) { config.monitoring = read_monitoring_config(node, config); }},
    {"history", [](const JsonNode& node, Config& config) { config.history = read_history_config(node); }},
    {"sync", [](const JsonNode& node, Config& config) { config.sync = read_sync_config(node); }},
    {"prometheus",
     [](const JsonNode& node, Config& config) { config.prometheus = read_prometheus_config(node, config); }},
};

}  // namespace

std::string get_config_path(const std::optional<std::string>& explicit_path) {
  const char* const environment_path = std::getenv("SNUGJOB_CONFIG");
  return explicit_path.value_or(environment_path != nullptr && *environment_path != '\0' ? environment_path
                                                                                         : default_config_path);
}

Config load_config(const std::string& path) {
  if (path == default_config_path && !file_exists(path)) return {};
  return parse_config(path, read_file(path));
}

Config parse_config(const std::string& path, std::string text) {
  Config config{.path = path, .version = hash_fnv1a(text)};
  const JsonDocument document(path, std::move(text));
  std::vector<std::string_view> valid_keys;
  for (const Section& section : sections) valid_keys.emplace_back(section.key);
  document.get_root().check_keys(valid_keys);

  for (const Section& section : sections) {
    if (const auto node = document.get_root().find(section.key)) section.read(*node, config);
  }
  return config;
}

std::string resolve_path(const Config& config, const std::string& path) {
  return path.starts_with('/') ? path : config.path.substr(0, config.path.rfind('/') + 1) + path;
}

Scheduler get_site_scheduler(const Config& config) {
  return config.sync.scheduler.value_or(config.lsf.configured && !config.slurm_conf ? Scheduler::lsf
                                                                                    : Scheduler::slurm);
}

}  // namespace snugjob
