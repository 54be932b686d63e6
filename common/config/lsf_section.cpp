#include "config/lsf_section.hpp"

#include <array>
#include <cmath>

#include "config/config.hpp"
#include "formats/json.hpp"

namespace snugjob {
namespace {

lsf::ClusterSettings read_lsf_cluster_settings(const JsonNode& section) {
  lsf::ClusterSettings settings;
  if (const auto node = section.find("unit_for_limits")) {
    settings.unit_mib =
        std::pow(1024.0, static_cast<double>(node->get_choice_index({"KB", "MB", "GB", "TB", "PB", "EB"})) - 1);
  }
  if (const auto node = section.find("reserve")) {
    settings.reserve_per =
        std::array{Per::node, Per::task, Per::job}.at(node->get_choice_index({"host", "task", "job"}));
  }
  if (const auto node = section.find("tmp_in_unit")) settings.tmp_uses_unit = node->get_bool();
  if (const auto node = section.find("limit_per_task")) settings.is_limit_per_task = node->get_bool();
  if (const auto node = section.find("gpu_variable")) settings.gpu_variable = node->get_string();
  if (const auto node = section.find("stamp"))
    settings.stamp_mode = static_cast<lsf::StampMode>(node->get_choice_index({"none", "lowered", "all"}));
  return settings;
}

LsfQueue read_lsf_queue(const std::string& name, const JsonNode& entry) {
  entry.check_keys({"types", "least_memory", "default", "remote"});
  LsfQueue queue{.name = name};
  if (const auto node = entry.find("types")) queue.types = node->get_strings();
  if (const auto node = entry.find("least_memory")) queue.min_memory = node->get_size();
  if (const auto node = entry.find("default")) queue.is_default = node->get_bool();
  if (const auto node = entry.find("remote")) queue.remote = node->get_bool();
  return queue;
}

}  // namespace

LsfConfig read_lsf_config(const JsonNode& section, const Config& config) {
  section.check_keys({"unit_for_limits", "reserve", "tmp_in_unit", "gpu_variable", "stamp", "lshosts", "bhosts",
                      "templates", "queues", "accounting", "discover", "administrator", "limit_per_task",
                      "max_pause_seconds"});
  LsfConfig lsf{.configured = true, .settings = read_lsf_cluster_settings(section)};
  if (const auto node = section.find("lshosts")) lsf.lshosts = resolve_path(config, node->get_string());
  if (const auto node = section.find("bhosts")) {
    if (!lsf.lshosts) throw node->make_error("requires \"lshosts\", because bhosts output has no memory sizes");
    lsf.bhosts = resolve_path(config, node->get_string());
  }
  lsf.discover = lsf.lshosts.has_value();
  if (const auto node = section.find("discover")) lsf.discover = node->get_bool();
  if (const auto node = section.find("administrator")) lsf.administrator = node->get_string();
  if (const auto node = section.find("accounting")) lsf.accounting = resolve_path(config, node->get_string());
  if (const auto node = section.find("max_pause_seconds"))
    lsf.max_pause = Seconds{node->get_integer(1, days(30).value)};
  if (const auto node = section.find("templates")) {
    for (const std::string& path : node->get_strings()) lsf.templates.push_back(resolve_path(config, path));
  }
  if (const auto node = section.find("queues")) {
    for (const std::string& name : node->get_keys()) lsf.queues.push_back(read_lsf_queue(name, node->at(name)));
  }
  return lsf;
}

}  // namespace snugjob
