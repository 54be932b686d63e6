#include "guard/step/supervisor.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <format>
#include <mutex>

#include "guard/node/freezer.hpp"
#include "guard/node/memory_control.hpp"
#include "guard/node/signals.hpp"
#include "guard/slurm/log.hpp"

namespace snugjob::guard {
namespace {

using namespace std::chrono_literals;
using lending::RunState;

constexpr Clock::duration first_tick_delay = 200ms;
constexpr Clock::duration tick_interval = 1s;
constexpr Clock::duration delayed_poll_interval = 100ms;  // several steps may share the job's one Wakeup
constexpr Clock::duration max_rpc_interval_during_pause = 60s;

Seconds to_seconds(Clock::duration duration) { return {std::chrono::floor<std::chrono::seconds>(duration).count()}; }

}  // namespace

Supervisor::Supervisor(Arbiter& arbiter, std::uint32_t job_id, const Settings& settings, StartGate& gate, pid_t task,
                       std::optional<BatchActions> batch_actions)
    : arbiter_(arbiter),
      job_id_(job_id),
      settings_(settings),
      gate_(gate),
      task_(task),
      batch_actions_(std::move(batch_actions)) {
  if (batch_actions_) start_timeout_ = settings_.start_timeout;
  edit_entry([&](const JobEntry& entry) { wakeup_ = &arbiter_.table().get_job_wakeup(entry); });
  thread_ = std::jthread([this](const std::stop_token& stop) {
    block_all_signals();
    // A job that the guard cannot supervise must not wait for ever.
    if (!run_and_log_errors([&] { run(stop); })) run_and_log_errors([&] { gate_.open(); });
  });
}

Supervisor::~Supervisor() {
  thread_.request_stop();
  if (wakeup_ != nullptr) wakeup_->notify();
}

template <typename Edit>
void Supervisor::edit_entry(const Edit& apply_edit) {
  const std::scoped_lock lock(arbiter_.table());
  if (JobEntry* const entry = arbiter_.table().find_job(job_id_)) apply_edit(*entry);
}

// Returns a copy of the job's entry, and takes over its request to drop page cache.
std::optional<JobEntry> Supervisor::refresh_entry() {
  std::optional<JobEntry> copy;
  edit_entry([&](JobEntry& entry) {
    // On cgroup v1, the guard's own freeze looks the same as Slurm's.
    if (entry.loan.lends_memory() && (arbiter_.tree().is_v2() || !entry.is_frozen))
      entry.set_suspended(is_batch_step_frozen(arbiter_.tree(), entry.freezer.to_path()), Clock::now());
    copy = entry;
    entry.excess_cache = {};
  });
  return copy;
}

void Supervisor::run(const std::stop_token& stop) {
  for (Clock::time_point next_tick = Clock::now() + first_tick_delay; !stop.stop_requested();) {
    const auto entry = refresh_entry();
    if (!entry) return gate_.open();
    const bool has_begun = entry->state != RunState::delayed;
    if (has_begun && !entry->is_ending && !may_be_requeued_) gate_.open();
    if (entry->excess_cache > Bytes{0}) drop_page_cache(arbiter_.tree(), entry->cgroup.to_path(), entry->excess_cache);

    if (const Clock::time_point now = Clock::now(); now >= next_tick) {
      next_tick = now + tick_interval;
      run_and_log_errors([&] { handle_tick(*entry, now); });
      if (has_begun && !batch_actions_ && !notice_) return;
    }
    const Clock::duration remaining = next_tick - Clock::now();
    wakeup_->wait_for(has_begun ? remaining : std::min(remaining, delayed_poll_interval));
  }
}

void Supervisor::handle_tick(const JobEntry& entry, Clock::time_point now) {
  if (batch_actions_ && entry.state == RunState::running) cpu_wait_ = batch_actions_->sample_usage(entry);
  if (entry.is_ending || entry.has_exited) return;

  const bool is_paused = entry.state == RunState::paused && entry.is_waiting();
  if (is_paused && to_seconds(now - std::max(entry.state_time, last_swap_time_)) >= settings_.swap_delay) {
    last_swap_time_ = now;
    swap_out_job(arbiter_.tree(), entry.cgroup.to_path());
  }
  if (may_have_changed_in_slurm(entry, now) || may_be_requeued_ || make_notice(entry, now) != notice_ ||
      compute_due_extension(entry, now) > extension_ || is_due_to_return(entry, now)) {
    synchronize_with_controller(entry, now);
  }
}

// A frozen job cannot act on Slurm's signals. Any that it was sent may mean that it was cancelled, has timed out, or
// was suspended or resumed.
bool Supervisor::may_have_changed_in_slurm(const JobEntry& entry, Clock::time_point now) {
  if (!entry.is_frozen) {
    pending_signals_.clear();
    return false;
  }
  const std::string signals = read_pending_signals(arbiter_.tree().proc_root(), task_);
  const bool has_new_signals = std::exchange(pending_signals_, signals) != signals;
  const bool was_thawed = std::exchange(thaw_count_, entry.thaw_count) != entry.thaw_count;
  return has_new_signals || was_thawed || now - last_rpc_time_ > max_rpc_interval_during_pause;
}

std::optional<PauseNotice> Supervisor::make_notice(const JobEntry& entry, Clock::time_point now) const {
  const Clock::duration waited = now - entry.state_time;
  if (!entry.is_waiting() || waited < min_reported_wait) return {};
  const bool has_begun = entry.state != RunState::delayed;
  const Seconds since = Seconds{std::time(nullptr)} - to_seconds(waited);
  // The two clocks are rounded separately, so the same pause can give values a second apart.
  const bool is_same_pause = notice_ && notice_->has_begun == has_begun && since - notice_->since <= Seconds{2};
  return PauseNotice{has_begun, is_same_pause ? notice_->since : since, to_seconds(waited) >= settings_.max_pause};
}

// Time limits are in whole minutes. The extension stays ahead of a wait that is in progress.
Seconds Supervisor::compute_due_extension(const JobEntry& entry, Clock::time_point now) const {
  if (!time_limit_) return {};
  // Waiting for CPUs goes on for the whole run, so it is given back in at most 50 steps for each time limit.
  const Seconds step = std::max(minutes(1), Seconds{time_limit_->value / 50});
  const double cpu_steps = cpu_wait_ < min_reported_wait ? 0 : std::ceil(cpu_wait_.count() / step.to_double());
  const Seconds cpu_extension = minutes(ceil_divide((step * std::llround(cpu_steps)).value, minutes(1).value));
  Clock::duration lost_time = entry.get_lost_time(now);
  if (lost_time < min_reported_wait) return cpu_extension;
  if (entry.is_waiting()) lost_time += 2 * tick_interval;
  // Only a batch job can leave the node. Any other must time out if it waits for a job that is suspended for it.
  if (!batch_actions_) lost_time = std::min<Clock::duration>(lost_time, 1s * settings_.max_pause.value);
  return cpu_extension + minutes(std::chrono::ceil<std::chrono::minutes>(lost_time).count());
}

bool Supervisor::is_due_to_return(const JobEntry& entry, Clock::time_point now) const {
  return entry.state == RunState::delayed && start_timeout_ && to_seconds(now - entry.state_time) >= *start_timeout_;
}

void Supervisor::synchronize_with_controller(const JobEntry& entry, Clock::time_point now) {
  last_rpc_time_ = now;
  JobRecord job = load_job(job_id_, Retry::never);
  const auto mark_as_ending = [&] {
    edit_entry([](JobEntry& current) { current.is_ending = true; });
    arbiter_.table().get_arbiter_wakeup().notify();
  };
  if (!job.running) return mark_as_ending();
  may_be_requeued_ = false;
  if (time_limit_ == Seconds{0}) time_limit_ = job.time_limit;
  edit_entry([&](JobEntry& current) {
    if (current.is_frozen) current.set_suspended(job.suspended, Clock::now());
  });

  if (start_timeout_) {
    // Slurm may offer the same node again, so each attempt waits twice as long as the one before.
    start_timeout_ = settings_.start_timeout * (std::int64_t{1} << std::min<std::int64_t>(job.restart_count, 20));
    if (!job.has_simple_requeue) start_timeout_.reset();
  }
  if (is_due_to_return(entry, now)) {
    start_timeout_.reset();
    JobRecord original = job;
    if (job.time_limit) original.time_limit = *job.time_limit - extension_;
    may_be_requeued_ = true;
    batch_actions_->return_to_queue(original);
    return mark_as_ending();
  }

  const auto notice = make_notice(entry, now);
  if (notice && notice->is_overdue && !(notice_ && notice_->is_overdue)) {
    log_info(std::format("job {} has waited for memory for more than {}", job_id_, to_string(settings_.max_pause)));
    if (notice->has_begun && batch_actions_ && batch_actions_->handle_overdue_pause(job)) return mark_as_ending();
    edit_entry([](JobEntry& current) { current.is_overdue = true; });
  }

  const Seconds extension = std::max(extension_, compute_due_extension(entry, now));
  JobUpdate update;
  if (notice != notice_) update.admin_comment = set_pause_notice(job.admin_comment, notice);
  if (job.time_limit && extension > extension_) update.time_limit = *job.time_limit + extension - extension_;
  if (update.admin_comment || update.time_limit) update_job(job, update, Retry::never);
  notice_ = notice;
  extension_ = extension;
}

}  // namespace snugjob::guard
