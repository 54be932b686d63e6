#include "core/fit/suggestions.hpp"

#include <algorithm>

#include "core/fit/effective_request.hpp"
#include "core/fit/fit.hpp"
#include "core/fit/node_match.hpp"
#include "core/fit/partition_fit.hpp"
#include "core/fit/policy_match.hpp"

namespace snugjob {
namespace {

using EditField = RequestEdit::Field;

// The range over which one field can be reduced: from `min_amount` up to `edit.amount`, the requested amount.
struct SearchRange {
  RequestEdit edit;
  std::int64_t min_amount = 0;
  std::int64_t step = 1;
  std::int64_t likely_amount = 0;  // the search tries this and the next step first
};

void apply_gres_edit(Request& request, const RequestEdit& edit) {
  std::erase_if(request.gres, [&](const GresRequest& requested) { return requested.gres.name == edit.name; });
  if (edit.amount > 0) request.gres.push_back({{edit.name, edit.type, edit.amount}, edit.per});
  if (edit.name != "gpu" || edit.amount > 0) return;
  // Without GPUs the partition's default memory applies.
  if (request.memory && request.memory->per == Per::gpu) request.memory.reset();
  request.cpus_per_gpu.reset();
}

void apply_memory_edit(Request& request, const RequestEdit& edit) {
  if (request.memory || !request.min_node_memory) request.memory = MemoryRequest{MiB{edit.amount}, edit.per};
  if (request.min_node_memory) request.min_node_memory = std::min(*request.min_node_memory, MiB{edit.amount});
}

std::optional<MemoryRequest> get_editable_memory(const Request& request, const Catalog& catalog) {
  if (!request.memory && request.min_node_memory) return MemoryRequest{*request.min_node_memory};
  const auto partitions = catalog.find_partitions(request);
  return partitions ? get_effective_memory(request, *partitions->front()) : request.memory;
}

MiB find_max_node_memory(const Request& request, const Catalog& catalog) {
  MiB max_memory;
  for (const Partition* partition : catalog.find_partitions(request).value_or(std::vector<const Partition*>{})) {
    if (!partition->type_indices.empty())
      max_memory = std::max(max_memory, catalog.types[partition->type_indices.front()].memory);
  }
  return max_memory;
}

std::optional<SearchRange> make_memory_range(const Request& request, const Catalog& catalog) {
  const auto memory = get_editable_memory(request, catalog);
  if (!memory) return {};
  const MiB max_memory = std::max(memory->amount, request.min_node_memory.value_or(MiB{0}));
  if (max_memory <= MiB{1}) return {};
  return SearchRange{{EditField::memory, max_memory.value, memory->per},
                     1,
                     1,
                     memory->per == Per::node ? find_max_node_memory(request, catalog).value : 0};
}

// Ordered by preference: the field that users are most willing to reduce comes first.
std::vector<SearchRange> make_search_ranges(const Request& request, const Catalog& catalog) {
  std::vector<SearchRange> ranges;
  const auto add_amount_range = [&](EditField field, std::optional<std::int64_t> requested) {
    if (requested > 1) ranges.push_back({{field, *requested}, 1});
  };
  const auto get_value = [](const auto& quantity) { return quantity ? std::optional(quantity->value) : std::nullopt; };
  const auto add_toggle_range = [&](EditField field, bool requested) {
    if (requested) ranges.push_back({{field, 1}});
  };
  if (const auto range = make_memory_range(request, catalog)) ranges.push_back(*range);
  // sbatch derives cpus_per_task from --cpus-per-gpu, and refuses both options together.
  if (!request.cpus_per_gpu) add_amount_range(EditField::cpus_per_task, get_value(request.cpus_per_task));
  add_amount_range(EditField::cpus_per_gpu, get_value(request.cpus_per_gpu));
  add_amount_range(EditField::min_cpus, get_value(request.min_cpus_per_node));
  add_amount_range(EditField::tasks_per_node, request.tasks_per_node);
  add_amount_range(EditField::tasks, request.task_count);
  add_amount_range(EditField::nodes, std::max(request.min_nodes, request.max_nodes));
  if (request.scratch > MiB{0}) ranges.push_back({{EditField::scratch, request.scratch->value}});
  if (request.time > minutes(1)) ranges.push_back({{EditField::time, request.time->value}, 60, 60});
  // Slurm derives a missing time limit from accounting limits, and the job may then break them or the partition's.
  if (!request.time && catalog.site_policy && catalog.site_policy->enforces_limits)
    ranges.push_back({{EditField::time, days(365).value}, 60, 60});
  for (const Gres& license : request.licenses)
    ranges.push_back({{.field = EditField::license, .amount = license.count, .name = license.name}});
  add_toggle_range(EditField::not_exclusive, request.exclusive);
  add_toggle_range(EditField::no_topology,
                   request.threads_per_core || request.min_sockets || request.min_cores_per_socket);
  add_toggle_range(EditField::no_node_lists, !request.required_nodes.empty() || !request.excluded_nodes.empty());
  add_toggle_range(EditField::no_constraints,
                   !request.constraints.empty() || !request.matching_or_constraints.empty() ||
                       !request.counted_constraints.empty() || request.preemptible || request.gpu != GpuTraits{});
  for (const auto& [gres, per] : request.gres) {
    // With --ntasks-per-gpu, the hook does not see the task count that would apply without GPUs.
    if (gres.count <= 0 || (request.has_implicit_tasks && !request.overcommitted_tasks)) continue;
    const bool type_exists = std::ranges::any_of(
        catalog.types, [&requested = gres](const NodeType& type) { return count_installed_gres(type, requested) > 0; });
    ranges.push_back({{EditField::gres, gres.count, per, gres.name, type_exists ? gres.type : ""}});
  }
  return ranges;
}

bool is_toggle(EditField field) { return field >= EditField::no_constraints; }

// Each node needs at least one task and one per-job GRES. Otherwise the scheduler drops nodes or refuses the options.
bool is_consistent(const Request& request) {
  std::int64_t node_count = std::max(request.min_nodes.value_or(1), std::ssize(request.required_nodes));
  for (const CountedConstraint& constraint : request.counted_constraints)
    node_count = std::max(node_count, constraint.node_count);
  const auto has_too_few_gres = [&](const GresRequest& requested) {
    return requested.per == Per::job && requested.gres.count < node_count;
  };
  return node_count <= request.max_nodes.value_or(unbounded) && node_count <= request.task_count.value_or(unbounded) &&
         std::ranges::none_of(request.gres, has_too_few_gres);
}

// With GPUs per job, Slurm reliably uses only nodes that get one, and does not add nodes to a fixed task layout.
bool fits_on_gpu_nodes(const Request& request, const Partition& partition, const Catalog& catalog) {
  const auto gpus = std::ranges::find(request.gres, Per::job, &GresRequest::per);
  if (!request.strict_tasks_per_node || gpus == request.gres.end()) return true;
  Request narrowed = request;
  if (request.tasks_per_node && !request.task_count) narrowed.max_nodes = request.min_nodes.value_or(1);
  if (!narrowed.max_nodes) narrowed.max_nodes = std::min(gpus->gres.count, partition.max_nodes.value_or(unbounded));
  return check_node_fit(narrowed, partition, catalog) == Fit::fits;
}

bool check_fit_after_edits(Request request, const Suggestion& suggestion, const Catalog& catalog) {
  for (const RequestEdit& edit : suggestion) request = apply_change(std::move(request), edit);
  const auto partitions = catalog.find_partitions(request);
  if (!partitions || !is_consistent(request) || request.partially_parsed) return false;
  // Access that cannot be verified is assumed only for the partition, QOS and account that the user chose.
  const bool changes_access = std::ranges::any_of(suggestion, [](const RequestEdit& edit) {
    return edit.field == EditField::partition || edit.field == EditField::qos || edit.field == EditField::account;
  });
  const auto min_outcome =
      changes_access ? PolicyVerdict::Outcome::limits_unknown : PolicyVerdict::Outcome::access_unknown;
  const auto is_expected_to_start = [&](const Partition* partition) {
    // sbatch caps a node range at the task count, which may put it below MinNodes.
    if (request.task_count && request.task_count < partition->min_nodes) return false;
    return check_node_fit(request, *partition, catalog) == Fit::fits &&
           fits_on_gpu_nodes(request, *partition, catalog) &&
           check_site_policy(request, *partition, catalog).outcome >= min_outcome;
  };
  // Slurm rewrites a job for each partition's memory limit and exclusivity in turn, and may then refuse it in all.
  const auto rewrites_jobs = [](const Partition* partition) { return partition->max_memory || partition->exclusive; };
  return request.strict_tasks_per_node && std::ranges::any_of(*partitions, rewrites_jobs)
             ? std::ranges::all_of(*partitions, is_expected_to_start)
             : std::ranges::any_of(*partitions, is_expected_to_start);
}

// The other QOS and accounts of the user with which the job would start.
std::vector<Suggestion> find_accounting_suggestions(const Request& request, const Catalog& catalog) {
  constexpr std::size_t max_suggestions = 2;
  constexpr std::size_t max_candidates = 64;  // bounds the hook's latency
  if (!catalog.site_policy || !catalog.site_policy->accounting || request.partial) return {};
  const UserRecord* const user = find_record(catalog.site_policy->accounting->users, request.user);
  if (user == nullptr || !depends_on_accounting(request, catalog)) return {};
  std::vector<RequestEdit> candidates;
  const auto add_candidate = [&](EditField field, const std::string& name) {
    const auto is_same = [&](const RequestEdit& edit) { return edit.field == field && edit.name == name; };
    if (candidates.size() < max_candidates && std::ranges::none_of(candidates, is_same))
      candidates.push_back({.field = field, .name = name});
  };
  for (const Association& association : user->associations) {
    if (association.account != (request.account.empty() ? user->default_account : request.account)) {
      add_candidate(EditField::account, association.account);
      continue;
    }
    for (const std::string& qos : association.allowed_qos) add_candidate(EditField::qos, qos);
  }
  std::vector<Suggestion> suggestions;
  for (const RequestEdit& edit : candidates) {
    if (suggestions.size() < max_suggestions && check_fit_after_edits(request, {edit}, catalog))
      suggestions.push_back({edit});
  }
  return suggestions;
}

// Binary search for the largest suggestion[index].amount within `range` that fits. `suggestion` must fit on entry.
void maximize_amount(Suggestion& suggestion, std::size_t index, const SearchRange& range, const Request& request,
                     const Catalog& catalog) {
  if (is_toggle(range.edit.field)) return;
  std::int64_t& amount = suggestion[index].amount;
  std::int64_t low = amount / range.step;
  for (std::int64_t high = range.edit.amount / range.step + 1; high - low > 1;) {
    const std::int64_t guess = std::max(range.likely_amount / range.step, low + 1);
    const bool is_guess_open = guess < high && low <= range.likely_amount / range.step;
    const std::int64_t middle = is_guess_open ? guess : low + (high - low) / 2;
    amount = middle * range.step;
    (check_fit_after_edits(request, suggestion, catalog) ? low : high) = middle;
  }
  amount = low * range.step;
}

RequestEdit make_min_edit(const SearchRange& range, const Request& request) {
  RequestEdit edit = range.edit;
  edit.amount = edit.field == EditField::tasks ? request.min_nodes.value_or(1) : range.min_amount;
  return edit;
}

// Sets every field to its minimum, then restores each as far as still fits, in reverse order of `ranges`.
std::optional<Suggestion> find_combined_suggestion(const Request& request, const Catalog& catalog,
                                                   std::vector<SearchRange> ranges) {
  Suggestion suggestion;
  for (const SearchRange& range : ranges) suggestion.push_back(make_min_edit(range, {}));
  if (!check_fit_after_edits(request, suggestion, catalog)) return {};
  for (std::size_t index = ranges.size(); index-- > 0;) {
    Suggestion reduced = suggestion;
    reduced.erase(reduced.begin() + static_cast<std::ptrdiff_t>(index));
    if (check_fit_after_edits(request, reduced, catalog)) {
      suggestion = std::move(reduced);
    } else {
      maximize_amount(suggestion, index, ranges[index], request, catalog);
    }
  }
  return suggestion;
}

std::optional<Suggestion> find_larger_node_count(const Request& request, const Catalog& catalog) {
  constexpr std::int64_t max_extra_nodes = 64;
  if (!request.max_nodes || !request.task_count) return {};
  for (std::int64_t node_count = *request.max_nodes + 1;
       node_count <= std::min(*request.task_count, *request.max_nodes + max_extra_nodes); ++node_count) {
    if (Suggestion suggestion{{EditField::nodes, node_count}}; check_fit_after_edits(request, suggestion, catalog))
      return suggestion;
  }
  return {};
}

}  // namespace

Request apply_change(Request request, const RequestEdit& edit) {
  const std::int64_t amount = edit.amount;
  switch (edit.field) {
    case EditField::memory:
      apply_memory_edit(request, edit);
      break;
    case EditField::cpus_per_task:
      request.cpus_per_task = Cpus{amount};
      break;
    case EditField::cpus_per_gpu:
      request.cpus_per_gpu = Cpus{amount};
      break;
    case EditField::min_cpus:
      request.min_cpus_per_node = Cpus{amount};
      break;
    case EditField::tasks:
      request.task_count = amount;
      break;
    case EditField::tasks_per_node:
      request.tasks_per_node = amount;
      break;
    case EditField::nodes:
      request.min_nodes = request.max_nodes = amount;
      break;
    case EditField::scratch:
      request.scratch = MiB{amount};
      break;
    case EditField::time:
      request.time = Seconds{amount};
      request.max_time.reset();
      break;
    case EditField::gres:
      apply_gres_edit(request, edit);
      break;
    case EditField::partition:
      request.partitions = {edit.name};
      break;
    case EditField::qos:
      request.qos = edit.name;
      break;
    case EditField::account:
      request.account = edit.name;
      break;
    case EditField::license:
      std::erase_if(request.licenses, [&](const Gres& license) { return license.name == edit.name; });
      if (amount > 0) request.licenses.push_back({edit.name, "", amount});
      break;
    case EditField::no_constraints:
      request.constraints.clear();
      request.matching_or_constraints.clear();
      request.counted_constraints.clear();
      request.preemptible.reset();
      request.gpu = {};
      break;
    case EditField::no_node_lists:
      request.required_nodes.clear();
      request.excluded_nodes.clear();
      break;
    case EditField::no_topology:
      request.threads_per_core = request.min_sockets = request.min_cores_per_socket = std::nullopt;
      break;
    case EditField::not_exclusive:
      request.exclusive = false;
      break;
  }
  return request;
}

std::vector<Suggestion> find_suggestions(const Request& request, const Catalog& catalog) {
  constexpr std::size_t max_partition_suggestions = 2;
  std::vector<Suggestion> suggestions;
  for (const Partition& partition : catalog.partitions) {
    const bool is_requested_alone = request.partitions.size() == 1 && request.partitions.front() == partition.name;
    if (suggestions.size() == max_partition_suggestions || !partition.up || partition.restricted || request.partial ||
        is_requested_alone)
      continue;
    Suggestion suggestion{{.field = EditField::partition, .name = partition.name}};
    if (check_fit_after_edits(request, suggestion, catalog)) suggestions.push_back(std::move(suggestion));
  }
  suggestions.append_range(find_accounting_suggestions(request, catalog));
  if (auto suggestion = find_larger_node_count(request, catalog)) suggestions.push_back(*std::move(suggestion));

  const std::vector<SearchRange> ranges = make_search_ranges(request, catalog);
  for (const SearchRange& range : ranges) {
    Suggestion suggestion{make_min_edit(range, request)};
    // A low tasks_per_node needs too many nodes, so the minimum may not fit. Double it until it does.
    for (std::int64_t& amount = suggestion[0].amount; range.edit.field == EditField::tasks_per_node &&
                                                      amount * 2 < range.edit.amount &&
                                                      !check_fit_after_edits(request, suggestion, catalog);) {
      amount *= 2;
    }
    if (!check_fit_after_edits(request, suggestion, catalog)) continue;
    maximize_amount(suggestion, 0, range, request, catalog);
    suggestions.push_back(std::move(suggestion));
  }
  if (auto suggestion = suggestions.empty() ? find_combined_suggestion(request, catalog, ranges) : std::nullopt)
    suggestions.push_back(*std::move(suggestion));
  return suggestions;
}

std::optional<RequestEdit> detect_memory_unit_mistake(const Request& request, const Catalog& catalog) {
  if ((!request.memory && !request.min_node_memory) || catalog.types.empty()) return {};
  const auto [amount, per] = get_editable_memory(request, catalog).value_or(MemoryRequest{});
  // Assume a unit mistake if the amount exceeds twice the largest node, and is still plausible divided by 1024.
  constexpr std::int64_t min_plausible_mib = 100;
  const MiB max_node_memory = catalog.types[catalog.all_types_partition.type_indices.front()].memory;
  RequestEdit smaller_unit{EditField::memory, amount.value / 1024, per};
  if (amount > max_node_memory * 2 && smaller_unit.amount >= min_plausible_mib &&
      check_fit_after_edits(request, {smaller_unit}, catalog))
    return smaller_unit;
  RequestEdit whole_node{EditField::memory, amount.value, Per::node};
  if ((per == Per::cpu || per == Per::task) && is_single_node(request) &&
      check_fit_after_edits(request, {whole_node}, catalog))
    return whole_node;
  return {};
}

}  // namespace snugjob
