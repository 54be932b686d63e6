#include "job_submit/controller_client.hpp"

#include <cerrno>
#include <format>
#include <span>

#include "job_submit/slurm_rpc.hpp"

namespace snugjob::plugin {
namespace {

class ConfLineBuilder {
 public:
  template <typename Unsigned>
  ConfLineBuilder& set_number(const char* key, Unsigned field) {
    if (const auto value = decode_number(field)) conf_line.set(key, std::to_string(*value));
    return *this;
  }

  ConfLineBuilder& set_text(const char* key, const char* field) {
    if (field != nullptr) conf_line.set(key, field);
    return *this;
  }

  ConfLineBuilder& set_flag(const char* key, bool is_set) { return set_text(key, is_set ? "yes" : "no"); }

  ConfLineBuilder& set_memory(const std::string& key_prefix, std::uint64_t field) {
    if (field >= NO_VAL64) return *this;
    return set_number((key_prefix + ((field & MEM_PER_CPU) != 0 ? "cpu" : "node")).c_str(), field & ~MEM_PER_CPU);
  }

  slurm::ConfLine conf_line{"slurmctld"};
};

// The parts of scontrol's State that snugjob reads.
std::string format_node_state(std::uint32_t state) {
  constexpr std::uint32_t power_flags = NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_DOWN | NODE_STATE_POWERING_UP;
  std::string text = (state & NODE_STATE_BASE) == NODE_STATE_FUTURE ? "future" : "";
  if ((state & NODE_STATE_CLOUD) != 0) text += "+cloud";
  if ((state & power_flags) != 0) text += "+powered_down";
  return text;
}

slurm::ConfLine to_conf_line(const node_info_t& node) {
  ConfLineBuilder builder;
  builder.set_text("nodename", node.name)
      .set_text("features", node.features)
      .set_text("gres", node.gres)
      .set_text("cpuspeclist", node.cpu_spec_list);
  builder.set_number("cpus", node.cpus).set_number("sockets", node.sockets).set_number("corespersocket", node.cores);
  builder.set_number("threadspercore", node.threads)
      .set_number("corespeccount", node.core_spec_cnt)
      .set_number("tmpdisk", node.tmp_disk);
  builder.set_text("state", format_node_state(node.node_state).c_str()).set_text("comment", node.comment);
  builder.set_number("slurmdstarttime", static_cast<std::uint64_t>(node.slurmd_start_time));
  builder.set_number("realmemory", node.real_memory).set_number("memspeclimit", node.mem_spec_limit);
  return std::move(builder.conf_line);
}

const char* get_partition_state_name(std::uint16_t state) {
  if (state == PARTITION_UP || state == PARTITION_DOWN) return state == PARTITION_UP ? "up" : "down";
  return state == PARTITION_DRAIN ? "drain" : "inactive";
}

// Uses literals: the macro names of these bits differ between Slurm releases, but their values do not.
const char* get_select_type_name(std::uint16_t bits) {
  constexpr unsigned core_or_socket_bits = 0x6;
  constexpr unsigned socket_bit = 0x2;
  constexpr unsigned memory_bit = 0x10;
  if ((bits & core_or_socket_bits) == 0) return nullptr;
  if ((bits & socket_bit) != 0) return (bits & memory_bit) != 0 ? "cr_socket_memory" : "cr_socket";
  return (bits & memory_bit) != 0 ? "cr_core_memory" : "cr_core";
}

slurm::ConfLine to_conf_line(const partition_info_t& partition) {
  ConfLineBuilder builder;
  builder.set_text("partitionname", partition.name)
      .set_text("nodes", partition.nodes)
      .set_text("state", get_partition_state_name(partition.state_up));
  builder.set_text("alternate", partition.alternate)
      .set_text("selecttypeparameters", get_select_type_name(partition.cr_type));
  builder.set_text("allowgroups", partition.allow_groups)
      .set_text("allowaccounts", partition.allow_accounts)
      .set_text("allocnodes", partition.allow_alloc_nodes);
  builder.set_text("denyaccounts", partition.deny_accounts)
      .set_text("allowqos", partition.allow_qos)
      .set_text("denyqos", partition.deny_qos)
      .set_text("qos", partition.qos_char);
  builder.set_text("nodesets", partition.nodesets)
      .set_text("tresbillingweights", partition.billing_weights_str)
      .set_number("defaulttime", partition.default_time);
  builder.set_text("oversubscribe", partition.max_share == 0 ? "exclusive" : nullptr);
  builder.set_flag("default", (partition.flags & PART_FLAG_DEFAULT) != 0)
      .set_flag("hidden", (partition.flags & PART_FLAG_HIDDEN) != 0);
  builder.set_flag("rootonly", (partition.flags & PART_FLAG_ROOT_ONLY) != 0)
      .set_flag("reqresv", (partition.flags & PART_FLAG_REQ_RESV) != 0);
  builder.set_number("maxtime", partition.max_time)
      .set_number("minnodes", partition.min_nodes)
      .set_number("maxnodes", partition.max_nodes);
  builder.set_number("maxcpuspernode", partition.max_cpus_per_node);
  builder.set_memory("defmemper", partition.def_mem_per_cpu).set_memory("maxmemper", partition.max_mem_per_cpu);
  for (const job_defaults_t* entry : to_item_vector<job_defaults_t>(partition.job_defaults_list)) {
    if (entry->type == JOB_DEF_CPU_PER_GPU) builder.set_number("defcpupergpu", entry->value);
    if (entry->type == JOB_DEF_MEM_PER_GPU) builder.set_number("defmempergpu", entry->value);
  }
  return std::move(builder.conf_line);
}

std::vector<slurm::ConfLine> fetch_partitions() {
  const auto response = call_rpc(slurm_free_partition_info_msg,
                                 [](auto** output) { return slurm_load_partitions(0, output, SHOW_ALL | SHOW_LOCAL); });
  std::vector<slurm::ConfLine> conf_lines;
  for (const partition_info_t& partition : std::span(response->partition_array, response->record_count))
    conf_lines.push_back(to_conf_line(partition));
  return conf_lines;
}

// `timestamp` is the address of a weak symbol.
std::optional<time_t> read_timestamp(const time_t* timestamp) {
  if (timestamp == nullptr) return {};
  return __atomic_load_n(timestamp, __ATOMIC_RELAXED);
}

bool is_federated() {
  void* federation = nullptr;
  if (slurm_load_federation(&federation) != SLURM_SUCCESS) throw SchedulerError("slurmctld", slurm_strerror(errno));
  slurmdb_destroy_federation_rec(federation);
  return federation != nullptr;
}

}  // namespace

std::optional<time_t> get_partition_update_time() { return read_timestamp(&last_part_update); }

std::optional<time_t> get_node_update_time() { return read_timestamp(&last_node_update); }

slurm::LiveState ControllerClient::fetch_live_state(const slurm::Cluster& configured) {
  slurm::LiveState live{.partitions = fetch_partitions(), .nodes = fetch_nodes(configured)};
  live.is_federated = slurm::has_accounting_database(configured) && is_federated();
  return live;
}

std::vector<slurm::ConfLine> ControllerClient::fetch_nodes(const slurm::Cluster& configured) {
  node_fetch_time_ = std::time(nullptr);
  const auto response = call_rpc(slurm_free_node_info_msg, [](auto** output) {
    return slurm_load_node(0, output, SHOW_ALL | SHOW_FUTURE | SHOW_LOCAL);
  });
  std::vector<slurm::ConfLine> nodes;
  for (const node_info_t& node : std::span(response->node_array, response->record_count)) {
    if (node.name != nullptr) nodes.push_back(to_conf_line(node));
  }
  // The response has a record without a name for each hidden node.
  const auto hidden_nodes = nodes.size() < response->record_count ? slurm::find_hidden_nodes(configured, nodes)
                                                                  : std::vector<slurm::HiddenNode>{};
  fetch_hidden_nodes(hidden_nodes);
  if (!hidden_nodes.empty()) node_fetch_time_ = next_hidden_index_ >= hidden_nodes.size() ? scan_start_time_ : 0;
  for (const slurm::HiddenNode& node : hidden_nodes) {
    if (const auto cached = hidden_nodes_.find(node.name); cached != hidden_nodes_.end())
      nodes.push_back(cached->second);
  }
  return nodes;
}

// Each call fetches up to max_nodes_per_call of `nodes`; a finished scan restarts if any node has changed since it
// began.
void ControllerClient::fetch_hidden_nodes(const std::vector<slurm::HiddenNode>& nodes) {
  constexpr std::size_t max_nodes_per_call = 32;
  if (next_hidden_index_ >= nodes.size() && !is_unchanged_since(get_node_update_time(), scan_start_time_)) {
    next_hidden_index_ = 0;
    scan_start_time_ = std::time(nullptr);
  }
  for (const std::size_t end = std::min(nodes.size(), next_hidden_index_ + max_nodes_per_call);
       next_hidden_index_ < end; ++next_hidden_index_) {
    std::string name = nodes[next_hidden_index_].name;
    const auto response = call_rpc(
        slurm_free_node_info_msg, [&](auto** output) { return slurm_load_node_single(output, name.data(), SHOW_ALL); });
    if (response->record_count == 1 && response->node_array->name != nullptr)
      hidden_nodes_.insert_or_assign(name, to_conf_line(*response->node_array));
  }
}

}  // namespace snugjob::plugin
