#include "guard/step/cpu_lending.hpp"

#include <sched.h>

#include "core/job/tres.hpp"
#include "guard/node/cpu_control.hpp"
#include "guard/slurm/controller.hpp"
#include "guard/slurm/spank_items.hpp"

namespace snugjob::guard {

CpuSet get_allocated_cpus(spank_t spank) {
  const char* const cores = get_spank_item<const char*>(spank, S_JOB_ALLOC_CORES);
  return convert_cores_to_cpus(cores != nullptr ? cores : "");
}

void attach_to_lent_cpus(const Arbiter& arbiter, const JobEntry& job, pid_t task) {
  CpuControl(arbiter.tree(), job.job_id, job.cgroup.to_path())
      .attach_task(task, job.cpus.assigned, job.loan.reserved_cpus);
}

// The kernel intersects the mask with the cpuset, also when the cpuset changes later.
void reset_cpu_affinity(std::optional<Cpus> count, std::int64_t slot) {
  cpu_set_t mask{};
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) CPU_SET(cpu, &mask);
  if (::sched_setaffinity(0, sizeof mask, &mask) != 0 || ::sched_getaffinity(0, sizeof mask, &mask) != 0)
    throw SystemError("cannot reset the CPU affinity");
  const std::int64_t available = CPU_COUNT(&mask);
  if (!count || count->value >= available) return;
  const std::int64_t first = slot * count->value % available;
  for (std::int64_t cpu = 0, index = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask) && (index++ - first + available) % available >= count->value) CPU_CLR(cpu, &mask);
  }
  ::sched_setaffinity(0, sizeof mask, &mask);
}

void show_cpus_per_task(spank_t spank, Cpus scaled, Cpus original) {
  if (get_job_variable(spank, "SLURM_CPUS_PER_TASK") == std::to_string(scaled.value))
    set_job_variable(spank, "SLURM_CPUS_PER_TASK", std::to_string(original.value));
  if (const auto tres = get_job_variable(spank, "SLURM_TRES_PER_TASK"))
    set_job_variable(spank, "SLURM_TRES_PER_TASK", set_tres_cpu_count(*tres, original));
}

}  // namespace snugjob::guard
