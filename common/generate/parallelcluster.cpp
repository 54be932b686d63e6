#include "generate/parallelcluster.hpp"

#include <algorithm>
#include <cmath>

#include "base/strings.hpp"
#include "formats/yaml.hpp"
#include "generate/node_group.hpp"

namespace snugjob::provision {
namespace {

// A compute resource may launch any of its instance types, so only the minimum of each resource is guaranteed.
NodeType compute_min_hardware(const YAML::Node& resource, const std::vector<NodeType>& catalog_types) {
  auto entries = get_yaml_items(resource, "Instances");
  if (entries.empty()) entries.push_back(resource);
  std::vector<NodeType> types;
  types.reserve(entries.size());
  for (const YAML::Node& entry : entries) {
    try {
      types.push_back(catalog_types[find_type_index(catalog_types, get_yaml_string(entry, "InstanceType"))]);
    } catch (const InputError& error) {
      throw_yaml_error(entry, error.what());
    }
  }
  NodeType minimum = *std::ranges::min_element(types, {}, &NodeType::memory);
  // Without SMT, types with different thread counts may be mixed, and their cores are compared.
  const bool has_smt = !get_yaml_bool(resource, "DisableSimultaneousMultithreading");
  const auto get_threads_per_core = [](const NodeType& type) {
    return estimate_threads_per_core(type, classify_instance_type(type.provider_type));
  };
  const std::int64_t threads_per_core = get_threads_per_core(minimum);
  if (!has_smt) {
    minimum.attributes[no_smt_attribute] = "true";
    minimum.threads_per_core = threads_per_core;
  }
  for (const NodeType& type : types) {
    const Cpus cores{type.cpus.value / get_threads_per_core(type)};
    minimum.cpus = std::min(minimum.cpus, has_smt ? type.cpus : cores * threads_per_core);
    minimum.scratch = std::min(minimum.scratch, type.scratch);
    if (get_gpu_count(type) < get_gpu_count(minimum)) minimum.gres = type.gres;
  }
  return minimum;
}

NodeType read_compute_resource(const YAML::Node& queue, const YAML::Node& resource,
                               const std::vector<NodeType>& catalog_types) {
  constexpr double default_max_count = 10;
  NodeType type = compute_min_hardware(resource, catalog_types);
  type.name = get_yaml_string(queue, "Name") + "-" + get_yaml_string(resource, "Name");
  type.count = std::llround(get_yaml_number(resource, "MaxCount").value_or(default_max_count));
  type.preemptible = equals_ignore_case(get_yaml_string(queue, "CapacityType"), "SPOT");
  if (const double memory = get_yaml_number(resource, "SchedulableMemory").value_or(0); memory >= 1) {
    type.memory = round_down_mib(memory);
    type.advertised_memory.reset();
    type.scratch.reset();  // without derating, TmpDisk would be the raw disk size
  }
  return type;
}

}  // namespace

std::vector<NodeType> read_compute_resources(const std::string& file, const std::string& yaml,
                                             const std::vector<NodeType>& catalog_types) {
  constexpr std::size_t max_resources = 10'000;
  return read_yaml(file, yaml, [&](const YAML::Node& root) {
    std::vector<NodeType> types;
    for (const YAML::Node& queue : get_yaml_items(find_yaml_member(root, "Scheduling").value_or(root), "SlurmQueues")) {
      for (const YAML::Node& resource : get_yaml_items(queue, "ComputeResources")) {
        if (types.size() == max_resources) throw_yaml_error(resource, "more than 10000 compute resources");
        types.push_back(read_compute_resource(queue, resource, catalog_types));
      }
    }
    if (types.empty()) throw_yaml_error(root, "expected Scheduling, with SlurmQueues and their ComputeResources");
    return types;
  });
}

}  // namespace snugjob::provision
