#include "guard/step/registration.hpp"

#include "guard/slurm/spank_items.hpp"
#include "guard/step/cpu_lending.hpp"
#include "os/file.hpp"

namespace snugjob::guard {

std::optional<JobCgroups> find_job_cgroups(const CgroupTree& tree, pid_t process) {
  const auto step = tree.find_step_cgroup(process);
  if (!step || !file_exists(step->parent_path() / "memory.stat")) return {};
  return JobCgroups{step->parent_path(), tree.find_step_cgroup(process, "freezer").transform(&Path::parent_path)};
}

JobEntry& find_or_add_job(Arbiter& arbiter, spank_t spank, const Loan& loan, const JobCgroups& cgroups) {
  JobTable& table = arbiter.table();
  const auto job_id = get_spank_item<std::uint32_t>(spank, S_JOB_ID);
  if (JobEntry* const existing = table.find_job(job_id)) return *existing;
  StoredPath cgroup;
  cgroup.set(cgroups.memory);
  const JobCpus cpus{get_allocated_cpus(spank), loan.lends_cpus() ? loan.requested_cpus : Cpus{0}, {}};
  JobEntry& entry = table.add_job(job_id);
  entry.loan = loan;
  entry.cgroup = cgroup;
  entry.cpus = cpus;
  arbiter.update_cpus();
  return entry;
}

bool try_to_begin(Arbiter& arbiter, const JobEntry& entry) {
  if (entry.state != lending::RunState::delayed) return true;
  arbiter.update();
  arbiter.table().get_arbiter_wakeup().notify();  // the next update may be due sooner
  return entry.state != lending::RunState::delayed;
}

}  // namespace snugjob::guard
