#include "cloud/arvados.hpp"

#include <format>
#include <set>

#include "base/strings.hpp"
#include "cloud/derating.hpp"
#include "formats/yaml.hpp"

namespace snugjob {
namespace {

constexpr MiB default_extra_ram{550};

// In Arvados a number without a suffix is in bytes, and "4G" is decimal like "4GB".
std::optional<MiB> read_arvados_size(const YAML::Node& map, std::string_view key) {
  const auto node = find_yaml_member(map, key);
  if (!node) return {};
  std::string text = node->Scalar();
  if (!text.empty() && is_letter(text.back()) && to_lower(text.back()) != 'b') text += 'B';
  const double mebibytes = parse_mebibytes(text, UnitBase::decimal, 1.0 / (1 << 20)).value_or(-1);
  if (mebibytes < 0) throw_yaml_error(*node, std::format("{}: expected a size, such as 4GiB", key));
  return round_down_mib(mebibytes);
}

// Arvados 3.1 replaced the CUDA block by the GPU block.
void read_arvados_gpus(const YAML::Node& entry, NodeType& type) {
  for (const auto& [key, target] : {std::pair{"GPU", "HardwareTarget"}, std::pair{"CUDA", "HardwareCapability"}}) {
    const auto block = find_yaml_member(entry, key);
    const auto count = block ? static_cast<std::int64_t>(get_yaml_number(*block, "DeviceCount").value_or(0)) : 0;
    if (!block || count == 0) continue;
    const std::string stack = to_lowercase(get_yaml_string(*block, "Stack"));
    type.gres = {{"gpu", "", count}};
    type.gpu = {.stack = stack.empty() ? "cuda" : stack,
                .memory = read_arvados_size(*block, "VRAM"),
                .driver = get_yaml_string(*block, "DriverVersion"),
                .targets = split_tokens(get_yaml_string(*block, target))};
    return;
  }
}

NodeType read_arvados_type(const std::string& name, const YAML::Node& entry, MiB reserved) {
  NodeType type{.name = name, .cpus = {static_cast<std::int64_t>(get_yaml_number(entry, "VCPUs").value_or(0))}};
  const MiB advertised = read_arvados_size(entry, "RAM").value_or(MiB{});
  if (type.cpus == Cpus{} || advertised == MiB{}) {
    throw_yaml_error(entry, sanitize_text(name) + ": expected VCPUs, and RAM with its unit, such as 4GiB");
  }
  type.provider_type = get_yaml_string(entry, "ProviderType");
  if (type.provider_type.empty()) type.provider_type = name;
  type.advertised_memory = advertised;
  type.memory = std::max(MiB{1}, estimate_usable_memory(type.provider_type, advertised) - reserved);
  const MiB scratch_total = read_arvados_size(entry, "IncludedScratch").value_or(MiB{}) +
                            read_arvados_size(entry, "AddedScratch").value_or(MiB{});
  type.scratch = scratch_total > MiB{} ? scratch_total : read_arvados_size(entry, "Scratch");
  type.price = get_yaml_number(entry, "Price");
  type.preemptible = get_yaml_bool(entry, "Preemptible");
  read_arvados_gpus(entry, type);
  return type;
}

std::vector<NodeType> read_arvados_cluster(const YAML::Node& cluster, std::optional<MiB> reserved) {
  const auto types = find_yaml_member(cluster, "InstanceTypes");
  if (!types || !types->IsMap()) throw_yaml_error(cluster, "expected InstanceTypes, with one entry for each type");
  if (const auto containers = find_yaml_member(cluster, "Containers"); containers && !reserved) {
    reserved = read_arvados_size(*containers, "ReserveExtraRAM");
  }
  std::vector<NodeType> node_types;
  std::set<std::string> names;
  for (const auto& entry : *types) {
    const std::string& name = entry.first.Scalar();
    if (!names.insert(name).second)
      throw_yaml_error(entry.first, std::format("duplicate instance type '{}'", sanitize_text(name)));
    // SAMPLE is the example entry in the default configuration, which Arvados also ignores.
    if (name != "SAMPLE")
      node_types.push_back(read_arvados_type(name, entry.second, reserved.value_or(default_extra_ram)));
  }
  return node_types;
}

}  // namespace

std::vector<NodeType> read_arvados_types(const std::string& file, const std::string& yaml,
                                         std::optional<MiB> reserve_extra_ram) {
  return read_yaml(file, yaml, [&](const YAML::Node& root) {
    const auto clusters = find_yaml_member(root, "Clusters");
    if (!clusters) return read_arvados_cluster(root, reserve_extra_ram);
    if (!clusters->IsMap() || clusters->size() != 1) throw_yaml_error(*clusters, "expected exactly one cluster");
    return read_arvados_cluster(clusters->begin()->second, reserve_extra_ram);
  });
}

}  // namespace snugjob
