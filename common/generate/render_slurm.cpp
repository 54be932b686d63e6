// Formats node groups as slurm.conf and gres.conf lines.

#include <algorithm>
#include <format>
#include <map>

#include "base/strings.hpp"
#include "generate/render.hpp"
#include "generate/slurmd_hardware.hpp"
#include "slurm/hostlist.hpp"

namespace snugjob::provision {
namespace {

constexpr std::int64_t max_slurm_nodes = 65536;

// Replaces all but letters, digits and "._-" with '_': other characters could end the value, start a comment, or be a
// constraint operator.
std::string sanitize_conf_value(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return !is_letter(c) && !is_digit(c) && !std::string_view("._-").contains(c); }, '_');
  return text;
}

// The final '.' keeps a trailing backslash in `text` from continuing the comment onto the next line.
std::string format_conf_comment(const std::string& text) { return "# " + sanitize_text(text, 400) + ".\n"; }

std::string format_number_range(std::int64_t first, std::int64_t count) {
  return count == 1 ? std::to_string(first) : std::format("[{}-{}]", first, first + count - 1);
}

// Host names use hyphens and node set names underscores, because Slurm rejects a NodeSet with the name of a node.
std::string format_host_range(const NodeGroup& group, const NamingOptions& naming) {
  if (is_on_premises(group.type)) return slurm::compress_hostlist(group.type.nodes);
  return normalize_name(naming.prefix + "-" + group.type.name, "-") + "-" +
         format_number_range(1, get_node_count(group));
}

std::string make_node_set_name(const NodeGroup& group, const NamingOptions& naming) {
  return normalize_name(naming.prefix + "-" + group.type.name, "_") + "_nodes";
}

std::vector<const NodeGroup*> select_groups_with_nodes(const std::vector<NodeGroup>& groups,
                                                       const NamingOptions& naming) {
  constexpr std::size_t max_stem_length = 57;  // 63 characters in a host name, less "-NNNNN"
  std::vector<const NodeGroup*> nonempty_groups;
  std::map<std::string, std::string> type_by_stem;
  std::int64_t total_node_count = 0;
  for (const NodeGroup& group : groups) {
    if (get_node_count(group) == 0) continue;
    const std::string name = sanitize_text(group.type.name);
    const std::string stem = normalize_name(naming.prefix + "-" + group.type.name, "-");
    if (stem.empty() || stem.size() > max_stem_length) {
      throw InputError(
          name, std::format("host name prefix has {} characters, expected 1 to {}", stem.size(), max_stem_length));
    }
    if (const auto [existing, is_new] = type_by_stem.try_emplace(stem, name); !is_new) {
      throw InputError(name, std::format("host name prefix \"{}\" is also used by type {}", stem, existing->second));
    }
    total_node_count += std::min(get_node_count(group), max_slurm_nodes + 1);
    nonempty_groups.push_back(&group);
  }
  if (total_node_count > max_slurm_nodes)
    throw InputError(std::format("Slurm allows at most {} nodes", max_slurm_nodes));
  return nonempty_groups;
}

std::string format_gres_field(const NodeType& type) {
  std::vector<std::string> entries;
  for (const Gres& gres : type.gres) {
    if (gres.count > 0)
      entries.push_back(std::format("{}{}{}:{}", gres.name, gres.type.empty() ? "" : ":",
                                    sanitize_conf_value(gres.type), gres.count));
  }
  return entries.empty() ? "" : " Gres=" + join(entries, ",");
}

std::string format_node_lines(const NodeGroup& group, const NamingOptions& naming) {
  const NodeType& type = group.type;
  const std::string advertised =
      type.advertised_memory ? std::format(", advertised with {} MiB", type.advertised_memory->value) : "";
  std::string text =
      "\n" + format_conf_comment(std::format("{}{}. Its memory is {}", type.name, advertised, group.source));
  if (!group.advice.empty()) text += format_conf_comment(group.advice);

  const std::string hosts = format_host_range(group, naming);
  text += std::format("NodeName={} CPUs={} Sockets={} CoresPerSocket={} ThreadsPerCore={} RealMemory={}", hosts,
                      type.cpus.value, group.topology.sockets, group.topology.cores_per_socket,
                      group.topology.threads_per_core, group.real_memory.value);
  if (group.get_system_memory() > MiB{}) text += std::format(" MemSpecLimit={}", group.get_system_memory().value);
  if (type.scratch) text += std::format(" TmpDisk={}", type.scratch->value);
  std::vector<std::string> features;
  std::ranges::transform(type.features, std::back_inserter(features), sanitize_conf_value);
  text += std::format("{}{}{} Weight={}{}\n", format_gres_field(type),
                      features.empty() ? "" : " Features=", join(features, ","), group.weight,
                      is_on_premises(type) ? "" : " State=CLOUD");
  return text + std::format("NodeSet={} Nodes={}\n", make_node_set_name(group, naming), hosts);
}

// ARM and preemptible nodes get separate partitions, so that a job runs on them only if it requests them.
std::string format_partition_lines(const std::vector<const NodeGroup*>& groups, const NamingOptions& naming) {
  std::map<std::pair<bool, bool>, std::vector<const NodeGroup*>> groups_by_kind;
  for (const NodeGroup* group : groups)
    groups_by_kind[{group->type.preemptible, group->architecture == "arm64"}].push_back(group);

  const std::string name =
      naming.partition.value_or(std::ranges::all_of(groups, is_on_premises, &NodeGroup::type) ? "batch" : "cloud");
  std::string text = "\n";
  for (const auto& [kind, members] : groups_by_kind) {
    const bool is_default = kind == groups_by_kind.begin()->first;
    const std::string suffix = std::string(kind.first ? "-preemptible" : "") + (kind.second ? "-arm64" : "");
    std::vector<std::string> node_sets;
    std::int64_t memory_per_cpu = unbounded;
    for (const NodeGroup* group : members) {
      node_sets.push_back(make_node_set_name(*group, naming));
      memory_per_cpu = std::min(memory_per_cpu, group->type.memory.value / group->type.cpus.value);
    }
    text += std::format("PartitionName={}{} Nodes={} DefMemPerCPU={}{}\n", sanitize_conf_value(name),
                        is_default ? "" : suffix, join(node_sets, ","), std::max<std::int64_t>(1, memory_per_cpu),
                        is_default ? " Default=YES" : "");
  }
  return text;
}

}  // namespace

std::string normalize_name(std::string name, std::string_view separator) {
  std::ranges::replace_if(name, [](char c) { return !is_letter(c) && !is_digit(c); }, ' ');
  return join(split_tokens(to_lowercase(name)), separator);
}

std::string format_slurm_conf(const std::vector<NodeGroup>& groups, const NamingOptions& naming,
                              const NodeOptions& options) {
  const auto nonempty_groups = select_groups_with_nodes(groups, naming);
  const auto has_any_type = [&](auto predicate) {
    return std::ranges::any_of(nonempty_groups, predicate, &NodeGroup::type);
  };
  std::string text = format_conf_comment("Written by snugjob generate");
  if (options.node_reg_mem_percent < 100) {
    text += format_conf_comment(
        std::format("These nodes need node_reg_mem_percent={} in SlurmctldParameters", options.node_reg_mem_percent));
  }
  if (has_any_type([](const NodeType& type) { return type.scratch.has_value(); })) {
    text +=
        format_conf_comment("A node that states its scratch space must have it mounted as TmpFS before slurmd starts");
  }
  if (has_any_type(get_gpu_count))
    text += format_conf_comment("`--format gres` writes the gres.conf for these GPUs") + "GresTypes=gpu\n";
  for (const NodeGroup* group : nonempty_groups) text += format_node_lines(*group, naming);
  return text + format_partition_lines(nonempty_groups, naming);
}

std::string format_gres_conf(const std::vector<NodeGroup>& groups, const NamingOptions& naming) {
  constexpr std::int64_t first_render_device = 128;
  std::string text = format_conf_comment("Written by snugjob generate");
  for (const NodeGroup* group : select_groups_with_nodes(groups, naming)) {
    const bool is_amd = group->type.gpu.stack == "rocm";
    std::int64_t device = is_amd ? first_render_device : 0;
    for (const Gres& gres : group->type.gres) {
      if (gres.name != "gpu" || gres.count == 0) continue;
      text += std::format("NodeName={} Name=gpu{} File={}{}\n", format_host_range(*group, naming),
                          gres.type.empty() ? "" : " Type=" + sanitize_conf_value(gres.type),
                          is_amd ? "/dev/dri/renderD" : "/dev/nvidia", format_number_range(device, gres.count));
      device += gres.count;
    }
  }
  return text;
}

}  // namespace snugjob::provision
