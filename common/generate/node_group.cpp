#include "generate/node_group.hpp"

#include <algorithm>
#include <bit>
#include <format>
#include <map>
#include <numeric>
#include <tuple>

#include "base/strings.hpp"
#include "cloud/derating.hpp"
#include "cloud/provider_listing.hpp"
#include "generate/slurmd_hardware.hpp"

namespace snugjob::provision {
namespace {

using MeasurementKind = Measurement::Kind;

void estimate_memory(NodeGroup& group, const InstanceFamily& machine, const NodeOptions& options) {
  const auto& advertised = group.type.advertised_memory;
  if (!advertised) {
    group.real_memory = group.type.memory + options.system_memory.value_or(MiB{});
    group.basis = "configured";
    group.source = "as configured";
    return;
  }
  const std::string_view coefficient_group = find_coefficients(machine).group;
  group.real_memory = derate_memory(machine, *advertised, options.crash_kernel);
  group.basis = coefficient_group == machine.family_group ? "family"
                : coefficient_group == fallback_group     ? "generic"
                                                          : "platform";
  group.source = coefficient_group == fallback_group
                     ? "an estimate for a machine of unknown make, so worth measuring"
                     : std::format("an estimate for the {} \"{}\"", group.basis, coefficient_group);
}

// Uses the lowest measurement of the most reliable kind.
void apply_measurements(NodeGroup& group, const std::vector<Measurement>& measurements, double margin) {
  const Measurement& lowest = *std::ranges::min_element(
      measurements, {}, [](const Measurement& measurement) { return std::pair(measurement.kind, measurement.memory); });
  if (lowest.kind == MeasurementKind::unverified && lowest.memory >= group.real_memory) return;
  group.basis = "measured";
  // A configured RealMemory already includes `margin`; subtracting it again would shrink the value on every run.
  if (lowest.kind != MeasurementKind::reported) {
    group.real_memory = lowest.memory;
    group.source = std::format("what a node has registered with ({})", lowest.location);
    return;
  }
  group.real_memory = std::max(MiB{1}, round_down_mib(lowest.memory.to_double() * (1 - margin)));
  group.source =
      std::format("measured as {} MiB ({}), less {:.3g}%", lowest.memory.value, lowest.location, 100 * margin);
}

// With node_reg_mem_percent below 100, slurmctld lets a node register with `percent` of its RealMemory.
void apply_registration_tolerance(NodeGroup& group, std::int64_t percent) {
  const MiB raised =
      std::min(MiB{group.real_memory.value * 100 / percent}, group.type.advertised_memory.value_or(MiB{}));
  if (raised <= group.real_memory) return;
  group.source += std::format("; raised from {} MiB for node_reg_mem_percent={}", group.real_memory.value, percent);
  group.real_memory = raised;
}

// Returns MemSpecLimit. slurmd is confined to it, so a node too small for default_system_memory gets 0, not a smaller
// limit.
MiB compute_system_memory(const NodeGroup& group, const NodeOptions& options) {
  constexpr MiB default_system_memory{512};
  const NodeType& type = group.type;
  if (options.system_memory >= group.real_memory) {
    throw InputError(sanitize_text(type.name),
                     std::format("MemSpecLimit ({}) must be less than RealMemory ({})",
                                 to_string(*options.system_memory), to_string(group.real_memory)));
  }
  if (options.system_memory) return *options.system_memory;
  if (!type.advertised_memory || options.node_reg_mem_percent < 100) return {};
  const MiB reserved_by_catalog = estimate_usable_memory(type.provider_type, *type.advertised_memory) - type.memory;
  if (reserved_by_catalog > MiB{}) return std::min(reserved_by_catalog, group.real_memory - MiB{1});
  return group.real_memory >= default_system_memory * 5 ? default_system_memory : MiB{};
}

// The AWS, Azure and Google Cloud catalogs give no socket count.
Topology estimate_topology(const NodeType& type, const InstanceFamily& machine) {
  constexpr Cpus max_two_socket_cpus{384};
  const Coefficients& coefficients = find_coefficients(machine);
  const bool is_known_cloud = machine.cloud != Cloud::other;
  const std::int64_t threads = estimate_threads_per_core(type, machine);
  const std::int64_t cores = type.cpus.value / threads;
  std::int64_t sockets = type.sockets.value_or(1);
  if (is_known_cloud && coefficients.cpus_per_socket > 0) {
    const std::int64_t min_sockets =
        ceil_divide(machine.parent_cpus.value_or(type.cpus.value), coefficients.cpus_per_socket);
    sockets = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(std::min(min_sockets, cores))));
    // The coefficients are the platform's, not the family's. A new family usually has larger sockets, not more sockets.
    if (coefficients.group != machine.family_group && type.cpus <= max_two_socket_cpus)
      sockets = std::min<std::int64_t>(sockets, 2);
  }
  if (cores % sockets != 0) sockets = 1;
  return {sockets, cores / sockets, threads};
}

// Slurm drains a node whose file system is smaller than TmpDisk. ext4 metadata takes about 2% of a disk, and a root
// volume also has boot partitions.
std::optional<MiB> compute_tmp_disk(const NodeType& type, const NodeOptions& options) {
  const auto compute_usable_size = [](MiB disk, double overhead_mib) {
    return round_down_mib(std::max(0.0, disk.to_double() * 0.97 - overhead_mib));
  };
  if (type.scratch && !type.advertised_memory) return type.scratch;
  if (type.scratch && options.instance_storage) return compute_usable_size(*type.scratch, 128);
  if (options.root_volume) return compute_usable_size(*options.root_volume, 1280);
  return {};
}

void add_features(NodeGroup& group) {
  NodeType& type = group.type;
  std::vector<std::string> features;
  if (!is_on_premises(type)) features.push_back(type.name);
  const auto add_feature = [&](const std::string& feature) {
    if (!feature.empty() && !std::ranges::contains(features, feature)) features.push_back(feature);
  };
  add_feature(type.provider_type);
  if (type.advertised_memory) add_feature(group.architecture);
  if (get_gpu_count(type) > 0) add_feature("gpu");
  if (type.preemptible) add_feature("preemptible");
  std::ranges::for_each(type.features, add_feature);
  type.features = std::move(features);
}

NodeGroup make_node_group(NodeType catalog_type, std::vector<Measurement> measurements, const NodeOptions& options) {
  NodeGroup group{std::move(catalog_type)};
  NodeType& type = group.type;
  InstanceFamily machine = classify_instance_type(type.provider_type);
  if (type.attributes.contains(architecture_attribute))
    machine.arm = type.attributes.at(architecture_attribute) == "arm64";
  if (is_on_premises(type)) {
    measurements.push_back({.memory = type.memory, .location = type.attributes.at(slurmd_location_attribute)});
    type.nodes.resize(std::min(type.count.value_or(0), std::ssize(type.nodes)));
    type.count = std::ssize(type.nodes);
  }
  estimate_memory(group, machine, options);
  if (!measurements.empty()) {
    apply_measurements(group, measurements, options.margin_percent.value_or(100 * machine.boot_variation) / 100);
  }
  apply_registration_tolerance(group, options.node_reg_mem_percent);
  type.memory = group.real_memory - compute_system_memory(group, options);

  std::optional<Topology> measured_topology;
  for (const Measurement& measurement : measurements) {
    if (measurement.topology &&
        (!measured_topology || measurement.topology->get_cpu_count() < measured_topology->get_cpu_count()))
      measured_topology = measurement.topology;
  }
  group.topology = measured_topology.value_or(estimate_topology(type, machine));
  if (!options.smt || type.attributes.contains(no_smt_attribute)) group.topology.threads_per_core = 1;
  type.cpus = group.topology.get_cpu_count();
  type.scratch = compute_tmp_disk(type, options);
  group.architecture = machine.arm || std::ranges::contains(type.features, "arm64") ? "arm64" : "x86_64";
  add_features(group);
  return group;
}

// Sorts by price if every type has one, then by GPU count, memory, CPUs and scratch space. Equal keys get equal
// weights.
void assign_weights(std::vector<NodeGroup>& groups) {
  const bool all_have_price =
      std::ranges::all_of(groups, [](const NodeGroup& group) { return group.type.price.has_value(); });
  const auto make_sort_key = [all_have_price](const NodeGroup& group) {
    const NodeType& type = group.type;
    return std::tuple(all_have_price ? type.price : std::nullopt, get_gpu_count(type),
                      type.advertised_memory.value_or(type.memory), type.cpus, type.scratch);
  };
  std::ranges::sort(groups, {}, [&](const NodeGroup& group) {
    return std::pair(make_sort_key(group), std::string_view(group.type.name));
  });
  for (std::size_t i = 1; i < groups.size(); ++i) {
    groups[i].weight = groups[i - 1].weight + (make_sort_key(groups[i]) == make_sort_key(groups[i - 1]) ? 0 : 1);
  }
}

// Finds the added group with the lowest index that has a given group's architecture and at least its CPUs and GPUs.
class LargerGroupIndex {
 public:
  void add(const NodeGroup& group, std::size_t index) {
    auto& index_by_cpus = fronts_[{group.architecture, get_gpu_count(group.type)}];
    auto entry = index_by_cpus.lower_bound(group.type.cpus);
    if (entry != index_by_cpus.end() && entry->second < index) return;
    entry = index_by_cpus.insert_or_assign(group.type.cpus, index).first;
    while (entry != index_by_cpus.begin() && std::prev(entry)->second > index) index_by_cpus.erase(std::prev(entry));
  }

  [[nodiscard]] std::optional<std::size_t> find_min_index(const NodeGroup& group) const {
    std::optional<std::size_t> min_index;
    for (auto front = fronts_.lower_bound({group.architecture, get_gpu_count(group.type)});
         front != fronts_.end() && front->first.first == group.architecture; ++front) {
      if (const auto entry = front->second.lower_bound(group.type.cpus); entry != front->second.end())
        min_index = std::min(min_index.value_or(entry->second), entry->second);
    }
    return min_index;
  }

 private:
  // One Pareto front per architecture and GPU count: the index rises with the CPUs.
  std::map<std::pair<std::string_view, std::int64_t>, std::map<Cpus, std::size_t>> fronts_;
};

MiB get_round_request(const NodeType& type) { return gibibytes(type.advertised_memory.value_or(MiB{}).value / 1024); }

// Users tend to request a type's advertised size, which exceeds its derated memory. The requests are visited in
// descending order, so that larger_groups holds exactly the groups with enough memory.
void add_round_request_advice(std::vector<NodeGroup>& groups) {
  const auto sort_indices_descending = [&](auto get_size) {
    std::vector<std::size_t> indices(groups.size());
    std::ranges::iota(indices, 0);
    std::ranges::sort(indices, std::greater{}, [&](std::size_t index) { return get_size(groups[index].type); });
    return indices;
  };
  const auto by_memory = sort_indices_descending([](const NodeType& type) { return type.memory; });
  auto next_larger = by_memory.begin();
  LargerGroupIndex larger_groups;
  for (const std::size_t index : sort_indices_descending(get_round_request)) {
    NodeGroup& group = groups[index];
    const MiB request = get_round_request(group.type);
    if (request <= group.type.memory) continue;
    for (; next_larger != by_memory.end() && groups[*next_larger].type.memory >= request; ++next_larger) {
      if (groups[*next_larger].type.count != 0) larger_groups.add(groups[*next_larger], *next_larger);
    }
    const auto larger_index = larger_groups.find_min_index(group);
    group.advice = std::format("--mem={}G does not fit here{}; --mem={}M does", request.value / 1024,
                               larger_index ? " and needs the likes of " + groups[*larger_index].type.name : "",
                               group.type.memory.value);
  }
}

}  // namespace

std::int64_t estimate_threads_per_core(const NodeType& type, const InstanceFamily& machine) {
  const std::int64_t threads =
      type.threads_per_core.value_or(machine.cloud == Cloud::other ? 1 : find_coefficients(machine).threads_per_core);
  return type.cpus.value % threads == 0 ? threads : 1;
}

std::vector<NodeGroup> make_node_groups(std::vector<NodeType> types, const Measurements& measurements,
                                        const NodeOptions& options) {
  std::vector<NodeGroup> groups;
  groups.reserve(types.size());
  for (NodeType& type : types) {
    const auto measured = measurements.find(type.name);
    groups.push_back(make_node_group(
        std::move(type), measured == measurements.end() ? std::vector<Measurement>{} : measured->second, options));
  }
  assign_weights(groups);
  add_round_request_advice(groups);
  return groups;
}

}  // namespace snugjob::provision
