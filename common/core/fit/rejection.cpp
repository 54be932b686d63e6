#include "core/fit/rejection.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <utility>

#include "base/strings.hpp"
#include "core/fit/fit.hpp"
#include "core/fit/node_match.hpp"
#include "core/fit/partition_fit.hpp"
#include "core/fit/partition_match.hpp"
#include "core/fit/policy_match.hpp"
#include "core/job/gpu_traits.hpp"

namespace snugjob {
namespace {

constexpr std::size_t max_partitions_explained = 3;
constexpr std::size_t max_types_explained = 3;

std::string_view get_per_suffix(Per per) {
  return std::array{" per node", " per CPU", " per task", " per GPU", " in total"}.at(std::to_underlying(per));
}

std::string format_gres_name(const Gres& gres) {
  return sanitize_text(gres.type.empty() ? gres.name : gres.name + ":" + gres.type);
}

std::string format_requested_nodes(const Request& request) {
  const std::int64_t min_nodes = request.min_nodes.value_or(1);
  if (request.max_nodes > min_nodes) return std::format("{} to {} nodes", min_nodes, *request.max_nodes);
  return format_count(min_nodes, "node") + (request.max_nodes || is_single_node(request) ? "" : " or more");
}

std::string format_requested_cpus(const Request& request) {
  const std::int64_t task_count = get_task_count(request);
  const Cpus cpus_per_task = request.cpus_per_task.value_or(Cpus{1});
  if (task_count == 1 || cpus_per_task == Cpus{1}) return to_string(cpus_per_task * task_count);
  return std::format("{} ({} tasks of {})", to_string(cpus_per_task * task_count), task_count, cpus_per_task.value);
}

std::string format_requested_memory(const Request& request, MemoryRequest memory) {
  if (memory.amount == MiB{0}) return "all the memory of each node";
  const bool is_total = (memory.per == Per::node || memory.per == Per::job) && is_single_node(request);
  return std::format("{} of memory{}{}", to_string(memory.amount), is_total ? "" : get_per_suffix(memory.per),
                     request.memory ? "" : " (the default)");
}

std::string format_request(const Request& request, const Partition& partition) {
  std::vector<std::string> parts;
  const auto add_part_if = [&](bool is_requested, const auto& format_part) {
    if (is_requested) parts.push_back(format_part());
  };
  const auto memory = get_effective_memory(request, partition);
  add_part_if(!request.partial || request.task_count || request.cpus_per_task,
              [&] { return format_requested_cpus(request); });
  add_part_if(request.tasks_per_node.has_value(),
              [&] { return format_count(*request.tasks_per_node, "task") + " per node"; });
  add_part_if(request.min_cpus_per_node.has_value(),
              [&] { return to_string(*request.min_cpus_per_node) + " per node"; });
  add_part_if(request.cpus_per_gpu.has_value(), [&] { return to_string(*request.cpus_per_gpu) + " per GPU"; });
  add_part_if(memory.has_value(), [&] { return format_requested_memory(request, *memory); });
  add_part_if(request.min_node_memory > memory.value_or(MemoryRequest{}).amount + MiB{1},
              [&] { return "at least " + to_string(*request.min_node_memory) + " on each node"; });
  add_part_if(request.scratch > MiB{0}, [&] { return to_string(*request.scratch) + " of scratch"; });
  for (const auto& [gres, per] : request.gres)
    parts.push_back(std::format("{} {}{}", gres.count, format_gres_name(gres), get_per_suffix(per)));
  add_part_if(request.time.has_value(), [&] { return "time " + to_string(*request.time); });
  if (request.partial && !request.min_nodes) return join(parts, ", ");
  return std::format("{}{}on {}{}", join(parts, ", "), parts.empty() ? "" : ", ", format_requested_nodes(request),
                     request.exclusive ? ", exclusively" : "");
}

std::string format_node_mismatch(const NodeMismatch& mismatch, const NodeType& type, const Request& request) {
  const auto format_comparison = [](const std::string& available, const std::string& required) {
    return std::format("has {} and would need {}", available, required);
  };
  const auto format_count_mismatch = [&](std::string_view noun) {
    return format_comparison(format_count(mismatch.available, noun), std::to_string(mismatch.required));
  };
  const auto format_size_mismatch = [&](std::string_view noun) {
    return std::format("has {} of {} and would need {}", to_string(MiB{mismatch.available}), noun,
                       to_string(MiB{mismatch.required}));
  };
  switch (mismatch.kind) {
    case NodeMismatch::Kind::cpus:
      return format_count_mismatch(mismatch.available < type.cpus.value ? "usable CPU" : "CPU");
    case NodeMismatch::Kind::memory:
      return format_size_mismatch("memory");
    case NodeMismatch::Kind::whole_node:
      return std::format("cannot be allocated exclusively ({} CPUs, and MaxCPUsPerNode is {})", mismatch.required,
                         mismatch.available);
    case NodeMismatch::Kind::scratch:
      return format_size_mismatch("scratch");
    case NodeMismatch::Kind::gres:
      return format_comparison(std::format("{} {}{}", mismatch.available, format_gres_name(*mismatch.gres),
                                           is_shared_gres(mismatch.gres->name) ? " for one job" : ""),
                               std::to_string(mismatch.required));
    case NodeMismatch::Kind::gpu_traits:
      return format_comparison("GPUs with " + to_string(type.gpu), to_string(request.gpu));
    case NodeMismatch::Kind::constraint:
      return std::format("does not match \"{}\"", sanitize_text(mismatch.constraint->text));
    case NodeMismatch::Kind::preemptible:
      return type.preemptible ? "is preemptible" : "is not preemptible";
    case NodeMismatch::Kind::sockets:
      return format_count_mismatch("socket");
    case NodeMismatch::Kind::cores:
      return format_comparison(format_count(mismatch.available, "core") + " per socket",
                               std::to_string(mismatch.required));
    case NodeMismatch::Kind::threads:
      break;
  }
  return format_comparison(format_count(mismatch.available, "thread") + " per core", std::to_string(mismatch.required));
}

std::string format_type_mismatches(const NodeType& type, const EffectiveRequest& effective) {
  std::vector<std::string> descriptions;
  for (const NodeMismatch& mismatch : find_node_mismatches(type, effective))
    descriptions.push_back(format_node_mismatch(mismatch, type, effective.request));
  return std::format("{} {}", sanitize_text(type.name, 60), join(descriptions, "; it "));
}

// Describes the nearest type for each minimal set of mismatch kinds, nearest first.
std::vector<std::string> describe_nearest_types(const EffectiveRequest& effective, const Catalog& catalog) {
  std::map<unsigned, std::pair<double, const NodeType*>> best_by_kinds;
  for (const std::size_t index : effective.partition.type_indices) {
    const NodeType& type = catalog.types[index];
    unsigned kind_mask = 0;
    double distance = 0;
    const std::vector<NodeMismatch> mismatches = find_node_mismatches(type, effective);
    for (const NodeMismatch& mismatch : mismatches) {
      kind_mask |= 1U << static_cast<unsigned>(mismatch.kind);
      distance +=
          2 - (mismatch.required > 0 ? static_cast<double>(mismatch.available) / static_cast<double>(mismatch.required)
                                     : 0);
    }
    if (kind_mask == 0 || type.count == 0) continue;
    auto& best = best_by_kinds.try_emplace(kind_mask, distance, &type).first->second;
    if (distance < best.first) best = {distance, &type};
    // The remaining types have even less memory, so none of them can be nearer.
    if (kind_mask == 1U << static_cast<unsigned>(NodeMismatch::Kind::memory) &&
        mismatches.front().required == get_min_node_memory(effective).value)
      break;
  }
  std::vector<std::pair<double, const NodeType*>> nearest;
  for (const auto& [kind_mask, best] : best_by_kinds) {
    const auto is_proper_subset = [kind_mask = kind_mask](const auto& other) {
      return other.first != kind_mask && (other.first & ~kind_mask) == 0;
    };
    if (std::ranges::none_of(best_by_kinds, is_proper_subset)) nearest.push_back(best);
  }
  std::ranges::sort(nearest);
  nearest.resize(std::min(nearest.size(), max_types_explained));
  std::vector<std::string> lines;
  lines.reserve(nearest.size());
  for (const auto& [distance, type] : nearest) lines.push_back(format_type_mismatches(*type, effective));
  return lines;
}

std::string format_required_node_mismatch(std::string_view name, const EffectiveRequest& effective,
                                          const Catalog& catalog) {
  const std::size_t index = catalog.type_index_by_node.at(std::string(name));
  if (!std::ranges::contains(effective.partition.type_indices, index))
    return std::format("the required node {} is not in the partition", name);
  return std::format("the required node {} is not suitable: {}", name,
                     format_type_mismatches(catalog.types[index], effective));
}

std::int64_t count_partition_nodes(const Partition& partition, const Catalog& catalog) {
  std::int64_t count = 0;
  for (const std::size_t index : partition.type_indices)
    count = std::min(unbounded, count + catalog.types[index].count.value_or(unbounded));
  return count;
}

std::string format_partition_mismatch(const PartitionMismatch& mismatch, const EffectiveRequest& effective,
                                      const Catalog& catalog) {
  using Kind = PartitionMismatch::Kind;
  const auto [kind, available, required, name] = mismatch;
  const std::string node_selection = effective.max_nodes < count_partition_nodes(effective.partition, catalog)
                                         ? std::format("the best {}", format_count(effective.max_nodes, "node"))
                                         : "all suitable nodes";
  switch (kind) {
    case Kind::time_limit:
      return std::format("the time limit is {} ({} requested)", to_string(Seconds{available}),
                         to_string(Seconds{required}));
    case Kind::max_nodes:
      return std::format("the limit is {} ({} requested)", format_count(available, "node"), required);
    case Kind::min_nodes:
      return std::format("the minimum is {} ({} requested)", format_count(available, "node"), required);
    case Kind::memory_limit:
      return std::format("the memory limit is {} per node ({} MiB needed)", to_string(MiB{available}), required);
    case Kind::no_suitable_node:
      return effective.partition.type_indices.empty() ? "it has 0 nodes"
                                                      : "0 suitable nodes are left after the exclusions";
    case Kind::nodes:
      return std::format("the partition has {} ({} needed)", format_count(available, "suitable node"), required);
    case Kind::required_node:
      return format_required_node_mismatch(name, effective, catalog);
    case Kind::tasks:
      return std::format("{} can hold {} of this size ({} needed)", node_selection, format_count(available, "task"),
                         required);
    case Kind::memory:
      return std::format("{} can provide {} ({} MiB needed)", node_selection, to_string(MiB{available}), required);
    case Kind::gres:
      return std::format("{} can provide {} {} ({} needed)", node_selection, available, sanitize_text(name), required);
    case Kind::counted_constraint:
      break;
  }
  return std::format("the partition has {} matching \"{}\" ({} needed)", format_count(available, "suitable node"),
                     sanitize_text(name), required);
}

std::vector<std::string> find_node_rejection_reasons(const Request& request, const Partition& partition,
                                                     const Catalog& catalog) {
  const LimitOverrides overrides = get_limit_overrides(request, partition, catalog);
  EffectiveRequest effective = apply_partition_defaults(request, partition, overrides);
  if (!request.matching_or_constraints.empty()) effective.choice = &request.matching_or_constraints.front();
  const PartitionMismatch mismatch = find_partition_mismatch(effective, catalog, overrides).value();
  const bool is_type_mismatch =
      mismatch.kind == PartitionMismatch::Kind::no_suitable_node || mismatch.kind == PartitionMismatch::Kind::nodes;
  std::vector<std::string> lines =
      is_type_mismatch ? describe_nearest_types(effective, catalog) : std::vector<std::string>{};
  if (lines.empty() || mismatch.kind != PartitionMismatch::Kind::no_suitable_node)
    lines.insert(lines.begin(), format_partition_mismatch(mismatch, effective, catalog));
  if (effective.min_cpus_per_node > get_cpu_count(request) && partition.max_memory) {
    lines.push_back(
        std::format("each {} of memory requires a CPU (MaxMemPerCPU)", to_string(partition.max_memory->amount)));
  }
  if (partition.max_memory && !effective.memory)
    lines.emplace_back("a job without a memory request is allocated all of a node's memory");
  return lines;
}

std::vector<std::string> find_partition_rejection_reasons(const Request& request, const Partition& partition,
                                                          const Catalog& catalog) {
  std::vector<std::string> lines;
  if (check_node_fit(request, partition, catalog) == Fit::never)
    lines = find_node_rejection_reasons(request, partition, catalog);
  PolicyVerdict verdict = check_site_policy(request, partition, catalog);
  if (verdict.outcome == PolicyVerdict::Outcome::violated) lines.push_back(std::move(verdict.reason));
  if (partition.name.empty()) return lines;
  for (std::string& line : lines) line = std::format("in {}, {}", sanitize_text(partition.name), line);
  return lines;
}

const Request& find_unsatisfiable_component(const Request& request, const Catalog& catalog) {
  const auto is_unsatisfiable = [&](const Request& component) { return check_fit(component, catalog) == Fit::never; };
  const auto component = check_component_fit(request, catalog) == Fit::never
                             ? request.components.end()
                             : std::ranges::find_if(request.components, is_unsatisfiable);
  return component == request.components.end() ? request : find_unsatisfiable_component(*component, catalog);
}

bool is_missing_real_memory(const Partition* partition, const Catalog& catalog) {
  return !partition->type_indices.empty() && catalog.types[partition->type_indices.front()].memory <= MiB{1};
}

}  // namespace

std::string summarize_request(const Request& request, const Catalog& catalog) {
  const auto partitions = catalog.find_partitions(request);
  return format_request(request, partitions ? *partitions->front() : catalog.all_types_partition);
}

std::vector<std::string> find_rejection_reasons(const Request& request, const Catalog& catalog) {
  const Request& component = find_unsatisfiable_component(request, catalog);
  std::vector<const Partition*> partitions = catalog.find_partitions(component).value();
  partitions.resize(std::min(partitions.size(), max_partitions_explained));
  std::vector<std::string> rejection_reasons;
  for (const Partition* partition : partitions) {
    for (std::string& line : find_partition_rejection_reasons(component, *partition, catalog))
      rejection_reasons.push_back(std::move(line));
  }
  return rejection_reasons;
}

Rejection build_rejection(const Request& request, const Catalog& catalog) {
  const Request& component = find_unsatisfiable_component(request, catalog);
  Rejection rejection{summarize_request(component, catalog), find_rejection_reasons(component, catalog)};
  if (component.memory && is_missing_real_memory(catalog.find_partitions(component).value().front(), catalog)) {
    rejection.hints.emplace_back(
        "the cluster is misconfigured: its NodeName lines do not set RealMemory; contact an administrator");
    return rejection;
  }
  if (!request.components.empty() || !request.alternatives.empty()) return rejection;

  rejection.suggestions = find_suggestions(request, catalog);
  if (const auto correction = detect_memory_unit_mistake(request, catalog)) {
    rejection.suggestions.insert(rejection.suggestions.begin(), {*correction});
    rejection.hints.push_back(correction->per == Per::node && request.memory && request.memory->per != Per::node
                                  ? std::format("was {} meant for the whole node?", to_string(MiB{correction->amount}))
                                  : std::format("is the unit wrong? {} MiB would fit", correction->amount));
  }
  return rejection;
}

std::string format_rejection(const Rejection& rejection, const OptionFormatter& format_options) {
  std::vector<std::string> lines{"snugjob: this request can never start on this cluster",
                                 "  requested: " + rejection.request_summary};
  for (const std::string& reason : rejection.rejection_reasons) lines.push_back("  but:       " + reason);
  for (const std::string& hint : rejection.hints) lines.push_back("  note:      " + hint);
  const char* prefix = "  try:       ";
  for (const Suggestion& suggestion : rejection.suggestions) {
    const std::string options = format_options(suggestion);
    if (!options.empty()) lines.push_back(std::exchange(prefix, "  or:        ") + options);
  }
  return join(lines, "\n");
}

}  // namespace snugjob
