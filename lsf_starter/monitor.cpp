#include "lsf_starter/monitor.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <format>

#include "lsf_starter/host_decision.hpp"
#include "lsf_starter/host_memory.hpp"
#include "lsf_starter/job_processes.hpp"
#include "lsf_starter/lsf_job.hpp"
#include "state/error_log.hpp"

namespace snugjob::starter {
namespace {

// LSF sends SIGINT, SIGTERM and SIGKILL 10 s apart by default. A job that outlives this has handled the signal.
constexpr std::chrono::seconds ending_duration{30};

// A longer gap between two polls means that LSF had suspended the job, which does not count against its run limit.
constexpr std::chrono::milliseconds max_counted_gap{2000};

constexpr std::int64_t max_pauses_until_expiry = 24;
constexpr Bytes growth_threshold = mebibyte * 16;

std::chrono::milliseconds get_steady_time() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now().time_since_epoch());
}

// Lowered jobs may still be pending, so the starter works while snugjob is disabled or misconfigured.
Config load_config_or_defaults() {
  try {
    return load_config(get_config_path());
  } catch (const Error& error) {
    log_esub_error(error.what());
    return {};
  }
}

// LSF sends SIGUSR2 at the run limit.
FileDescriptor open_termination_signals() {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int signal_number : {SIGINT, SIGTERM, SIGUSR2}) ::sigaddset(&signals, signal_number);
  return FileDescriptor(::signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC));
}

class Monitor {
  using RunState = lending::RunState;

 public:
  Monitor(const Config& config, LsfJobId job, pid_t root, FileDescriptor start_gate)
      : max_pause_(std::chrono::seconds(config.lsf.max_pause.value)),
        root_(root),
        start_gate_(std::move(start_gate)),
        root_descriptor_(static_cast<int>(::syscall(SYS_pidfd_open, root, 0))),
        processes_(root),
        job_claim_(fetch_job_claim(config, job)),
        extender_(config, job),
        claim_file_(job) {
    claim_.memory = {.claim = to_bytes(job_claim_.memory), .is_lowered = job_claim_.is_lowered};
    claim_.arrival_time = claim_.update_time = get_steady_time();
    // If memory runs out after all, the kernel kills a lowered job before any other.
    if (job_claim_.is_lowered) std::ignore = write_kernel_file(std::format("/proc/{}/oom_score_adj", root), "1000");
  }

  void run() {
    while (!processes_.has_root_exited()) {
      if (receive_termination_signal() && claim_.memory.state == RunState::delayed) {
        ::kill(root_, SIGKILL);  // LSF's shell traps the signal, and would go on to start the command
        break;
      }
      const std::chrono::milliseconds interval = update();
      // Without pidfd_open() (Linux 5.3), the exit of the root is noticed after the interval.
      std::array events{pollfd{signals_.get(), POLLIN, 0}, pollfd{root_descriptor_.get(), POLLIN, 0}};
      ::poll(events.data(), events.size(), static_cast<int>(interval.count()));
    }
    processes_.resume();
  }

 private:
  bool receive_termination_signal() {
    signalfd_siginfo signal{};
    if (::read(signals_.get(), &signal, sizeof signal) <= 0) return false;
    ending_until_ = get_steady_time() + ending_duration;
    return true;
  }

  [[nodiscard]] lending::Lifetime get_lifetime() const {
    using enum lending::Lifetime;
    if (claim_.update_time < ending_until_) return ending;
    return job_claim_.run_limit && !claim_file_.is_submitter() ? bounded : indefinite;
  }

  [[nodiscard]] WaitLimit get_wait_limit() const {
    if (lost_time_ >= max_pause_ * max_pauses_until_expiry) return WaitLimit::expired;
    if (lost_time_ < max_pause_ && !extender_.has_failed()) return WaitLimit::none;
    return job_claim_.is_lowered ? WaitLimit::overdue : WaitLimit::expired;
  }

  void measure_job() {
    const std::chrono::milliseconds now = get_steady_time();
    lending::JobMemory& memory = claim_.memory;
    if (memory.state != RunState::running) lost_time_ += std::min(now - claim_.update_time, max_counted_gap);
    claim_.update_time = now;
    memory.used = processes_.measure_memory();
    memory.lifetime = get_lifetime();
    memory.is_growing = memory.used > steady_usage_ + growth_threshold;
    steady_usage_ = memory.is_growing ? memory.used : std::min(steady_usage_, memory.used);
  }

  [[nodiscard]] HostDecision decide_for_claim(const HostClaim& claim) const {
    return decide_run_state(claim, get_wait_limit(),
                            {claim_file_.read_other_claims(), host_memory_.read_available(), cpu_count_});
  }

  void publish_state(RunState state) {
    claim_.memory.state = state;
    claim_file_.publish(claim_);
  }

  std::chrono::milliseconds update() {
    const Bytes previous_usage = claim_.memory.used;
    measure_job();
    claim_file_.publish(claim_);
    // The other claims are up to one interval old. With its own current usage, each of two growing jobs could find
    // itself first in the order of finishing, and neither would pause.
    HostClaim previous_claim = claim_;
    previous_claim.memory.used = std::min(previous_usage, claim_.memory.used);
    HostDecision decision = decide_for_claim(previous_claim);
    // Of two jobs that begin at once, at least one sees the other in the second decision.
    if (claim_.memory.state == RunState::delayed && decision.state == RunState::running) {
      publish_state(RunState::running);
      decision = decide_for_claim(previous_claim);
    }
    decision.state == RunState::paused ? processes_.pause() : processes_.resume();
    if (decision.state != claim_.memory.state) publish_state(decision.state);
    if (decision.state != RunState::delayed) start_gate_ = FileDescriptor();
    if (job_claim_.run_limit) extender_.update(lost_time_);
    return decision.interval;
  }

  std::chrono::milliseconds max_pause_;
  pid_t root_;
  FileDescriptor start_gate_;
  FileDescriptor root_descriptor_;
  FileDescriptor signals_ = open_termination_signals();
  JobProcesses processes_;
  lsf::JobClaim job_claim_;
  RunLimitExtender extender_;
  HostClaimFile claim_file_;
  HostMemory host_memory_;
  Cpus cpu_count_{::sysconf(_SC_NPROCESSORS_ONLN)};
  HostClaim claim_{};
  Bytes steady_usage_;  // the usage above which the job counts as growing
  std::chrono::milliseconds lost_time_{};
  std::chrono::milliseconds ending_until_{};
};

}  // namespace

void monitor_job(LsfJobId job, pid_t root, FileDescriptor start_gate) {
  const Config config = load_config_or_defaults();
  set_error_log_directory(config.state_dir);
  Monitor(config, job, root, std::move(start_gate)).run();
}

}  // namespace snugjob::starter
