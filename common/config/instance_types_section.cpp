#include "config/instance_types_section.hpp"

#include <format>
#include <unordered_set>

#include "base/strings.hpp"
#include "cloud/arvados.hpp"
#include "cloud/derating.hpp"
#include "os/file.hpp"

namespace snugjob {
namespace {

void read_type_memory(const JsonNode& entry, NodeType& type) {
  const auto advertised = entry.find("advertised_memory");
  if (advertised && entry.find("memory")) throw advertised->make_error("cannot be combined with \"memory\"");
  const JsonNode memory_node = advertised ? *advertised : entry.at("memory");
  type.memory = memory_node.get_size();
  if (type.memory == MiB{0}) throw memory_node.make_error("expected at least 1 MiB");
  const auto provider_type = entry.find("provider_type");
  type.provider_type = provider_type ? provider_type->get_string() : type.name;
  if (!advertised) return;
  type.advertised_memory = type.memory;
  type.memory = estimate_usable_memory(type.provider_type, type.memory);
}

NodeType read_instance_type(const JsonNode& entry) {
  entry.check_keys({"name", "provider_type", "cpus", "memory", "advertised_memory", "scratch", "count", "features",
                    "gpus", "gpu_type", "preemptible", "price"});
  NodeType type{.name = entry.at("name").get_string(), .cpus = {entry.at("cpus").get_integer(1, 1 << 20)}};
  read_type_memory(entry, type);
  if (const auto node = entry.find("scratch")) type.scratch = node->get_size();
  if (const auto node = entry.find("count")) type.count = node->get_integer(0, 1 << 30);
  if (const auto node = entry.find("features")) type.features = node->get_strings();
  if (const auto node = entry.find("preemptible")) type.preemptible = node->get_bool();
  if (const auto node = entry.find("price")) type.price = node->get_number(0, 1e9);
  if (const auto node = entry.find("gpus")) {
    const auto gpu_type = entry.find("gpu_type");
    type.gres.push_back({"gpu", gpu_type ? gpu_type->get_string() : "", node->get_integer(0, 1 << 20)});
  }
  return type;
}

}  // namespace

std::vector<NodeType> read_instance_types(const JsonNode& list) {
  const std::vector<JsonNode> entries = list.get_items();
  std::vector<NodeType> types;
  types.reserve(entries.size());  // `names` holds views into `types`, which must not reallocate
  std::unordered_set<std::string_view> names(entries.size());
  for (const JsonNode& entry : entries) {
    types.push_back(read_instance_type(entry));
    if (!names.insert(types.back().name).second)
      throw entry.at("name").make_error(
          std::format("duplicate instance type name \"{}\"", sanitize_text(types.back().name)));
  }
  return types;
}

void add_arvados_types(const JsonNode& section, Config& config) {
  section.check_keys({"file", "reserve_extra_ram"});
  const std::string& file = config.arvados_file.emplace(resolve_path(config, section.at("file").get_string()));
  std::optional<MiB> reserved;
  if (const auto node = section.find("reserve_extra_ram")) reserved = node->get_size();
  for (NodeType& type : read_arvados_types(file, read_file(file), reserved))
    config.instance_types.push_back(std::move(type));
}

}  // namespace snugjob
