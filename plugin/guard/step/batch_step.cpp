#include "guard/step/batch_step.hpp"

#include <unistd.h>

#include <csignal>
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

namespace snugjob::guard {
namespace {

constexpr const char* restart_count_variable = "SLURM_RESTART_COUNT";

// Bounds the attempts to restore a job's request, should the controller keep refusing the update.
constexpr std::int64_t max_restarts_to_restore_request = 25;

// An earlier run's report stays in AdminComment until this run replaces it.
UsageReport get_previous_report(const JobRecord& job) {
  return find_usage_report(job.admin_comment).value_or(UsageReport{});
}

Seconds round_up_to_seconds(Clock::duration duration) {
  return {std::chrono::ceil<std::chrono::seconds>(duration).count()};
}

}  // namespace

BatchStep::BatchStep(spank_t spank, const Settings& settings)
    : job_id_(get_spank_item<std::uint32_t>(spank, S_JOB_ID)),
      owner_(get_spank_item<uid_t>(spank, S_JOB_UID)),
      settings_(settings) {
  const MiB memory = get_step_memory(spank).job;
  loan_ = {memory, memory};
  // The environment is the owner's, so it only shows whether to ask the controller. Jobs that this one submits must not
  // inherit these two variables.
  const auto stamp_copy = get_job_variable(spank, stamp_variable);
  spank_unsetenv(spank, stamp_variable);
  spank_unsetenv(spank, loan_variable);
  is_measured_ = stamp_copy.has_value();
  if (get_job_variable(spank, "SNUGJOB_ASKED_MEM_MIB") || get_job_variable(spank, "SNUGJOB_ASKED_CPUS"))
    run_and_log_errors([&] { fetch_loan(find_stamp(stamp_copy.value_or(""))); });

  if (loan_.lends_anything() && !run_and_log_errors([&] { start_lending(spank); })) refuse_to_lend();
  if (!is_contain_spank_enabled()) gate_.emplace();
}

void BatchStep::fetch_loan(const std::optional<Stamp>& stamp_copy) {
  const JobRecord& job = job_at_start_.emplace(load_job(job_id_, Retry::for_ten_minutes));
  stamp_ = find_stamp(job.admin_comment);
  is_stamp_trusted_ = stamp_.has_value();
  is_measured_ = is_measured_ || is_stamp_trusted_;
  if (!stamp_ && stamp_copy) {
    // sync may have resized the job since the copy was made.
    stamp_ = stamp_copy;
    stamp_->previous_memory = job.memory.amount;
  }
  if (!stamp_ || !job.single_node) return;
  loan_ = make_loan(*stamp_, job.to_allocation(loan_.reserved));
}

// The limit comes only from AdminComment, because only operators and the submit hook can write it.
void BatchStep::start_lending(spank_t spank) {
  if (!is_stamp_trusted_)
    throw SchedulerError("cannot lend memory: another tool has removed the stamp from AdminComment");
  Arbiter& arbiter = get_node_arbiter();
  if (const auto setting = find_setting_that_prevents_lending(arbiter.tree().is_v2()))
    throw SchedulerError("cannot lend memory under " + *setting);
  set_step_memory(spank, {loan_.requested, loan_.requested});
  is_lending_ = true;
  const std::scoped_lock lock(arbiter.table());
  if (const JobEntry* const entry = arbiter.table().find_job(job_id_))
    remove_swap_limit(arbiter.tree(), entry->cgroup.to_path());
}

// A job that was sized for a hard limit can run under one. One that was sized to borrow gets its request back.
void BatchStep::refuse_to_lend() {
  has_lending_failed_ = true;
  must_requeue_ =
      stamp_->limit_mode == LimitMode::lend && job_at_start_->restart_count < max_restarts_to_restore_request;
}

void BatchStep::handle_task_fork(spank_t spank) {
  if (must_requeue_) return;
  const bool is_registered = run_and_log_errors([&] { register_job(spank); });
  if (!is_registered && is_lending_) refuse_to_lend();
  if (must_requeue_ && task_ > 0) {
    ::kill(task_, SIGKILL);
  } else if (!supervisor_ && gate_) {
    gate_->open();
  }
}

void BatchStep::register_job(spank_t spank) {
  const pid_t task = task_ = get_spank_item<pid_t>(spank, S_TASK_PID);
  Arbiter& arbiter = get_node_arbiter();
  const auto cgroups = find_job_cgroups(arbiter.tree(), task);
  if (is_lending_ && (!cgroups || !cgroups->freezer))
    throw SchedulerError("cannot lend memory: the job is not in a memory cgroup and a freezer cgroup");
  if (!cgroups || !gate_) return;
  sampler_.emplace(arbiter.tree(), cgroups->memory, task,
                   is_lending_ && loan_.lends_cpus() ? std::optional(loan_.requested_cpus) : std::nullopt);
  if (is_lending_) {
    copy_limits_to_extern_step(arbiter.tree(), cgroups->memory);
    start_arbiter_thread(arbiter);
    log_info(std::format("reserved {} and {}, with a limit of {} and {}", to_string(loan_.reserved),
                         to_string(loan_.reserved_cpus), to_string(loan_.requested), to_string(loan_.requested_cpus)));
  }

  std::unique_lock lock(arbiter.table());
  // The extern step has registered only the reservation, and a crashed earlier run may have left its own entry.
  if (JobEntry* const old = arbiter.table().find_job(job_id_);
      old != nullptr && (is_lending_ || old->batch_process != 0))
    arbiter.remove_job(*old);
  JobEntry& entry =
      find_or_add_job(arbiter, spank, is_lending_ ? loan_ : Loan{loan_.reserved, loan_.reserved}, *cgroups);
  entry.batch_process = ::getpid();
  if (is_lending_) {
    entry.freezer.set(*cgroups->freezer);
    entry.has_time_limit = job_at_start_->time_limit.has_value();
    arbiter.table().create_submitter_flag(job_id_, owner_);
    if (loan_.lends_cpus()) attach_to_lent_cpus(arbiter, entry, task);
  }
  try_to_begin(arbiter, entry);
  lock.unlock();

  const auto handle_overdue_pause = [this](const JobRecord& job) {
    if (!stamp_->owner_allows_requeue || !job.requeueable) return false;
    requeue_at_full_request(job, make_report(job), LendingFailure::Cause::node_out_of_memory);
    return true;
  };
  supervisor_.emplace(arbiter, job_id_, settings_, *gate_, task,
                      BatchActions{[this](const JobEntry& current) {
                                     return sampler_->sample_usage(current.get_lost_time(Clock::now()));
                                   },
                                   [this](const JobRecord& job) { return_to_queue(job); }, handle_overdue_pause});
}

void BatchStep::init_privileged_task() {
  if (must_requeue_) std::ignore = std::raise(SIGKILL);
  if (is_lending_ && loan_.lends_memory()) raise_own_oom_score();
}

void BatchStep::init_task(spank_t spank) {
  if (gate_) gate_->wait_until_open();
  if (is_lending_) show_original_request(spank);
  // Checkpointing scripts read the restart count, so it excludes attempts in which the script did not run. Slurm sets
  // the variable only after the fork.
  if (!get_job_variable(spank, restart_count_variable)) return;
  const JobRecord job = job_at_start_ ? *job_at_start_ : load_job(job_id_, Retry::never);
  const std::int64_t restart_count = job.restart_count - get_previous_report(job).return_count;
  restart_count > 0 ? set_job_variable(spank, restart_count_variable, std::to_string(restart_count))
                    : static_cast<void>(spank_unsetenv(spank, restart_count_variable));
}

void BatchStep::show_original_request(spank_t spank) const {
  const MemoryRequest request = get_original_memory_request(*job_at_start_);
  set_job_variable(spank, get_memory_variable(request.per), std::to_string(request.amount.value));
  set_job_variable(spank, loan_variable, format_loan(job_id_, loan_));
  if (!loan_.lends_cpus()) return;
  show_cpus_per_task(spank, job_at_start_->cpus_per_task, stamp_->requested_cpus);
  for (const char* name : {"SLURM_CPUS_ON_NODE", "SLURM_JOB_CPUS_PER_NODE"})
    set_job_variable(spank, name, std::to_string(loan_.requested_cpus.value));
  reset_cpu_affinity();
}

MemoryRequest BatchStep::get_original_memory_request(const JobRecord& job) const {
  return get_full_memory_request(loan_.requested, job.memory.per, loan_.requested_cpus);
}

void BatchStep::handle_task_exit() {
  supervisor_.reset();
  if (!sampler_) return;
  Arbiter& arbiter = get_node_arbiter();
  const std::scoped_lock lock(arbiter.table());
  JobEntry* const entry = arbiter.table().find_job(job_id_);
  if (entry == nullptr) return;
  sampler_->sample_usage(entry->get_lost_time(Clock::now()));
  // A task that was killed while it was delayed must not keep later jobs waiting.
  entry->has_exited = true;
  entry->state == lending::RunState::delayed ? arbiter.remove_job(*entry) : static_cast<void>(arbiter.update());
}

UsageReport BatchStep::make_report(const JobRecord& job) const {
  const UsageReport previous = get_previous_report(job);
  return {.restart_count = job.restart_count,
          .lent = is_lending_ && !has_lending_failed_,
          .lending_failure = previous.lending_failure,
          .return_count = previous.return_count};
}

std::string BatchStep::make_comment(const JobRecord& job, const UsageReport& report) const {
  std::string comment = set_usage_report(set_pause_notice(job.admin_comment, std::nullopt), report);
  return is_stamp_trusted_ && !find_stamp(comment) ? set_stamp(comment, *stamp_) : comment;
}

// The task is still held by the gate, and Slurm's SIGTERM ends it.
void BatchStep::return_to_queue(const JobRecord& job) {
  UsageReport report = make_report(job);
  report.lent = false;
  ++report.return_count;
  log_info(std::format("job {} returns to the queue, because the node has no memory for it yet", job_id_));
  requeue_job(job, {.admin_comment = make_comment(job, report), .time_limit = job.time_limit}, Retry::never);
  is_requeued_ = true;
}

void BatchStep::requeue_at_full_request(const JobRecord& job, UsageReport report, LendingFailure::Cause cause) {
  if (must_requeue_) {
    ++report.return_count;
  } else {
    sampler_->fill_report(report, {});
  }
  report.lending_failure = {cause, job.restart_count, job.node, loan_.reserved, report.peak.value_or(MiB{0}), true};
  log_info(to_string(*report.lending_failure));
  const MemoryRequest request = get_original_memory_request(job);
  JobUpdate restoration{.memory = request};
  if (loan_.lends_cpus()) {
    restoration.cpus_per_task = stamp_->requested_cpus;
    restoration.cpus = loan_.requested_cpus;
  }
  std::string comment = make_comment(job, report);
  // Written before the requeue too, so that accounting has it in the row of this run.
  run_and_log_errors([&] { update_job(job, {.admin_comment = comment}, Retry::for_ten_minutes); });
  if (is_stamp_trusted_) comment = set_stamp(comment, make_requeue_stamp(*stamp_, request));
  requeue_job(job, {.admin_comment = comment}, Retry::for_ten_minutes);
  is_requeued_ = true;
  // An operator's update would exempt the job from its QOS and association limits, and the copy of the stamp in the
  // environment could be forged.
  if (!run_and_log_errors([&] { update_job_as_user(job, restoration, owner_); }) && is_stamp_trusted_)
    update_job(job, restoration, Retry::for_ten_minutes);
}

void BatchStep::finish() {
  supervisor_.reset();
  std::optional<JobEntry> entry;
  run_and_log_errors([&] {
    Arbiter& arbiter = get_node_arbiter();
    const std::scoped_lock lock(arbiter.table());
    JobEntry* const current = arbiter.table().find_job(job_id_);
    if (current == nullptr || current->batch_process != ::getpid()) return;
    entry = *current;
    arbiter.remove_job(*current);
    arbiter.update();
    arbiter.table().get_arbiter_wakeup().notify();
  });
  const bool may_have_notice = entry && entry->get_lost_time(Clock::now()) > min_reported_wait;
  if (is_requeued_ || (!is_measured_ && !may_have_notice)) return;

  const JobRecord job = load_job(job_id_, Retry::for_ten_minutes);
  if (!job.running) return;
  UsageReport report = make_report(job);
  if (must_requeue_) return requeue_at_full_request(job, report, LendingFailure::Cause::cannot_lend);
  if (sampler_) sampler_->fill_report(report, std::max(get_max_child_rss(), entry ? entry->max_process_size : Bytes{}));
  if (entry) {
    report.pause_count = entry->pause_count;
    report.paused_time = round_up_to_seconds(entry->get_lost_time(Clock::now()) - entry->start_delay);
    if (entry->start_delay > min_reported_wait) report.start_delay = round_up_to_seconds(entry->start_delay);
  }
  if (has_lending_failed_) {
    report.lending_failure = {LendingFailure::Cause::cannot_lend, job.restart_count, job.node, loan_.reserved,
                              report.peak.value_or(MiB{0})};
  }
  const std::string comment =
      is_measured_ ? make_comment(job, report) : set_pause_notice(job.admin_comment, std::nullopt);
  if (comment != job.admin_comment) update_job(job, {.admin_comment = comment}, Retry::for_ten_minutes);
}

}  // namespace snugjob::guard
