#include "site/lsf_catalog_cache.hpp"

#include <algorithm>
#include <format>
#include <set>

#include "base/strings.hpp"

namespace snugjob {
namespace {

// The ASCII unit separator, which does not occur in LSF names.
constexpr char cache_field_separator = '\x1f';
constexpr std::size_t cache_fixed_field_count = 8;

std::string format_cache_header(std::string_view body, std::string_view source_versions) {
  return std::format("snugjob LSF digest 1 {:016x}", hash_fnv1a(body, hash_fnv1a(source_versions)));
}

std::string format_cache_line(const NodeType& type) {
  std::vector<std::string> fields{type.name,
                                  type.count ? std::to_string(*type.count) : "",
                                  std::to_string(type.cpus.value),
                                  std::to_string(type.memory.value),
                                  type.gres_known && !type.gres.empty() ? std::to_string(type.gres[0].count) : "",
                                  join(type.features, " "),
                                  join(type.nodes, " "),
                                  type.scratch ? std::to_string(type.scratch->value) : ""};
  for (const auto& [name, value] : type.attributes) fields.push_back(std::format("{}={}", name, value));
  return join(fields, {&cache_field_separator, 1}) + "\n";
}

using HostNames = std::optional<std::set<std::string_view>>;  // nullopt: all

std::vector<std::string> filter_hosts(std::string_view list, const HostNames& referenced_hosts) {
  std::vector<std::string> kept_hosts;
  bool has_unreferenced_host = false;
  while (!list.empty()) {
    const auto [host, rest] = split_once(list, ' ');
    if (!referenced_hosts || referenced_hosts->contains(host) || !std::exchange(has_unreferenced_host, true))
      kept_hosts.emplace_back(host);
    list = rest;
  }
  return kept_hosts;
}

NodeType parse_cached_type(const std::vector<std::string_view>& fields, const HostNames& referenced_hosts) {
  NodeType type{.name = std::string(fields[0]),
                .count = parse_integer(fields[1]),
                .cpus = {parse_integer(fields[2]).value_or(unbounded)},
                .memory = {parse_integer(fields[3]).value_or(unbounded)},
                .features = split_tokens(fields[5], " "),
                .gres_known = !fields[4].empty(),
                .nodes = filter_hosts(fields[6], referenced_hosts)};
  if (!type.count && !type.nodes.empty()) type.count = 1 + std::ranges::count(fields[6], ' ');
  if (const auto scratch = parse_integer(fields[7])) type.scratch = MiB{*scratch};
  if (type.gres_known) type.gres = {{"gpu", "", parse_integer(fields[4]).value_or(0)}};
  for (std::size_t index = cache_fixed_field_count; index < fields.size(); ++index)
    type.attributes.emplace(split_once(fields[index], '='));
  return type;
}

}  // namespace

std::string format_lsf_catalog_cache(const std::vector<NodeType>& types, std::string_view source_versions) {
  std::string body;
  for (const NodeType& type : types) body += format_cache_line(type);
  return format_cache_header(body, source_versions) + "\n" + body;
}

std::optional<std::vector<NodeType>> parse_lsf_catalog_cache(
    std::string_view text, std::string_view source_versions,
    const std::optional<std::vector<std::string>>& referenced_hosts) {
  const auto [header, body] = split_once(text, '\n');
  if (header != format_cache_header(body, source_versions)) return {};
  const std::vector<std::string_view> lines = split(body, '\n');
  HostNames referenced_names;
  if (referenced_hosts) referenced_names.emplace(referenced_hosts->begin(), referenced_hosts->end());
  std::vector<NodeType> types;
  types.reserve(lines.size());
  for (const std::string_view line : lines) {
    if (line.empty()) continue;
    const std::vector<std::string_view> fields = split(line, cache_field_separator);
    if (fields.size() < cache_fixed_field_count) return {};
    types.push_back(parse_cached_type(fields, referenced_names));
  }
  return types;
}

}  // namespace snugjob
