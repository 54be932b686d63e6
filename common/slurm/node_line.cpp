#include "slurm/node_line.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <set>

#include "base/strings.hpp"
#include "core/fit/node_match.hpp"
#include "slurm/hostlist.hpp"
#include "slurm/values.hpp"

namespace snugjob::slurm {
namespace {

constexpr std::size_t max_devices = 4096;  // per node; also limits CPUSpecList
constexpr std::size_t max_gres_entries = 8 * max_hosts;

std::int64_t compute_sockets(const ConfLine& node, std::int64_t cpus_per_socket) {
  const std::int64_t boards = node.get_positive_integer("boards").value_or(1);
  if (const auto per_board = node.get_positive_integer("socketsperboard"))
    return saturating_multiply(boards, *per_board);
  if (const auto sockets = node.get_positive_integer("sockets")) return *sockets;
  const auto cpus = node.get_positive_integer("cpus");
  return cpus && *cpus % cpus_per_socket == 0 ? *cpus / cpus_per_socket : boards;
}

// CPUSpecList reserves every core that contains a listed CPU.
std::int64_t count_specialized_cores(const ConfLine& node, std::int64_t cpus_per_core) {
  const std::string_view list = node.get_string("cpuspeclist");
  // Slurm 22.05 gets the CoreSpecCount cores from slurmd, so it allocates them to jobs until a cloud node registers.
  if (list.empty()) return node.value_contains("state", "cloud") ? 0 : node.get_integer("corespeccount").value_or(0);
  std::set<std::int64_t> cores;
  for (const std::string& cpu :
       expand_hostlist(std::format("[{}]", list), max_devices).value_or(std::vector<std::string>{})) {
    cores.insert(parse_integer(cpu).value_or(0) / cpus_per_core);
  }
  return std::ssize(cores);
}

// For shards and MPS, a line with File= bounds what one of those devices has.
Gres parse_gres_conf_line(const ConfLine& line) {
  const std::int64_t file_count =
      std::ssize(expand_hostlist(line.get_string("file"), max_devices).value_or(std::vector<std::string>{}));
  Gres gres{std::string(line.get_string("name")), std::string(line.get_string("type")),
            parse_count(line.get_string("count")).value_or(std::max<std::int64_t>(1, file_count))};
  if (is_shared_gres(gres.name) && !line.get_string("file").empty()) gres.max_count_per_job = gres.count;
  return gres;
}

}  // namespace

NodeType parse_node_line(const ConfLine& node, bool counts_memory) {
  const std::int64_t threads = node.get_positive_integer("threadspercore").value_or(1);
  const std::int64_t cores_per_socket = node.get_positive_integer("corespersocket").value_or(1);
  const std::int64_t sockets = compute_sockets(node, saturating_multiply(cores_per_socket, threads));
  const std::int64_t cores = saturating_multiply(sockets, cores_per_socket);
  // CPUs may equal the socket, core or thread count. Slurm replaces any other value with the thread count.
  std::int64_t cpus = node.get_positive_integer("cpus").value_or(0);
  if (cpus != sockets && cpus != cores) cpus = saturating_multiply(cores, threads);
  const std::int64_t cpus_per_core = std::max<std::int64_t>(1, cpus / cores);

  const std::int64_t real_memory_mib = node.get_integer("realmemory").value_or(1);
  const std::int64_t reserved_mib =
      node.get_integer("memspeclimit") < real_memory_mib ? node.get_integer("memspeclimit").value_or(0) : 0;
  auto gres = parse_gres_list(node.get_string("gres"));
  if (!gres) throw node.make_value_error("gres", "a list such as gpu:t4:2");
  return {.cpus = {std::max<std::int64_t>(
              1, cpus - saturating_multiply(count_specialized_cores(node, cpus_per_core), cpus_per_core))},
          .memory = {real_memory_mib - (counts_memory ? reserved_mib : 0)},
          .system_reserved_memory = {counts_memory ? 0 : reserved_mib},
          .scratch = MiB{node.get_integer("tmpdisk").value_or(0)},
          .sockets = sockets,
          .cores_per_socket = cores_per_socket,
          .threads_per_core = threads,
          .cpus_per_core = cpus_per_core,
          .features = split_tokens(node.get_string("features"), ", "),
          .gres = *std::move(gres)};
}

GresTypes::GresTypes(const Cluster& cluster)
    : may_autodetect_(!cluster.gres),
      shards_span_gpus_(cluster.settings.value_contains("selecttypeparameters", "multiple_sharing_gres_pj")) {
  if (!cluster.gres) return;
  std::size_t entry_count = 0;
  for (const ConfLine& line : *cluster.gres) {
    may_autodetect_ = may_autodetect_ || (line.find("autodetect") && !line.value_contains("autodetect", "off"));
    if (!line.find("name")) continue;
    const Gres gres = parse_gres_conf_line(line);
    for (const std::string& node : line.find("nodename") ? line.get_hosts("nodename") : std::vector<std::string>{""}) {
      if (++entry_count > max_gres_entries)
        throw InputError(line.location(), std::format("more than {} node references in total", max_gres_entries));
      if (gres_by_node_[node].size() == max_devices)
        throw InputError(line.location(), std::format("more than {} lines for one node", max_devices));
      gres_by_node_[node].push_back(gres);
    }
  }
}

std::vector<Gres> GresTypes::resolve_node_gres(const std::string& node, const std::vector<Gres>& declared) const {
  std::vector<Gres> result;
  for (const Gres& gres : declared) {
    std::map<std::string, std::int64_t> count_by_type;
    std::int64_t listed_count = 0;
    for (const auto lines : {gres_by_node_.find(node), gres_by_node_.find("")}) {
      if (lines == gres_by_node_.end() || !gres.type.empty()) continue;
      for (const Gres& line : lines->second) {
        if (line.name != gres.name) continue;
        count_by_type[line.type] += line.count;
        listed_count += line.count;
      }
    }
    if (!gres.type.empty() || (listed_count == 0 && !may_autodetect_)) {
      result.push_back(gres);
    } else if (listed_count != gres.count || may_autodetect_) {
      result.push_back({gres.name, std::string(unknown_gres_type), gres.count});
    } else {
      for (const auto& [type, count] : count_by_type) result.push_back({gres.name, type, count});
    }
  }
  resolve_shared_gres(node, result);
  return result;
}

// Shards and MPS take the type of their GPU when the node registers. A job is allocated them from one GPU.
void GresTypes::resolve_shared_gres(const std::string& node, std::vector<Gres>& node_gres) const {
  std::int64_t gpu_count = 0;
  std::set<std::string> gpu_types;
  std::map<std::string, std::int64_t> total_by_name;
  for (const Gres& gres : node_gres) {
    if (is_shared_gres(gres.name)) total_by_name[gres.name] += gres.count;
    if (gres.name != "gpu") continue;
    gpu_count += gres.count;
    gpu_types.insert(gres.type);
  }
  for (Gres& gres : node_gres) {
    if (!is_shared_gres(gres.name) || gpu_count <= 0) continue;
    if (gres.type.empty()) gres.type = gpu_types.size() == 1 ? *gpu_types.begin() : std::string(unknown_gres_type);
    const std::int64_t total = total_by_name.at(gres.name);
    gres.max_count_per_job =
        shards_span_gpus_ ? total : find_max_count_per_gpu(node, {gres.name, "", total}, gpu_count);
  }
}

// Returns nullopt unless the lines of gres.conf account for all of `shared`.
std::optional<std::int64_t> GresTypes::find_max_count_per_gpu(const std::string& node, const Gres& shared,
                                                              std::int64_t gpu_count) const {
  std::vector<Gres> matches;
  for (const auto lines : {gres_by_node_.find(node), gres_by_node_.find("")}) {
    if (lines == gres_by_node_.end()) continue;
    std::ranges::copy_if(lines->second, std::back_inserter(matches),
                         [&](const Gres& line) { return line.name == shared.name; });
  }
  std::int64_t listed_count = 0;
  std::int64_t max_count = 0;
  for (const Gres& line : matches) {
    listed_count += line.count;
    // A single line without a file or type is divided evenly among all GPUs.
    const bool is_even = matches.size() == 1 && !line.max_count_per_job && line.type.empty();
    max_count = std::max(max_count, is_even ? ceil_divide(line.count, gpu_count) : line.count);
  }
  return listed_count == shared.count ? std::optional(max_count) : std::nullopt;
}

}  // namespace snugjob::slurm
