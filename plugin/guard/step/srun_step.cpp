#include "guard/step/srun_step.hpp"

#include <format>
#include <mutex>

#include "core/annotations/original_request.hpp"
#include "guard/node/memory_control.hpp"
#include "guard/slurm/job_variables.hpp"
#include "guard/slurm/log.hpp"
#include "guard/slurm/spank_items.hpp"
#include "guard/slurm/step_record.hpp"
#include "guard/step/cpu_lending.hpp"
#include "guard/step/registration.hpp"
#include "guard/step/usage_sampler.hpp"

namespace snugjob::guard {
namespace {

// A job that began under the guard of release 0.1.0 keeps its loan in a file.
std::optional<Loan> read_released_loan(std::uint32_t job_id, MiB reserved) {
  const std::string terms = read_kernel_file(std::format("/run/snugjob-guard.1/{}/terms", job_id));
  const Loan loan{{parse_keyed_value(terms, "reserved")}, {parse_keyed_value(terms, "asked")}};
  return loan.reserved == reserved && loan.lends_memory() ? std::optional(loan) : std::nullopt;
}

StepOptions take_step_options(spank_t spank) {
  const StepOptions options = parse_step_options(get_job_variable(spank, step_options_variable).value_or(""));
  spank_unsetenv(spank, step_options_variable);
  return options;
}

}  // namespace

SrunStep::SrunStep(spank_t spank, const Settings& settings)
    : job_id_(get_spank_item<std::uint32_t>(spank, S_JOB_ID)), settings_(settings), options_(take_step_options(spank)) {
  const StepMemory memory = get_step_memory(spank);
  loan_ = read_released_loan(job_id_, memory.job).value_or(Loan{memory.job, memory.job});
  bool has_begun = false;
  {
    JobTable& table = get_node_arbiter().table();
    const std::scoped_lock lock(table);
    const JobEntry* const entry = table.find_job(job_id_);
    if (entry != nullptr && entry->loan.lends_anything()) loan_ = entry->loan;
    // A step that started without the guard has set the job's limits from the reservation.
    if (entry != nullptr && entry->loan.lends_memory())
      remove_swap_limit(get_node_arbiter().tree(), entry->cgroup.to_path());
    has_begun = entry != nullptr && entry->state != lending::RunState::delayed;
  }
  // The owner controls options_, but the step's limit never exceeds the job's.
  if (loan_.lends_anything())
    set_step_memory(spank, {loan_.requested, compute_step_limit(loan_, memory.step, options_)});
  if (!has_begun && !is_contain_spank_enabled()) gate_.emplace();
}

void SrunStep::handle_task_fork(spank_t spank) {
  if (loan_.lends_cpus()) {
    run_and_log_errors([&] {
      const Arbiter& arbiter = get_node_arbiter();
      const std::scoped_lock lock(arbiter.table());
      if (const JobEntry* const entry = arbiter.table().find_job(job_id_))
        attach_to_lent_cpus(arbiter, *entry, get_spank_item<pid_t>(spank, S_TASK_PID));
    });
  }
  if (!gate_ || std::exchange(is_registered_, true)) return;
  run_and_log_errors([&] {
    Arbiter& arbiter = get_node_arbiter();
    const auto task = get_spank_item<pid_t>(spank, S_TASK_PID);
    const auto cgroups = find_job_cgroups(arbiter.tree(), task);
    std::unique_lock lock(arbiter.table());
    const Loan unchanged{loan_.requested, loan_.requested};
    if (!cgroups || try_to_begin(arbiter, find_or_add_job(arbiter, spank, unchanged, *cgroups))) return;
    lock.unlock();
    supervisor_.emplace(arbiter, job_id_, settings_, *gate_, task, std::nullopt);
  });
  if (!supervisor_) gate_->open();
}

void SrunStep::init_privileged_task() {
  if (loan_.lends_memory()) raise_own_oom_score();
}

void SrunStep::init_task(spank_t spank) {
  if (gate_) gate_->wait_until_open();
  if (!loan_.lends_anything()) return;
  // Slurm sets these variables from the values that srun sent or, outside the job, from its allocation.
  const auto replace_value = [&](const char* name, std::int64_t lowered, std::int64_t original) {
    const bool is_match = get_job_variable(spank, name) == std::to_string(lowered);
    if (is_match) set_job_variable(spank, name, std::to_string(original));
    return is_match;
  };
  const StepOptions scaled = scale_to_reservation(loan_, options_);
  for (const Per per : {Per::node, Per::cpu}) {
    const char* const name = get_memory_variable(per);
    const auto& memory = options_.memory;
    if (memory && memory->per == per && replace_value(name, scaled.memory->amount.value, memory->amount.value))
      continue;
    replace_value(name, get_full_memory_request(loan_.reserved, per, loan_.reserved_cpus).amount.value,
                  get_full_memory_request(loan_.requested, per, loan_.requested_cpus).amount.value);
  }
  if (!loan_.lends_cpus()) return;
  replace_value("SLURM_JOB_CPUS_PER_NODE", loan_.reserved_cpus.value, loan_.requested_cpus.value);
  const auto& cpus_per_task = options_.cpus_per_task;
  if (cpus_per_task) show_cpus_per_task(spank, *scaled.cpus_per_task, *cpus_per_task);
  const Cpus step_cpus = cpus_per_task ? *cpus_per_task * options_.task_count.value_or(1) : loan_.requested_cpus;
  set_job_variable(spank, "SLURM_CPUS_ON_NODE", std::to_string(std::min(step_cpus, loan_.requested_cpus).value));
  reset_cpu_affinity(cpus_per_task, std::int64_t{get_spank_item<std::uint32_t>(spank, S_JOB_STEPID)} +
                                        get_spank_item<int>(spank, S_TASK_ID));
}

void SrunStep::handle_task_exit() {
  JobTable& table = get_node_arbiter().table();
  const std::scoped_lock lock(table);
  if (JobEntry* const entry = table.find_job(job_id_))
    entry->max_process_size = std::max(entry->max_process_size, get_max_child_rss());
}

void SrunStep::finish() { supervisor_.reset(); }

}  // namespace snugjob::guard
