#include "lsf/options_to_job.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "core/annotations/stamp.hpp"
#include "lsf/job_limits.hpp"
#include "lsf/requirement/requirement.hpp"
#include "lsf/requirement/requirement_to_request.hpp"

namespace snugjob::lsf {
namespace {

// In -m, a preference level (+N) or first-host marker (!) does not restrict the set of hosts.
constexpr std::string_view host_modifiers = "+!";

std::optional<std::int64_t> parse_positive(std::string_view text) {
  const auto number = parse_integer(trim(text));
  return number > 0 && number <= unbounded ? number : std::nullopt;
}

// Returns the base name and the array size: "sweep" and 11 for "sweep[1-20:2,31]%4".
std::pair<std::string_view, std::int64_t> parse_array_name(std::string_view name) {
  const std::size_t bracket_position = name.rfind('[');
  if (bracket_position == std::string_view::npos) return {name, 1};
  std::int64_t size = 0;
  for (const std::string_view entry : split(split_once(name.substr(bracket_position + 1), ']').first, ',')) {
    const auto [range, step] = split_once(entry, ':');
    const auto first = parse_positive(split_once(range, '-').first);
    if (!first) return {name, 1};
    const std::int64_t last = std::max(*first, parse_positive(split_once(range, '-').second).value_or(0));
    size = std::min(unbounded, size + (last - *first) / parse_positive(step).value_or(1) + 1);
  }
  return {name.substr(0, bracket_position), size};
}

// Adds no constraint if -m includes a host group, "others" or an exclusion, since these could match any host.
void add_host_list(const std::string& text, const Catalog& catalog, Request& request) {
  std::vector<std::string> hosts = split_tokens(text);
  for (std::string& host : hosts) {
    host = host.substr(0, host.find_first_of(host_modifiers));
    if (!catalog.type_index_by_node.contains(host)) return;
  }
  if (hosts.empty()) return;
  request.constraints.push_back({"-m '" + text + "'", [hosts](const NodeType& type) {
                                   return std::find_first_of(hosts.begin(), hosts.end(), type.nodes.begin(),
                                                             type.nodes.end()) != hosts.end();
                                 }});
}

// Ignores gmodel, because GPU model names are site-specific.
void add_gpus(std::string_view text, const ClusterSettings& settings, Request& request) {
  GresRequest requested{{"gpu", "", 1}};
  for (const std::string_view entry : split(text, ':')) {
    const auto [key, value] = split_once(trim(entry), '=');
    const auto [amount, method] = split_once(value, '/');
    if (key == "num")
      requested = {{"gpu", "", parse_positive(amount).value_or(0)},
                   parse_reservation_method(method).value_or(Per::node)};
    const auto memory =
        key == "gmem" ? parse_size(amount, std::min(settings.unit_mib, std::optional(1.0))) : std::nullopt;
    if (memory) request.gpu.memory = round_up_mib(*memory);
  }
  if (requested.gres.count > 0) request.gres = {requested};
}

// Combines one part of -R with the other options.
Request to_request(const SimpleRequirement& requirement, const JobOptions& options, const ClusterSettings& settings,
                   const Catalog& catalog, bool is_whole_job) {
  const auto task_count =
      is_whole_job && !requirement.task_count ? parse_positive(options.min_tasks) : requirement.task_count;
  Request request =
      make_base_request(requirement, std::clamp<std::int64_t>(task_count.value_or(1), 1, unbounded), settings, catalog);
  request.partitions = split_tokens(options.queues);
  request.exclusive = !options.exclusive.empty();
  if (const auto seconds = parse_positive(options.run_seconds)) request.time = Seconds{*seconds};
  if (!options.gpu.empty() && is_whole_job) add_gpus(options.gpu, settings, request);
  add_host_list(options.hosts, catalog, request);
  // The catalog does not describe other clusters.
  if (!options.clusters.empty() || options.hosts.contains('@')) request.partially_parsed = true;
  // Without -n, a bmod does not show how many hosts share a per-job memory amount.
  if (!options.modify.empty() && !task_count && !requirement.single_host && request.memory &&
      request.memory->per == Per::job) {
    request.memory.reset();
  }
  return request;
}

Request to_request(const CompoundRequirement& parts, const JobOptions& options, const ClusterSettings& settings,
                   const Catalog& catalog) {
  Request request = to_request(parts.front(), options, settings, catalog, parts.size() == 1);
  for (std::size_t index = 1; index < parts.size(); ++index) {
    request.components.push_back(to_request(parts[index], options, settings, catalog, false));
    request.partially_parsed = request.partially_parsed || request.components.back().partially_parsed;
  }
  return request;
}

bool has_slot_range(const JobOptions& options) {
  return parse_positive(options.max_tasks) > parse_positive(options.min_tasks);
}

bool is_parallel_launch(const JobOptions& options) {
  const auto is_in_command = [&](std::string_view launcher) { return options.command.contains(launcher); };
  const bool uses_integration = !options.applications.empty() && options.applications != "snugjob";
  return uses_integration || is_in_command("mpirun") || is_in_command("mpiexec") || is_in_command("blaunch");
}

bool can_treat_slots_as_threads(const SimpleRequirement& requirement, const JobOptions& options,
                                const ClusterSettings& settings, const Job& job) {
  const Request& request = job.request;
  return requirement.single_host && requirement.affinities.empty() && !requirement.task_count &&
         !has_slot_range(options) && !is_parallel_launch(options) && !job.has_licenses && request.gres.empty() &&
         !request.exclusive && !(request.scratch && settings.reserve_per == Per::task) &&
         is_covered_by_memory_limit(options, settings, get_total_memory(request));
}

void apply_simple_requirement(const SimpleRequirement& requirement, const JobOptions& options,
                              const ClusterSettings& settings, Job& job) {
  Request& request = job.request;
  job.has_licenses = has_licence_reservation(requirement);
  const bool per_task = request.memory && request.memory->per == Per::task;
  job.rewritable = has_single_memory_amount(requirement, get_task_count(request), settings) &&
                   !(per_task && has_slot_range(options)) && is_representable(options.requirement) &&
                   !find_stamp(options.description);
  if (!can_treat_slots_as_threads(requirement, options, settings, job)) return;
  request.cpus_per_task = Cpus{get_task_count(request)};
  request.task_count = 1;
  if (per_task) request.memory->per = Per::cpu;
}

}  // namespace

Job to_job(const JobOptions& options, const ClusterSettings& settings, const Catalog& catalog) {
  Job job{.scheduler = Scheduler::lsf, .identity = get_job_identity(options), .account = options.project};
  job.script = options.command;
  job.array_size = parse_array_name(options.name).second;
  job.interactive = !options.interactive.empty();
  job.has_deadline = !options.deadline.empty();
  job.is_update = !options.modify.empty();

  const auto alternatives = parse_requirement(options.requirement);
  if (!alternatives) {
    job.request.partially_parsed = true;
    return job;
  }
  job.request = to_request(alternatives->front(), options, settings, catalog);
  for (std::size_t index = 1; index < alternatives->size(); ++index) {
    job.request.alternatives.push_back(to_request((*alternatives)[index], options, settings, catalog));
    if (job.request.alternatives.back().partially_parsed) job.request.partially_parsed = true;
  }
  job.heterogeneous = !job.request.components.empty() || !job.request.alternatives.empty();
  if (!job.heterogeneous) apply_simple_requirement(alternatives->front().front(), options, settings, job);
  return job;
}

JobIdentity get_job_identity(const JobOptions& options) {
  JobIdentity identity{.name = std::string(parse_array_name(options.name).first)};
  const auto stamp = find_stamp(options.description);
  if (stamp) identity.hints = stamp->hints;
  if (!stamp) identity.comment = options.description;

  const auto [program, arguments] = split_once(trim(options.command), ' ');
  const bool is_script = options.command.find_first_of(";\n") != std::string::npos;
  if (identity.name.empty() && !is_script) identity.name = program.substr(program.rfind('/') + 1);
  // Toil puts the step name in the job name on Slurm, but only in the command on LSF.
  if (identity.name.starts_with("toil_job_") && program.ends_with("_toil_worker")) {
    identity.name.append("_").append(split_once(arguments, ' ').first);
  }
  return identity;
}

std::vector<std::string> find_referenced_hosts(const JobOptions& options) {
  std::vector<std::string> hosts = split_tokens(options.hosts, std::string(host_modifiers) + " ");
  const std::vector<std::string> tokens = split_tokens(options.requirement, " []()&|'\"=");
  for (std::size_t index = 1; index < tokens.size(); ++index) {
    if (tokens[index - 1] == "hname" && tokens[index] != "!") hosts.push_back(tokens[index]);
  }
  return hosts;
}

}  // namespace snugjob::lsf
