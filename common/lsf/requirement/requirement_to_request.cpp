#include "lsf/requirement/requirement_to_request.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "lsf/requirement/select_expression.hpp"

namespace snugjob::lsf {
namespace {

// Returns a task count that at least one of the job's hosts must run.
std::int64_t get_min_tasks_per_host(const Request& request) {
  if (request.max_nodes == 1) return get_task_count(request);
  return std::min(get_task_count(request), request.tasks_per_node.value_or(1));
}

// Returns nullopt if every rusage section has an alternative that does not reserve `resource`.
std::optional<RusageTerm> find_min_usage(const SimpleRequirement& requirement, std::string_view resource,
                                         const ClusterSettings& settings) {
  const auto is_for_resource = [&](const RusageTerm& usage) { return usage.resource == resource; };
  const auto has_resource = [&](const RusageAlternative& alternative) {
    return std::ranges::any_of(alternative, is_for_resource);
  };
  const auto is_always_reserved = [&](const auto& alternatives) {
    return std::all_of(alternatives.begin(), alternatives.end(), has_resource);
  };
  if (std::ranges::none_of(requirement.usages, is_always_reserved)) return {};

  const std::vector<RusageTerm> usages = find_usages(requirement, resource);
  const auto parse_amount = [&](const RusageTerm& usage) {
    return parse_size(usage.amount, settings.get_unit_mib(resource).value_or(1));
  };
  RusageTerm min_usage = usages.front();
  for (const RusageTerm& usage : usages) {
    if (parse_amount(usage) < parse_amount(min_usage)) min_usage.amount = usage.amount;
    if (usage.per != min_usage.per) min_usage.per = Per::job;
  }
  if (!min_usage.per) min_usage.per = settings.reserve_per.value_or(Per::job);
  return min_usage;
}

// An unparsable `amount`, typically a number in an unknown unit, flags `request` so that the job is left unchanged.
std::optional<MiB> parse_requested_size(std::string_view resource, std::string_view amount,
                                        const ClusterSettings& settings, Request& request) {
  const auto size = parse_size(amount, settings.get_unit_mib(resource));
  if (!size) request.partially_parsed = true;
  return size > 0.0 ? std::optional(round_up_mib(*size)) : std::nullopt;
}

void add_span(const SimpleRequirement& requirement, std::int64_t task_count, Request& request) {
  request.task_count = task_count;
  if (requirement.single_host && !requirement.has_other_span) request.max_nodes = 1;
  if (const auto ptile = parse_integer(requirement.ptile); ptile && !requirement.single_host)
    request.tasks_per_node = std::min(*ptile, task_count);
}

void add_usage(const SimpleRequirement& requirement, const ClusterSettings& settings, Request& request) {
  if (const auto usage = find_min_usage(requirement, "mem", settings)) {
    const bool per_host = usage->per == Per::job && request.max_nodes == 1;
    if (const auto size = parse_requested_size("mem", usage->amount, settings, request)) {
      request.memory = {*size, per_host ? Per::node : usage->per.value_or(Per::job)};
    }
  }
  if (const auto usage = find_min_usage(requirement, "tmp", settings)) {
    const auto size = parse_requested_size("tmp", usage->amount, settings, request);
    if (size && (usage->per != Per::job || is_single_node(request))) {
      request.scratch = *size * (usage->per == Per::task ? get_min_tasks_per_host(request) : 1);
    }
  }
  if (const auto usage = find_min_usage(requirement, "ngpus_physical", settings)) {
    const auto count = parse_double(usage->amount);
    if (count >= 1.0 && count <= unbounded)
      request.gres = {{{"gpu", "", static_cast<std::int64_t>(*count)}, usage->per.value_or(Per::job)}};
  }
}

// Returns the memory that the job reserves on each of its hosts, all of which must have that much free.
MiB get_min_free_memory(const Request& request) {
  if (!request.memory) return {};
  if (request.max_nodes == 1) return get_total_memory(request, *request.memory);
  return request.memory->per != Per::job || get_task_count(request) == 1 ? request.memory->amount : MiB{0};
}

void add_selection(std::string_view term, const ClusterSettings& settings, const Catalog& catalog, Request& request) {
  const auto threshold = parse_threshold(term);
  if (!threshold) {
    request.constraints.push_back(to_node_constraint(term, settings, catalog, get_min_free_memory(request)));
    return;
  }
  std::optional<MiB>& min_size = threshold->resource == "tmp" ? request.scratch : request.min_node_memory;
  min_size = std::max(min_size, parse_requested_size(threshold->resource, threshold->amount, settings, request));
}

// affinity[core(N)] binds N cores per task without using more slots, so it constrains the host's processor count.
void add_affinity(const Section& affinity, Request& request) {
  const auto [unit, rest] = split_once(affinity.body, '(');
  const auto count = parse_integer(trim(rest.substr(0, rest.find_first_of(",)"))));
  if (trim(unit) != "core" || !count || *count < 1) return;
  const Cpus cores = Cpus{*count} * get_min_tasks_per_host(request);
  request.constraints.push_back(
      {std::string(affinity.text) + " (" + format_count(cores.value, "core") + " on a host)",
       [cores](const NodeType& type) { return get_max_processors(type) >= cores.to_double(); }});
}

}  // namespace

Request make_base_request(const SimpleRequirement& requirement, std::int64_t task_count,
                          const ClusterSettings& settings, const Catalog& catalog) {
  Request request;
  add_span(requirement, task_count, request);
  add_usage(requirement, settings, request);
  for (const Section& selection : requirement.selections) {
    for (const std::string_view term : split_conjuncts(selection.body)) add_selection(term, settings, catalog, request);
  }
  for (const Section& affinity : requirement.affinities) add_affinity(affinity, request);
  return request;
}

std::vector<RusageTerm> find_usages(const SimpleRequirement& requirement, std::string_view resource) {
  std::vector<RusageTerm> matches;
  for (const std::vector<RusageAlternative>& section : requirement.usages) {
    for (const RusageAlternative& alternative : section) {
      std::ranges::copy_if(alternative, std::back_inserter(matches),
                           [&](const RusageTerm& usage) { return usage.resource == resource; });
    }
  }
  return matches;
}

bool has_single_memory_amount(const SimpleRequirement& requirement, std::int64_t task_count,
                              const ClusterSettings& settings) {
  const std::vector<RusageTerm> usages = find_usages(requirement, "mem");
  const auto is_rewritable = [&](const RusageTerm& usage) {
    const bool equals_first = usage.amount == usages.front().amount && usage.per == usages.front().per;
    return equals_first && !usage.is_multi_phase && (usage.per || settings.reserve_per || task_count == 1);
  };
  return usages.empty() || (find_min_usage(requirement, "mem", settings) && std::ranges::all_of(usages, is_rewritable));
}

bool has_licence_reservation(const SimpleRequirement& requirement) {
  const std::vector<std::string> built_in_resources =
      split_tokens("mem tmp swp swap duration decay r15s r1m r15m ut pg io ngpus_physical");
  const auto is_licence = [&](const RusageTerm& usage) {
    return !usage.resource.empty() && !std::ranges::contains(built_in_resources, usage.resource);
  };
  for (const std::vector<RusageAlternative>& section : requirement.usages) {
    for (const RusageAlternative& alternative : section) {
      if (std::ranges::any_of(alternative, is_licence)) return true;
    }
  }
  return false;
}

}  // namespace snugjob::lsf
