// snugjob-starter: LSF runs it in the job's shell, before the job's command, as JOB_STARTER = /PATH/snugjob-starter;
// It leaves a monitor beside the job, and exits when the job may begin. The shell then runs the command as it would
// without a starter. It prints nothing, and after any error the job runs unmonitored.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <format>

#include "config/config.hpp"
#include "lsf_starter/monitor.hpp"
#include "state/error_log.hpp"

namespace snugjob::starter {
namespace {

// The monitor stays in the job's process group, so that LSF suspends and kills it with the job.
[[noreturn]] void run_monitor_process(LsfJobId job, pid_t root, FileDescriptor start_gate) {
  const int null_device = ::open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(null_device, stream);
  try {
    set_error_log_directory(Config{}.state_dir);
    monitor_job(job, root, std::move(start_gate));
  } catch (const std::exception& error) {
    log_esub_error(std::format("job {} runs unmonitored: {}", job.number, error.what()));
  }
  ::_exit(0);
}

// The monitor is a grandchild, so that no process of the job waits for it.
void start_monitor_and_wait(LsfJobId job, pid_t root) {
  std::array<int, 2> gate{};
  if (::pipe2(gate.data(), O_CLOEXEC) != 0) return;
  const FileDescriptor gate_reader(gate[0]);
  sigset_t blocked_signals;
  sigset_t previous_signals;
  ::sigfillset(&blocked_signals);
  ::sigdelset(&blocked_signals, SIGTSTP);  // LSF suspends a job of several slots with it
  ::sigprocmask(SIG_BLOCK, &blocked_signals, &previous_signals);
  const pid_t child = ::fork();
  if (child == 0) {
    if (::fork() == 0) run_monitor_process(job, root, FileDescriptor(gate[1]));
    ::_exit(0);
  }
  ::close(gate[1]);
  if (child > 0) ::waitpid(child, nullptr, 0);
  for (char byte = 0; ::read(gate_reader.get(), &byte, 1) < 0 && errno == EINTR;) continue;
  ::sigprocmask(SIG_SETMASK, &previous_signals, nullptr);
}

}  // namespace
}  // namespace snugjob::starter

// Arguments are the job's command, if JOB_STARTER lacks the ';'. Exits as a shell does if that cannot be run.
int main(int count, char** arguments) {
  const bool has_command = count > 1;
  if (const auto job = snugjob::find_current_lsf_job())
    snugjob::starter::start_monitor_and_wait(*job, has_command ? ::getpid() : ::getppid());
  if (!has_command) return 0;
  ::execvp(arguments[1], arguments + 1);
  const int status = errno == ENOENT ? 127 : 126;
  std::perror(arguments[1]);
  return status;
}
