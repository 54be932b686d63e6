#include "fail_open.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <format>
#include <future>
#include <thread>

#include "state/error_log.hpp"

namespace snugjob::esub {
namespace {

std::atomic_flag response_claimed;

void accept_after_crash(int /*signal*/) {
  log_esub_error("crashed");
  ::_exit(0);
}

void install_signal_handlers() {
  static std::array<char, 65536> signal_stack;  // lets the handler run after a stack overflow
  const stack_t stack{.ss_sp = signal_stack.data(), .ss_size = signal_stack.size()};
  ::sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = accept_after_crash;
  action.sa_flags = SA_ONSTACK;
  for (const int signal_number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGSYS, SIGTRAP, SIGXCPU}) {
    ::sigaction(signal_number, &action, nullptr);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

// Runs in a thread, because a read blocked on an unresponsive NFS server prevents signal handlers from running. The log
// may be on the same server, so logging has a timeout too.
void run_watchdog(std::chrono::milliseconds timeout) {
  std::this_thread::sleep_for(timeout);
  if (response_claimed.test_and_set()) std::this_thread::sleep_for(timeout);
  const auto logging =
      std::async(std::launch::async, log_esub_error, std::format("timed out after {} ms", timeout.count()));
  logging.wait_for(timeout);
  ::_exit(0);
}

}  // namespace

void enable_fail_open(std::chrono::milliseconds timeout) {
  install_signal_handlers();
  std::thread(run_watchdog, timeout).detach();
}

void claim_response() {
  if (!response_claimed.test_and_set()) return;
  for (;;) ::pause();
}

}  // namespace snugjob::esub
