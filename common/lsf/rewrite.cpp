#include "lsf/rewrite.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "base/strings.hpp"
#include "core/fit/fit.hpp"
#include "lsf/bsub_command.hpp"
#include "lsf/options_to_job.hpp"
#include "lsf/requirement/requirement_to_request.hpp"
#include "lsf/requirement/select_expression.hpp"

namespace snugjob::lsf {
namespace {

// Applies the edits that `collect_edits` appends. Compound and alternative requirements are never edited.
template <typename CollectEdits>
void edit_requirement(JobOptions& options, const CollectEdits& collect_edits) {
  const auto parsed = parse_requirement(options.requirement);
  if (!parsed || parsed->size() != 1 || parsed->front().size() != 1) return;
  std::vector<TextEdit> edits;
  collect_edits(parsed->front().front(), edits);
  options.requirement = trim(apply_edits(options.requirement, std::move(edits)));
}

std::string format_size_with_suffix(MiB size) {
  return size.value % 1024 == 0 ? std::format("{}GB", size.value / 1024) : std::format("{}MB", size.value);
}

// Adds no suffix if `original` has none, because older LSF releases do not parse suffixes. The number is then rounded
// up to 0.01 of `unit_mib`.
std::string format_size_like(std::string_view original, MiB size, std::optional<double> unit_mib) {
  if (!unit_mib || !parse_double(original)) return format_size_with_suffix(size);
  // The default format of a double writes 100000 as 1e+05.
  return std::format("{:.15g}", std::ceil(size.to_double() / *unit_mib * 100) / 100);
}

// Like format_size_like(), but uses a suffix instead of a fraction, for readability.
std::string format_suggested_size(std::string_view original, MiB size, std::optional<double> unit_mib) {
  const std::string text = format_size_like(original, size, unit_mib);
  return parse_integer(text) && parse_size(text, unit_mib) == size.to_double() ? text : format_size_with_suffix(size);
}

std::vector<Threshold> find_thresholds(const SimpleRequirement& requirement, std::string_view resource) {
  std::vector<Threshold> thresholds;
  for (const Section& selection : requirement.selections) {
    for (const std::string_view term : split_conjuncts(selection.body)) {
      const auto threshold = parse_threshold(term);
      if (threshold && threshold->resource == resource) thresholds.push_back(*threshold);
    }
  }
  return thresholds;
}

std::int64_t get_slot_count(const JobOptions& options) {
  return std::clamp<std::int64_t>(parse_integer(options.min_tasks).value_or(1), 1, unbounded);
}

void set_slots(JobOptions& options, std::int64_t slot_count) {
  options.min_tasks = options.max_tasks = std::to_string(slot_count);
}

// Caps `resource` at `max_size`. Also relaxes > to >=, because a host's free amount never exceeds its total.
void suggest_size(JobOptions& options, const ClusterSettings& settings, std::string_view resource, MiB max_size) {
  const auto unit = settings.get_unit_mib(resource);
  edit_requirement(options, [&](const SimpleRequirement& requirement, std::vector<TextEdit>& edits) {
    for (const RusageTerm& usage : find_usages(requirement, resource)) {
      if (parse_size(usage.amount, unit) <= max_size.to_double()) continue;
      edits.push_back({usage.amount, format_suggested_size(usage.amount, max_size, unit)});
    }
    for (const Threshold& threshold : find_thresholds(requirement, resource)) {
      if (parse_size(threshold.amount, unit) <= max_size.to_double()) continue;
      edits.push_back({threshold.comparison, ">="});
      edits.push_back({threshold.amount, format_suggested_size(threshold.amount, max_size, unit)});
    }
  });
}

// LSF reserves from free memory, but lshosts reports the total. An amount that exceeds free_fraction of the largest
// that fits is therefore scaled by free_fraction.
MiB compute_reservable_memory(const RequestEdit& request_edit, const Request& request, const Catalog& catalog) {
  constexpr double free_fraction = 0.9;
  const MiB amount{request_edit.amount};
  const auto is_from_lshosts = [](const NodeType& type) { return type.attributes.contains("maxmem"); };
  if (std::ranges::none_of(catalog.types, is_from_lshosts)) return amount;
  const RequestEdit padded_edit{request_edit.field, round_up_mib(amount.to_double() / free_fraction).value,
                                request_edit.per};
  return check_fit(apply_change(request, padded_edit), catalog) == Fit::never
             ? round_up_mib(amount.to_double() * free_fraction)
             : amount;
}

void suggest_memory(const RequestEdit& request_edit, const Request& request, const ClusterSettings& settings,
                    const Catalog& catalog, JobOptions& options) {
  suggest_size(options, settings, "mem", compute_reservable_memory(request_edit, request, catalog));
  suggest_size(options, settings, "maxmem", compute_reservable_memory(request_edit, request, catalog));
  if (!request.memory || request.memory->per == request_edit.per) return;
  edit_requirement(options, [](const SimpleRequirement& requirement, std::vector<TextEdit>& edits) {
    for (const RusageTerm& usage : find_usages(requirement, "mem")) {
      if (!usage.per && !usage.is_multi_phase) edits.push_back({usage.amount, std::string(usage.amount) + "/host"});
    }
  });
}

void remove_constraints(JobOptions& options) {
  options.hosts.clear();
  edit_requirement(options, [](const SimpleRequirement& requirement, std::vector<TextEdit>& edits) {
    for (const Section& affinity : requirement.affinities) edits.push_back({affinity.text, ""});
    for (const Section& selection : requirement.selections) {
      std::vector<std::string> kept_terms;
      for (const std::string_view term : split_conjuncts(selection.body)) {
        if (parse_threshold(term)) kept_terms.emplace_back(term);
      }
      edits.push_back({selection.text, kept_terms.empty() ? "" : "select[" + join(kept_terms, " && ") + "]"});
    }
  });
}

// Replaces the -gpu entry that starts with `key`, or removes it if `entry` is empty.
void set_gpu_entry(JobOptions& options, std::string_view key, const std::string& entry) {
  std::vector<std::string> entries = split_tokens(options.gpu == "-" ? "" : options.gpu, ":");
  if (std::erase_if(entries, [&](const std::string& original) { return original.starts_with(key); }) == 0 &&
      entry.empty())
    return;
  if (!entry.empty()) entries.insert(entries.begin(), entry);
  options.gpu = entries.empty() ? "-" : join(entries, ":");
}

void set_gpus(JobOptions& options, const RequestEdit& request_edit) {
  if (request_edit.amount == 0) {
    options.gpu.clear();
  } else if (!options.gpu.empty()) {
    set_gpu_entry(options,
                  "num=", std::format("num={}{}", request_edit.amount, request_edit.per == Per::task ? "/task" : ""));
  }
  edit_requirement(options, [&](const SimpleRequirement& requirement, std::vector<TextEdit>& edits) {
    for (const RusageTerm& usage : find_usages(requirement, "ngpus_physical"))
      edits.push_back({usage.amount, std::to_string(request_edit.amount)});
  });
}

void set_ptile(JobOptions& options, std::int64_t ptile) {
  edit_requirement(options, [&](const SimpleRequirement& requirement, std::vector<TextEdit>& edits) {
    if (!requirement.ptile.empty()) edits.push_back({requirement.ptile, std::to_string(ptile)});
  });
}

void apply_edit_to_options(const RequestEdit& request_edit, const ClusterSettings& settings, const Catalog& catalog,
                           JobOptions& options) {
  using Field = RequestEdit::Field;
  const Request request = to_job(options, settings, catalog).request;
  switch (request_edit.field) {
    case Field::memory:
      return suggest_memory(request_edit, request, settings, catalog, options);
    case Field::scratch:
      return suggest_size(options, settings, "tmp",
                          MiB{request_edit.amount / (settings.reserve_per == Per::task ? get_slot_count(options) : 1)});
    case Field::cpus_per_task:
    case Field::tasks:
      return set_slots(options, request_edit.amount);
    case Field::tasks_per_node:
      return set_ptile(options, request_edit.amount);
    case Field::gres:
      return set_gpus(options, request_edit);
    case Field::partition:
      options.queues = request_edit.name;
      return;
    case Field::no_constraints:
      set_gpu_entry(options, "gmem=", "");
      return remove_constraints(options);
    case Field::not_exclusive:
      return options.exclusive.clear();
    default:
      return;  // the host count follows from the slots, and LSF jobs do not request the other fields
  }
}

}  // namespace

JobOptions apply_decision(const JobOptions& options, const ClusterSettings& settings, const Decision& decision) {
  JobOptions result = options;
  if (decision.new_cpus_per_task) set_slots(result, decision.new_cpus_per_task->value);
  if (decision.new_memory) result = set_memory_reservation(result, settings, decision.new_memory->amount);
  // The stamp is the only source of a job's hints for the history import.
  const bool needs_stamp = result != options || (decision.stamp && decision.stamp->hints != Hints{});
  const bool should_stamp =
      settings.stamp_mode == StampMode::all || (settings.stamp_mode == StampMode::lowered && needs_stamp);
  if (decision.stamp && should_stamp && (options.description.empty() || find_stamp(options.description))) {
    result.description = set_stamp(options.description, *decision.stamp);
  }
  return result;
}

bool is_rounded_reservation(MiB listed, MiB amount, const ClusterSettings& settings) {
  const auto written_mib = parse_size(format_size_like("0", amount, settings.unit_mib), settings.unit_mib);
  return written_mib && std::abs(listed.to_double() - *written_mib) < 1;
}

JobOptions set_memory_reservation(const JobOptions& options, const ClusterSettings& settings, MiB amount) {
  JobOptions result = options;
  edit_requirement(result, [&](const SimpleRequirement& requirement, std::vector<TextEdit>& edits) {
    const std::vector<RusageTerm> usages = find_usages(requirement, "mem");
    if (usages.empty()) return;
    const auto reserved_mib = parse_size(usages.front().amount, settings.unit_mib);
    const auto add_size_edit = [&](std::string_view original, MiB size) {
      const std::string text = format_size_like(original, size, settings.unit_mib);
      const bool rounds_above_original = size.to_double() <= reserved_mib &&
                                         parse_size(text, settings.unit_mib) > parse_size(original, settings.unit_mib);
      if (!rounds_above_original) edits.push_back({original, text});
    };
    for (const RusageTerm& usage : usages) add_size_edit(usage.amount, amount);
    // With a per-task reservation, some clients put the per-task amount in select[mem>N] and others the job's total.
    const bool per_task = (usages.front().per ? usages.front().per : settings.reserve_per) == Per::task;
    for (const Threshold& threshold : find_thresholds(requirement, "mem")) {
      const auto selected_mib = parse_size(threshold.amount, settings.unit_mib);
      const MiB max_size = per_task && selected_mib > reserved_mib ? amount * get_slot_count(options) : amount;
      const bool equals_reservation = selected_mib == reserved_mib;
      if (selected_mib > max_size.to_double() || equals_reservation) add_size_edit(threshold.amount, max_size);
    }
  });
  return result;
}

std::string format_options(const Suggestion& suggestion, const JobOptions& options, const ClusterSettings& settings,
                           const Catalog& catalog) {
  JobOptions suggested_options = options;
  const auto apply_suggestion = [&](const Suggestion& request_edits) {
    for (const RequestEdit& request_edit : request_edits)
      apply_edit_to_options(request_edit, settings, catalog, suggested_options);
    Job job = to_job(suggested_options, settings, catalog);
    job.request.partial = job.is_update;
    return job.request;
  };
  Request request = apply_suggestion(suggestion);
  // An edit that leaves the job on a single host can make a per-job reservation exceed that host's memory.
  if (check_fit(request, catalog) == Fit::never && suggestion.size() > 1) {
    const std::vector<Suggestion> further_suggestions = find_suggestions(request, catalog);
    if (!further_suggestions.empty()) request = apply_suggestion(further_suggestions.front());
  }
  return check_fit(request, catalog) == Fit::never ? "" : format_changed_flags(options, suggested_options);
}

std::string format_size_options(std::optional<MiB> node_memory, std::optional<Cpus> cpus) {
  std::vector<std::string> flags;
  if (node_memory) flags.push_back(std::format("-R 'rusage[mem={}MB/host]'", node_memory->value));
  if (cpus) flags.push_back(std::format("-n {}", cpus->value));
  return join(flags, " ");
}

}  // namespace snugjob::lsf
