// Formats node groups as CSV, as JSON, and as templates for LSF's resource connector.
#include "base/strings.hpp"
#include "cloud/instance_family.hpp"
#include "formats/csv.hpp"
#include "formats/json.hpp"
#include "generate/render.hpp"

namespace snugjob::provision {
namespace {

Json::Value to_json_size(const std::optional<MiB>& size) { return size ? Json::Value(size->value) : Json::Value(); }

// Returns (name, value) pairs in CSV column order.
std::vector<std::pair<std::string, Json::Value>> get_columns(const NodeGroup& group) {
  const NodeType& type = group.type;
  return {{"instance_type", type.name},
          {"real_memory_mib", group.real_memory.value},
          {"advertised_mib", to_json_size(type.advertised_memory)},
          {"mem_spec_limit_mib", group.get_system_memory().value},
          {"cpus", type.cpus.value},
          {"sockets", group.topology.sockets},
          {"cores_per_socket", group.topology.cores_per_socket},
          {"threads_per_core", group.topology.threads_per_core},
          {"tmp_disk_mib", to_json_size(type.scratch)},
          {"gpus", get_gpu_count(type)},
          {"nodes", get_node_count(group)},
          {"weight", group.weight},
          {"basis", group.basis},
          {"source", group.source}};
}

Json::Value make_template_attributes(const NodeGroup& group) {
  Json::Value attributes;
  const auto set_attribute = [&](const char* name, const char* kind, const std::string& value) {
    attributes[name].append(kind);
    attributes[name].append(value);
  };
  const NodeType& type = group.type;
  set_attribute("type", "String", group.architecture == "arm64" ? "LINUX_ARM64" : "X86_64");
  set_attribute("ncpus", "Numeric", std::to_string(type.cpus.value));
  set_attribute("ncores", "Numeric", std::to_string(type.cpus.value / group.topology.threads_per_core));
  set_attribute("nthreads", "Numeric", std::to_string(group.topology.threads_per_core));
  set_attribute("mem", "Numeric", std::to_string(type.memory.value));
  if (get_gpu_count(type) > 0) set_attribute("ngpus", "Numeric", std::to_string(get_gpu_count(type)));
  // The Boolean resource that selects the provider in a queue's RC_HOSTS.
  const Cloud cloud = classify_instance_type(type.provider_type).cloud;
  if (cloud == Cloud::aws) set_attribute("awshost", "Boolean", "1");
  if (cloud == Cloud::azure) set_attribute("azurehost", "Boolean", "1");
  if (cloud == Cloud::gcp) set_attribute("googlehost", "Boolean", "1");
  return attributes;
}

}  // namespace

std::string format_groups_csv(const std::vector<NodeGroup>& groups) {
  std::vector<std::string> cells;
  for (const auto& [name, value] : get_columns({})) cells.push_back(name);
  std::string text = format_csv_row(cells);
  for (const NodeGroup& group : groups) {
    cells.clear();
    for (const auto& [name, value] : get_columns(group)) cells.push_back(value.asString());
    text += format_csv_row(cells);
  }
  return text;
}

std::string format_groups_json(const std::vector<NodeGroup>& groups) {
  Json::Value list(Json::arrayValue);
  for (const NodeGroup& group : groups) {
    Json::Value& entry = list.append(Json::objectValue);
    for (auto& [name, value] : get_columns(group)) entry[name] = std::move(value);
    for (const std::string& feature : group.type.features) entry["features"].append(feature);
    if (group.type.price) entry["price"] = *group.type.price;
    if (!group.advice.empty()) entry["advice"] = group.advice;
  }
  return to_json_text(list);
}

std::string format_lsf_templates(const std::vector<NodeGroup>& groups) {
  Json::Value root;
  root["templates"] = Json::arrayValue;
  for (const NodeGroup& group : groups) {
    Json::Value& entry = root["templates"].append(Json::objectValue);
    entry["templateId"] = normalize_name(group.type.name, "-");  // LSF forbids underscores
    entry["vmType"] = group.type.provider_type;
    entry["maxNumber"] = get_node_count(group);
    entry["priority"] = groups.back().weight + 1 - group.weight;  // LSF uses the highest priority first
    entry["attributes"] = make_template_attributes(group);
  }
  return to_json_text(root);
}

}  // namespace snugjob::provision
