#include "generate/slurmd_hardware.hpp"

#include <algorithm>
#include <format>
#include <tuple>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "formats/input_checks.hpp"
#include "slurm/values.hpp"

namespace snugjob::provision {
namespace {

NodeType parse_slurmd_line(std::string_view line, const std::string& file, std::int64_t line_number) {
  std::map<std::string, std::string> fields;
  for (const std::string& token : split_tokens(line)) {
    const auto [key, value] = split_once(token, '=');
    if (!fields.emplace(to_lowercase(key), value).second)
      throw InputError(file, line_number, std::format("{} is given twice", sanitize_text(key)));
  }
  const auto get_count = [&](std::string_view key, std::int64_t max_value) {
    const std::int64_t value = parse_integer(fields[to_lowercase(key)]).value_or(0);
    if (value >= 1 && value <= max_value) return value;
    throw InputError(file, line_number,
                     std::format("expected {} from 1 to {}, as in the output of `slurmd -C`", key, max_value));
  };
  constexpr std::int64_t max_units = 4096;
  NodeType type{.name = fields["nodename"], .memory = {get_count("RealMemory", std::int64_t{1} << 32)}};
  const auto is_host_character = [](char c) { return is_letter(c) || is_digit(c) || c == '.' || c == '_' || c == '-'; };
  if (type.name.empty() || !std::ranges::all_of(type.name, is_host_character))
    throw InputError(file, line_number, std::format("NodeName \"{}\" is not one host name", sanitize_text(type.name)));
  const std::int64_t sockets = get_count("Boards", max_units) * get_count("SocketsPerBoard", max_units);
  const std::int64_t cores = get_count("CoresPerSocket", max_units), threads = get_count("ThreadsPerCore", max_units);
  type.cpus = {sockets * cores * threads};
  type.sockets = sockets;
  type.threads_per_core = threads;
  // Since Slurm 24.11, `slurmd -C` prints the GPUs that it detects.
  if (fields.contains("gres")) {
    const auto gres = slurm::parse_gres_list(fields["gres"]);
    if (!gres) throw InputError(file, line_number, std::format("invalid Gres \"{}\"", sanitize_text(fields["gres"])));
    type.gres = *gres;
  }
  type.attributes[slurmd_location_attribute] = std::format("{}:{}", file.substr(file.rfind('/') + 1), line_number);
  return type;
}

auto make_shape_key(const NodeType& type) {
  std::string gres;
  for (const auto& entry : type.gres) gres += std::format("{}:{}:{},", entry.name, entry.type, entry.count);
  return std::tuple(type.cpus, type.sockets, type.threads_per_core, gres);
}

// Puts n2 before n10, so that consecutive hosts form a range.
auto make_host_sort_key(std::string_view host) {
  return std::tuple(host.substr(0, host.find_last_not_of("0123456789") + 1), host.size(), host);
}

}  // namespace

std::string_view find_node_definition(std::string_view line) {
  const auto is_definition = [](std::string_view text) { return equals_ignore_case(text.substr(0, 9), "NodeName="); };
  line = trim(line);
  if (is_definition(line)) return line;
  const auto [label, rest] = split_once(line, ':');
  return !label.contains(' ') && is_definition(trim(rest)) ? trim(rest) : std::string_view();
}

bool SlurmdHardware::add_output(const std::string& file, std::string_view text) {
  bool has_definition = false;
  for (std::int64_t line_number = 1; !text.empty(); ++line_number) {
    const auto [line, rest] = split_once(text, '\n');
    text = rest;
    const std::string_view definition = find_node_definition(line);
    if (definition.empty()) continue;
    check_line_endings(file, definition);
    has_definition = true;
    const NodeType hardware = parse_slurmd_line(definition, file, line_number);
    NodeType& known = hardware_by_host_.try_emplace(hardware.name, hardware).first->second;
    if (make_shape_key(known) != make_shape_key(hardware)) {
      throw InputError(file, line_number,
                       std::format("host {} has other CPUs or GRES at {}", sanitize_text(hardware.name),
                                   sanitize_text(known.attributes[slurmd_location_attribute])));
    }
    if (hardware.memory < known.memory) known = hardware;
  }
  return has_definition;
}

std::vector<NodeType> SlurmdHardware::make_types() const {
  std::multimap<std::pair<decltype(make_shape_key({})), MiB>, const NodeType*> sorted_hosts;
  for (const auto& [host, hardware] : hardware_by_host_)
    sorted_hosts.emplace(std::pair(make_shape_key(hardware), hardware.memory), &hardware);
  std::vector<NodeType> types;
  for (const auto& [key, hardware] : sorted_hosts) {
    if (types.empty() || make_shape_key(types.back()) != key.first ||
        hardware->memory * 100 > types.back().memory * 101)
      types.push_back(*hardware);
    types.back().nodes.push_back(hardware->name);
  }
  for (NodeType& type : types) {
    std::ranges::sort(type.nodes, {}, make_host_sort_key);
    type.name = type.nodes.front();
    type.count = std::ssize(type.nodes);
  }
  return types;
}

}  // namespace snugjob::provision
