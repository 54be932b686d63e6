// A thread in slurmstepd that acts on the arbiter's decisions for one job, and does all that may block: it opens the
// start gate, reports waiting to slurmctld, gives back lost time, and reclaims the job's memory.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "core/annotations/pause_notice.hpp"
#include "guard/node/arbiter.hpp"
#include "guard/settings.hpp"
#include "guard/slurm/controller.hpp"
#include "guard/step/start_gate.hpp"

namespace snugjob::guard {

// A shorter wait is not worth an RPC.
inline constexpr Clock::duration min_reported_wait = std::chrono::milliseconds(500);

// What only the batch step does. All run in the supervisor's thread.
struct BatchActions {
  // Returns the time that the job has lost by waiting for CPUs.
  std::function<std::chrono::duration<double>(const JobEntry&)> sample_usage;
  std::function<void(const JobRecord&)> return_to_queue;
  // Returns whether the job was requeued.
  std::function<bool(const JobRecord&)> handle_overdue_pause;
};

class Supervisor {
 public:
  // Without `batch_actions`, the thread ends once the job has begun. `task` is any task of the step.
  Supervisor(Arbiter& arbiter, std::uint32_t job_id, const Settings& settings, StartGate& gate, pid_t task,
             std::optional<BatchActions> batch_actions);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

 private:
  void run(const std::stop_token& stop);
  std::optional<JobEntry> refresh_entry();
  template <typename Edit>
  void edit_entry(const Edit& apply_edit);

  void handle_tick(const JobEntry& entry, Clock::time_point now);
  [[nodiscard]] bool may_have_changed_in_slurm(const JobEntry& entry, Clock::time_point now);
  [[nodiscard]] std::optional<PauseNotice> make_notice(const JobEntry& entry, Clock::time_point now) const;
  [[nodiscard]] Seconds compute_due_extension(const JobEntry& entry, Clock::time_point now) const;
  [[nodiscard]] bool is_due_to_return(const JobEntry& entry, Clock::time_point now) const;
  void synchronize_with_controller(const JobEntry& entry, Clock::time_point now);

  Arbiter& arbiter_;
  std::uint32_t job_id_;
  Settings settings_;
  StartGate& gate_;
  pid_t task_;
  std::optional<BatchActions> batch_actions_;
  Wakeup* wakeup_ = nullptr;

  // What slurmctld has been told, and what it has said.
  std::optional<PauseNotice> notice_;
  Seconds extension_;
  std::optional<Seconds> time_limit_ = Seconds{0};  // 0 until it is known
  std::optional<Seconds> start_timeout_;            // unset if the job cannot return to the queue
  Clock::time_point last_rpc_time_;
  // A return to the queue that throws may have taken effect, so the script must wait until slurmctld says otherwise.
  bool may_be_requeued_ = false;

  std::chrono::duration<double> cpu_wait_{};
  std::string pending_signals_;
  std::int64_t thaw_count_ = 0;
  Clock::time_point last_swap_time_;
  std::jthread thread_;
};

}  // namespace snugjob::guard
