#include "lsf/cluster_snapshot.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "base/strings.hpp"

namespace snugjob::lsf {
namespace {

// The value is " short long ". No resource name starts with '@', so select[] cannot refer to it.
constexpr const char* queues_attribute = "@queues";

constexpr std::array queue_flags{&Queue::is_default, &Queue::is_remote, &Queue::is_restricted,
                                 &Queue::has_default_memory, &Queue::has_memory_limit};

std::string format_queue_line(std::string_view kind, const Queue& queue) {
  std::string flags;
  for (const auto flag : queue_flags) flags += queue.*flag ? '1' : '0';
  return std::format("{} {} {} {} {} {} {} {} {} {} {} {}\n", kind, queue.name, flags, queue.min_tasks, queue.max_tasks,
                     queue.min_memory.value, queue.max_memory.value, queue.default_memory.value,
                     queue.default_run_limit.value, queue.max_run_limit.value, percent_encode(queue.job_starter),
                     percent_encode(queue.neighbor_without_starter));
}

Queue parse_queue_fields(const std::vector<std::string_view>& fields) {
  const auto get_number = [&](std::size_t index) { return parse_integer(fields[index]).value_or(unbounded); };
  Queue queue{.name = std::string(fields[1]),
              .min_tasks = get_number(3),
              .max_tasks = get_number(4),
              .min_memory = {get_number(5)},
              .max_memory = {get_number(6)},
              .default_memory = {get_number(7)},
              .default_run_limit = {get_number(8)},
              .max_run_limit = {get_number(9)},
              .job_starter = percent_decode(fields[10]),
              .neighbor_without_starter = percent_decode(fields[11])};
  for (std::size_t index = 0; index < queue_flags.size(); ++index)
    queue.*queue_flags.at(index) = fields[2][index] == '1';
  return queue;
}

std::string format_snapshot_header(std::string_view body) {
  return std::format("snugjob LSF queues 2 {:016x}", hash_fnv1a(body));
}

NodeType copy_without_hosts(NodeType type) {
  type.nodes.clear();
  type.count.reset();
  return type;
}

using QueueNamesByHost = std::unordered_map<std::string_view, std::string>;

void record_queue(const Queue& queue, const HostGroups& groups, QueueNamesByHost& names_by_host) {
  std::unordered_set<std::string_view> hosts;
  for (const std::string& name : queue.hosts) {
    const auto group = groups.find(name);
    group == groups.end() ? void(hosts.insert(name)) : hosts.insert(group->second.begin(), group->second.end());
  }
  if (!std::ranges::all_of(hosts, [&](std::string_view host) { return names_by_host.contains(host); })) return;
  for (const std::string_view host : hosts) names_by_host.at(host).append(queue.name).append(" ");
}

}  // namespace

std::vector<const Queue*> find_queues(const QueueSnapshot& snapshot, const std::vector<std::string>& names) {
  std::vector<const Queue*> queues;
  for (const Queue& queue : snapshot.queues) {
    if (names.empty() ? queue.is_default : std::ranges::contains(names, queue.name)) queues.push_back(&queue);
  }
  return queues;
}

const Queue* find_profile(const QueueSnapshot& snapshot, std::string_view name) {
  const auto profile = std::ranges::find(snapshot.profiles, name, &Queue::name);
  return profile == snapshot.profiles.end() ? nullptr : &*profile;
}

std::string format_queue_snapshot(const QueueSnapshot& snapshot) {
  std::string body = std::format("created_at {}\n", snapshot.created_at.value);
  if (snapshot.can_modify_running_jobs) body += "can_modify_running_jobs\n";
  for (const Queue& queue : snapshot.queues) body += format_queue_line("queue", queue);
  for (const Queue& profile : snapshot.profiles) body += format_queue_line("profile", profile);
  return format_snapshot_header(body) + "\n" + body;
}

std::optional<QueueSnapshot> parse_queue_snapshot(std::string_view text) {
  const auto [header, body] = split_once(text, '\n');
  if (header != format_snapshot_header(body)) return {};
  QueueSnapshot snapshot;
  for (const std::string_view line : split(body, '\n')) {
    const std::vector<std::string_view> fields = split(line, ' ');
    if (fields.size() == 2) snapshot.created_at = Seconds{parse_integer(fields[1]).value_or(0)};
    if (line == "can_modify_running_jobs") snapshot.can_modify_running_jobs = true;
    if (fields.size() == 12 && fields[2].size() == queue_flags.size())
      (fields[0] == "queue" ? snapshot.queues : snapshot.profiles).push_back(parse_queue_fields(fields));
  }
  return snapshot;
}

std::vector<NodeType> restore_down_hosts(std::vector<NodeType> types, const std::vector<std::string>& down_hosts,
                                         const std::vector<NodeType>& previous_types) {
  const std::unordered_set<std::string_view> down_names(down_hosts.begin(), down_hosts.end());
  std::unordered_map<std::string_view, std::size_t> previous_index_by_host;
  for (std::size_t index = 0; index < previous_types.size(); ++index) {
    if (previous_types[index].memory.value >= unbounded) continue;
    for (const std::string& host : previous_types[index].nodes) previous_index_by_host.emplace(host, index);
  }
  std::map<std::size_t, std::vector<std::string>> restored_hosts;
  for (NodeType& type : types) {
    std::erase_if(type.nodes, [&](const std::string& host) {
      const auto previous = previous_index_by_host.find(host);
      if (previous == previous_index_by_host.end()) return false;
      const bool is_restored = type.memory.value >= unbounded ||
                               (down_names.contains(host) && type.memory == previous_types[previous->second].memory);
      if (is_restored) restored_hosts[previous->second].push_back(host);
      return is_restored;
    });
  }
  std::erase_if(types, [](const NodeType& type) { return type.nodes.empty(); });
  for (auto& [index, hosts] : restored_hosts)
    types.emplace_back(copy_without_hosts(previous_types[index])).nodes = std::move(hosts);
  return types;
}

std::vector<NodeType> assign_queues(const std::vector<NodeType>& types, const std::vector<Queue>& queues,
                                    const HostGroups& groups) {
  QueueNamesByHost names_by_host;
  for (const NodeType& type : types) {
    for (const std::string& host : type.nodes) names_by_host.emplace(host, " ");
  }
  for (const Queue& queue : queues) record_queue(queue, groups, names_by_host);

  std::vector<NodeType> split_types;
  for (const NodeType& type : types) {
    std::map<std::string_view, std::vector<std::string>> hosts_by_queue_names;
    for (const std::string& host : type.nodes) hosts_by_queue_names[names_by_host.at(host)].push_back(host);
    for (auto& [queue_names, hosts] : hosts_by_queue_names) {
      NodeType& split_type = split_types.emplace_back(copy_without_hosts(type));
      split_type.name = hosts.front();
      split_type.nodes = std::move(hosts);
      split_type.attributes[queues_attribute] = queue_names;
    }
  }
  return split_types;
}

std::vector<std::size_t> find_queue_types(std::string_view queue_name, const std::vector<NodeType>& types) {
  const std::string attribute = queues_attribute;
  const std::string token = std::format(" {} ", queue_name);
  std::vector<std::size_t> indices;
  bool is_recorded = false;
  for (std::size_t index = 0; index < types.size(); ++index) {
    const auto queue_names = types[index].attributes.find(attribute);
    const bool is_unseen = queue_names == types[index].attributes.end();
    if (!is_unseen && !queue_names->second.contains(token)) continue;
    is_recorded = is_recorded || !is_unseen;
    indices.push_back(index);
  }
  if (is_recorded) return indices;
  indices.resize(types.size());
  std::ranges::iota(indices, 0);
  return indices;
}

}  // namespace snugjob::lsf
