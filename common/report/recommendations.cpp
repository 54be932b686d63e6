#include "report/recommendations.hpp"

#include <cmath>
#include <expected>

#include "lsf/rewrite.hpp"
#include "slurm/sbatch/option_format.hpp"

namespace snugjob {
namespace {

constexpr double recommendation_headroom = 1.2;
constexpr double max_request_fraction = 0.9;
constexpr std::int64_t min_jobs_for_recommendation = 3;

std::expected<void, std::string_view> check_class_eligibility(const ClassUsage& entry) {
  if (entry.name.empty()) return std::unexpected("no class: name these jobs");
  if (entry.usage.job_count < min_jobs_for_recommendation) return std::unexpected("too few runs");
  return {};
}

// The layout of a job on several nodes can change from run to run, and its memory on a node with it. Slurm can request
// that memory per CPU.
std::optional<MemoryRequest> recommend_memory(const ClassUsage& entry, Scheduler scheduler) {
  if (entry.jobs_at_limit > 0 || entry.usage.out_of_memory_count > 0) return {};
  const auto add_headroom = [](MiB peak) {
    const MiB required = round_up_mib(peak.to_double() * recommendation_headroom);
    const MiB unit = required > gibibytes(2) ? gibibytes(1) : MiB{100};
    return unit * std::max<std::int64_t>(1, ceil_divide(required.value, unit.value));
  };
  const bool is_per_cpu = entry.maxima.spans_nodes && scheduler == Scheduler::slurm && entry.requested_core_hours > 0;
  const MiB amount = add_headroom(is_per_cpu ? entry.maxima.peak_per_cpu : entry.maxima.node_peak);
  const double gib_hours =
      amount.to_double() / gibibytes(1).to_double() * (is_per_cpu ? entry.requested_core_hours : entry.node_hours);
  if (gib_hours >= max_request_fraction * entry.usage.memory.requested) return {};
  return MemoryRequest{amount, is_per_cpu ? Per::cpu : Per::node};
}

// mpirun starts one Slurm task on each node, whatever its number of ranks, so a multi-node job's tasks are unknown.
std::optional<Cpus> recommend_cpus_per_task(const ClassUsage& entry) {
  if (entry.maxima.spans_nodes || entry.task_hours == 0) return {};
  // A task that uses at most one CPU is probably serial, so it gets no headroom.
  const double used_cpus = entry.maxima.used_cpus_per_task;
  const double required = used_cpus <= 1 ? 1 : std::ceil(used_cpus * recommendation_headroom);
  if (required >= max_request_fraction * entry.usage.cpus.requested / entry.task_hours) return {};
  return Cpus{std::llround(required)};
}

}  // namespace

std::string recommend_flags(const ClassUsage& entry, Scheduler scheduler) {
  if (!check_class_eligibility(entry)) return "";
  const auto memory = recommend_memory(entry, scheduler);
  const auto cpus = recommend_cpus_per_task(entry);
  if (scheduler == Scheduler::slurm)
    return slurm::format_lowered_options({.new_memory = memory, .new_cpus_per_task = cpus}, {});
  return lsf::format_size_options(memory.transform([](const MemoryRequest& request) { return request.amount; }), cpus);
}

std::string format_recommendation(const ClassUsage& entry) {
  if (!entry.flags.empty()) return entry.flags;
  if (const auto eligible = check_class_eligibility(entry); !eligible) return std::string(eligible.error());
  if (entry.jobs_at_limit > 0) return "none: peak at the limit";
  return entry.usage.out_of_memory_count > 0 ? "none: some hit their memory limit" : "none: saving too small";
}

}  // namespace snugjob
