#include "plan/scaler.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "base/strings.hpp"
#include "formats/json.hpp"
#include "os/file.hpp"

namespace snugjob::provision {
namespace {

constexpr std::int64_t scaler_state_version = 1;

std::optional<std::int64_t> find_type_count(const CountsByType& counts, const NodeType& type) {
  const auto found = counts.find(type.name);
  return found == counts.end() ? std::nullopt : std::optional(found->second);
}

Bin make_bin(const NodeType& type, const ScalerOptions& options) {
  const auto max_nodes = find_type_count(options.max_nodes, type);
  const Bin bin{get_node_capacity(type), type.preemptible, type.price,
                find_type_count(options.min_nodes, type).value_or(0), max_nodes ? max_nodes : type.count};
  if (bin.min_nodes > bin.max_nodes.value_or(unbounded)) {
    throw InputError(sanitize_text(type.name), std::format("minimum node count {} exceeds the maximum {}",
                                                           bin.min_nodes, bin.max_nodes.value_or(unbounded)));
  }
  return bin;
}

// Counts the preemptible nodes that the previous plan requested but that are not `running`. Each count is assigned to
// the first non-preemptible bin with the same capacity.
NodeCounts count_missing_preemptible_nodes(const std::vector<NodeType>& types, const std::vector<Bin>& bins,
                                           const CountsByType& running, const ScalerState& state) {
  NodeCounts missing_counts(bins.size());
  for (std::size_t i = 0; i < bins.size(); ++i) {
    const auto running_count = find_type_count(running, types[i]);
    if (!bins[i].preemptible || !running_count || !state.types.contains(types[i].name)) continue;
    const auto on_demand_bin = std::ranges::find_if(
        bins, [&](const Bin& bin) { return !bin.preemptible && bin.capacity.amount == bins[i].capacity.amount; });
    if (on_demand_bin == bins.end()) continue;
    missing_counts[static_cast<std::size_t>(on_demand_bin - bins.begin())] +=
        std::max<std::int64_t>(0, state.types.at(types[i].name).requested_count - *running_count);
  }
  return missing_counts;
}

}  // namespace

ScalerState load_scaler_state(const std::string& path) {
  ScalerState state;
  if (!file_exists(path)) return state;
  const JsonDocument document(path, read_file(path));
  const JsonNode version = document.get_root().at("version");
  if (version.get_integer(1) > scaler_state_version) {
    throw version.make_error(std::format("format {} is from a newer snugjob; this release reads up to {}",
                                         version.get_integer(1), scaler_state_version));
  }
  const JsonNode types = document.get_root().at("types");
  for (const std::string& name : types.get_keys()) {
    state.types[name] = {types.at(name).at("estimate").get_number(0, 1e9), types.at(name).at("asked").get_integer(0)};
  }
  return state;
}

void save_scaler_state(const std::string& path, const ScalerState& state) {
  Json::Value root;
  root["version"] = scaler_state_version;
  root["types"] = Json::objectValue;
  for (const auto& [name, entry] : state.types) {
    root["types"][name]["estimate"] = entry.estimate;
    root["types"][name]["asked"] = entry.requested_count;
  }
  write_file_atomically(path, to_json_text(root));
}

std::vector<PlanLine> make_plan(const std::vector<NodeType>& types, const Workload& workload,
                                const ScalerOptions& options, ScalerState& state) {
  std::vector<Bin> bins;
  bins.reserve(types.size());
  for (const NodeType& type : types) bins.push_back(make_bin(type, options));
  const NodeCounts required_counts = pack_jobs(bins, workload.groups(), options.horizon);
  const NodeCounts missing_counts = count_missing_preemptible_nodes(types, bins, options.running, state);

  std::vector<PlanLine> lines;
  for (std::size_t i = 0; i < types.size(); ++i) {
    auto& [estimate, requested_count] = state.types[types[i].name];
    estimate = std::lerp(static_cast<double>(required_counts[i]), estimate, options.smoothing);
    if (estimate < 1e-6) estimate = 0;
    const std::int64_t desired_count =
        std::llround(estimate) + std::llround(static_cast<double>(missing_counts[i]) * options.compensation);
    requested_count = std::clamp(desired_count, bins[i].min_nodes, bins[i].max_nodes.value_or(unbounded));
    lines.push_back({&types[i], required_counts[i], desired_count, requested_count});
  }
  return lines;
}

}  // namespace snugjob::provision
