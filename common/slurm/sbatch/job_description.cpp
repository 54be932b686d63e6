#include "slurm/sbatch/job_description.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "slurm/constraint.hpp"
#include "slurm/hostlist.hpp"
#include "slurm/site_policy_builder.hpp"
#include "slurm/values.hpp"

namespace snugjob::slurm {
namespace {

// Input beyond these limits is left to Slurm, which bounds the hook's latency.
constexpr std::size_t max_named_nodes = 4096;
constexpr std::size_t max_list_length = 4096;
constexpr std::size_t max_gres_per_list = 16;

std::optional<std::int64_t> keep_if_positive(std::optional<std::int64_t> number) {
  return number > 0 ? number : std::nullopt;
}

void add_tasks(const JobDescription& job, Request& request) {
  request.min_nodes = job.min_nodes;
  request.max_nodes = keep_if_positive(job.max_nodes);
  request.tasks_per_core = keep_if_positive(job.ntasks_per_core);
  const std::int64_t cpus_per_task = job.cpus_per_task.value_or(1);
  // Clients derive pn_min_cpus from other fields. A derived value is not an explicit --mincpus.
  const bool derived = job.pn_min_cpus <= cpus_per_task ||
                       job.pn_min_cpus == saturating_multiply(cpus_per_task, job.ntasks_per_node.value_or(1));
  if (job.pn_min_cpus > 1 && (!derived || job.has_min_cpus_option)) request.min_cpus_per_node = Cpus{*job.pn_min_cpus};
  if (job.cpus_per_task > 0) request.cpus_per_task = Cpus{cpus_per_task};
  if (job.overcommit) {
    request.overcommitted_tasks = {keep_if_positive(job.num_tasks), keep_if_positive(job.ntasks_per_node)};
    return;
  }
  request.tasks_per_node = keep_if_positive(job.ntasks_per_node);
  request.strict_tasks_per_node = true;
  request.pools_cpus = !request.tasks_per_node;
  request.task_count = keep_if_positive(job.num_tasks);
  // Clients also derive num_tasks as nodes * ntasks_per_node. A derived value is not an explicit --ntasks.
  const std::int64_t node_count = job.min_nodes.value_or(1);
  if (request.tasks_per_node && request.max_nodes == node_count &&
      request.task_count == saturating_multiply(node_count, *request.tasks_per_node)) {
    request.task_count.reset();
  }
}

std::vector<Gres> parse_job_gres(const std::string& list, Request& request) {
  if (list.empty()) return {};
  auto parsed = list.size() <= max_list_length ? parse_gres_list(list) : std::nullopt;
  if (parsed && parsed->size() > max_gres_per_list) parsed.reset();
  request.partially_parsed = request.partially_parsed || !parsed;
  return std::move(parsed).value_or(std::vector<Gres>{});
}

void add_gres(const JobDescription& job, Request& request) {
  const auto add_gres_list = [&](const std::string& list, Per per, std::int64_t factor) {
    for (Gres& gres : parse_job_gres(list, request)) {
      // If a GRES is listed twice, the last count wins.
      std::erase_if(request.gres, [&](const GresRequest& existing) {
        return existing.per == per && existing.gres.name == gres.name && existing.gres.type == gres.type;
      });
      gres.count = saturating_multiply(gres.count, factor);
      if (gres.count > 0) request.gres.push_back({std::move(gres), per});
    }
  };
  add_gres_list(job.tres_per_socket, Per::node, job.sockets_per_node.value_or(1));
  add_gres_list(job.tres_per_node, Per::node, 1);
  add_gres_list(job.tres_per_task, Per::task, 1);
  add_gres_list(job.tres_per_job, Per::job, 1);
  if (job.ntasks_per_tres > 0 && request.gres.empty() && request.task_count) {
    request.gres.push_back({{"gpu", "", ceil_divide(*request.task_count, *job.ntasks_per_tres)}, Per::job});
  } else if (job.ntasks_per_tres > 0 && !request.task_count && !request.tasks_per_node) {
    request.task_count = keep_if_positive(saturating_multiply(get_unit_count(request, Per::gpu), *job.ntasks_per_tres));
  }
  // Slurm does not apply DefCpuPerGPU to a job with --ntasks-per-gpu.
  if (job.ntasks_per_tres > 0 && !request.cpus_per_task) request.cpus_per_task = Cpus{1};
  for (const Gres& entry : parse_job_gres(job.cpus_per_tres, request)) request.cpus_per_gpu = Cpus{entry.count};
  for (const Gres& entry : parse_job_gres(job.mem_per_tres, request))
    request.memory = MemoryRequest{MiB{entry.count}, Per::gpu};
}

std::vector<std::string> expand_node_list(const std::string& list) {
  if (list.empty()) return {};
  return expand_hostlist(list, max_named_nodes).value_or(std::vector<std::string>{});
}

}  // namespace

Request make_request(const JobDescription& job) {
  Request request{.min_sockets = keep_if_positive(job.sockets_per_node),
                  .min_cores_per_socket = keep_if_positive(job.cores_per_socket),
                  .threads_per_core = keep_if_positive(job.threads_per_core),
                  .memory = job.pn_min_memory,
                  .scratch = job.pn_min_tmp_disk,
                  .time = job.time_min > Seconds{0} ? job.time_min : job.time_limit,
                  .exclusive = job.exclusive,
                  .required_nodes = expand_node_list(job.req_nodes),
                  .excluded_nodes = expand_node_list(job.exc_nodes),
                  .qos = to_lowercase(job.qos),
                  .reservation = job.reservation,
                  .account = to_lowercase(job.account),
                  .may_use_more_cpus = job.has_other_layout || job.overcommit || job.ntasks_per_tres > 0,
                  .has_implicit_tasks = job.overcommit || job.ntasks_per_tres > 0,
                  .partially_parsed = job.core_spec || job.min_nodes == 0 || job.partition.size() > max_list_length};
  for (std::string& name : split_tokens(std::string_view(job.partition).substr(0, max_list_length), ",")) {
    if (!std::ranges::contains(request.partitions, name)) request.partitions.push_back(std::move(name));
  }
  // A job with a reservation and no partition runs in the reservation's partition, which is unknown here.
  request.partial = !job.reservation.empty() && job.partition.empty();
  if (job.time_min > Seconds{0}) request.max_time = job.time_limit;
  // Slurm may shorten a job with a deadline and no time limit to one minute.
  if (job.has_deadline && !request.time) request.time = minutes(1);
  if (!job.licenses.empty() && job.licenses.size() <= max_list_length)
    request.licenses = parse_license_list(job.licenses);
  add_tasks(job, request);
  add_gres(job, request);
  add_constraint(job.features, request);
  return request;
}

std::int64_t count_array_tasks(std::string_view expression) {
  std::int64_t size = 0;
  for (const std::string& item : split_tokens(split_once(expression.substr(0, max_list_length), '%').first, ",[]")) {
    const auto [range, step] = split_once(item, ':');
    const auto [first, last] = split_once(range, '-');
    const auto parse_clamped = [](std::string_view text) {
      return std::clamp<std::int64_t>(parse_integer(text).value_or(0), 0, 1 << 30);
    };
    size += 1 + std::max<std::int64_t>(0, parse_clamped(last) - parse_clamped(first)) /
                    std::max<std::int64_t>(1, parse_clamped(step));
  }
  return std::max<std::int64_t>(size, 1);
}

}  // namespace snugjob::slurm
