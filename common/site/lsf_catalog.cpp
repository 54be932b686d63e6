#include "site/lsf_catalog.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/run_or_warn.hpp"
#include "base/strings.hpp"
#include "lsf/host_list.hpp"
#include "lsf/templates.hpp"
#include "os/file.hpp"
#include "site/lsf_catalog_cache.hpp"
#include "site/lsf_discovery.hpp"
#include "state/state_directory.hpp"

namespace snugjob {
namespace {

std::vector<NodeType> append_template_types(const LsfConfig& lsf, std::vector<NodeType> types) {
  for (const std::string& path : lsf.templates) types.append_range(parse_lsf_templates(path, read_file(path)));
  return types;
}

std::vector<NodeType> read_lsf_types(const Config& config) {
  std::vector<NodeType> types = load_lsf_host_snapshot(config);
  return append_template_types(config.lsf, types.empty() ? read_saved_lsf_hosts(config.lsf) : std::move(types));
}

void append_configured_queue_hosts(const LsfConfig& lsf, std::vector<std::string>& hosts) {
  for (const LsfQueue& queue : lsf.queues) hosts.append_range(queue.types);
}

// Returns the types in the cache file if it is valid. Otherwise calls `load_types`, and rewrites the cache file if
// state_dir is writable.
template <typename LoadTypes>
std::vector<NodeType> load_cached_types(const Config& config, std::string_view source_kind,
                                        const std::vector<std::string>& hosts, const LoadTypes& load_types) {
  std::vector<std::string> sources = config.lsf.templates;
  sources.insert(sources.end(), {config.path, config.lsf.lshosts.value_or(""), config.lsf.bhosts.value_or("")});
  if (const std::string path = get_lsf_host_snapshot_path(config); file_exists(path)) sources.push_back(path);
  for (std::string& source : sources) source = get_file_version(source);
  const std::string versions = join(sources, ",");

  const std::string path = StateDirectory(config.state_dir).get_lsf_cache_path(source_kind);
  if (::access(path.c_str(), R_OK) == 0) {
    if (auto types = parse_lsf_catalog_cache(read_file(path), versions, hosts)) return *std::move(types);
  }
  std::vector<NodeType> types = load_types();
  try {
    if (::access(config.state_dir.c_str(), W_OK) == 0)
      write_file_atomically(path, format_lsf_catalog_cache(types, versions));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a failed write only causes a cache miss
  }
  return types;
}

// Most jobs reference no host, so they use a second, smaller cache file that omits the host names.
std::vector<NodeType> load_listed_lsf_types(const Config& config, std::vector<std::string> hosts) {
  const auto load_types = [&] {
    append_configured_queue_hosts(config.lsf, hosts);
    return lsf::isolate_hosts(load_cached_types(config, "hosts", hosts, [&] { return read_lsf_types(config); }), hosts);
  };
  return hosts.empty() ? load_cached_types(config, "types", {}, load_types) : load_types();
}

Partition to_partition(const LsfQueue& queue, const std::vector<NodeType>& types) {
  Partition partition{.name = queue.name, .is_default = queue.is_default, .may_gain_nodes = queue.remote};
  partition.min_memory = queue.min_memory;
  const std::set<std::string_view> queue_type_names(queue.types.begin(), queue.types.end());
  std::set<std::string_view> unmatched = queue_type_names;
  for (std::size_t index = 0; index < types.size(); ++index) {
    const NodeType& type = types[index];
    std::vector<std::string_view> names(type.features.begin(), type.features.end());
    names.emplace_back(type.name);
    if (const auto model = type.attributes.find("model"); model != type.attributes.end())
      names.emplace_back(model->second);
    std::erase_if(names, [&](std::string_view name) { return !queue_type_names.contains(name); });
    for (const std::string_view name : names) unmatched.erase(name);
    if (queue_type_names.empty() || !names.empty()) partition.type_indices.push_back(index);
  }
  // An unmatched name, such as a host group, may refer to any host.
  partition.may_gain_nodes = partition.may_gain_nodes || !unmatched.empty();
  return partition;
}

// The configured `types` of a queue take precedence over its live hosts, which do not cover templates.
void apply_live_queue(const lsf::Queue& queue, const Config& config, const std::vector<NodeType>& types,
                      std::vector<Partition>& partitions) {
  const auto configured = std::ranges::find(config.lsf.queues, queue.name, &LsfQueue::name);
  const bool is_configured = configured != config.lsf.queues.end();
  Partition& partition = is_configured ? partitions[configured - config.lsf.queues.begin()]
                                       : partitions.emplace_back(Partition{.name = queue.name});
  if (!is_configured || configured->types.empty()) partition.type_indices = lsf::find_queue_types(queue.name, types);
  partition.is_default = partition.is_default || queue.is_default;
  partition.restricted = queue.is_restricted;
  partition.may_gain_nodes = partition.may_gain_nodes || queue.is_remote;
  if (queue.min_memory > partition.min_memory.value_or(MiB{0})) partition.min_memory = queue.min_memory;
}

Catalog assemble_lsf_catalog(const Config& config, std::vector<NodeType> listed_types, std::vector<NodeType> types,
                             const lsf::QueueSnapshot& snapshot) {
  if (types.empty()) types.swap(listed_types);
  types.insert(types.begin(), std::move_iterator(listed_types.begin()), std::move_iterator(listed_types.end()));
  std::vector<Partition> partitions;
  partitions.reserve(config.lsf.queues.size());
  for (const LsfQueue& queue : config.lsf.queues) partitions.push_back(to_partition(queue, types));
  for (const lsf::Queue& queue : snapshot.queues) apply_live_queue(queue, config, types, partitions);
  Catalog catalog(std::move(types), std::move(partitions));
  catalog.unlisted_partitions_have_all_types = true;
  return catalog;
}

}  // namespace

Catalog load_lsf_catalog(const Config& config, std::vector<NodeType> configured_types, const lsf::QueueSnapshot& queues,
                         std::vector<std::string> hosts) {
  const bool has_listing = config.lsf.discover || config.lsf.lshosts || !config.lsf.templates.empty();
  return assemble_lsf_catalog(config,
                              has_listing ? load_listed_lsf_types(config, std::move(hosts)) : std::vector<NodeType>{},
                              std::move(configured_types), queues);
}

Catalog load_lsf_catalog(const Config& config) {
  return load_lsf_catalog(config, config.instance_types, load_lsf_queue_snapshot(config), {});
}

Catalog make_lsf_catalog(const Config& config, std::vector<NodeType> configured_types, lsf::ClusterSnapshot snapshot,
                         std::vector<std::string> hosts) {
  append_configured_queue_hosts(config.lsf, hosts);
  return assemble_lsf_catalog(config,
                              lsf::isolate_hosts(append_template_types(config.lsf, std::move(snapshot.hosts)), hosts),
                              std::move(configured_types), snapshot.queues);
}

Catalog fetch_lsf_catalog(const Config& config) {
  if (!config.lsf.discover) return load_lsf_catalog(config);
  std::vector<std::string> warnings;
  return make_lsf_catalog(config, config.instance_types, fetch_lsf_snapshot(config, minutes(1), warnings));
}

std::vector<std::string> refresh_lsf_catalog(const Config& config) {
  std::vector<std::string> warnings;
  const auto refresh = [&] {
    if (refresh_lsf_snapshot(config, warnings)) load_lsf_catalog(config);
  };
  run_or_warn(warnings, refresh, "cannot refresh the host list: ");
  return warnings;
}

}  // namespace snugjob
