#include "os/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <format>
#include <optional>
#include <thread>

#include "base/strings.hpp"
#include "os/file.hpp"

namespace snugjob {
namespace {

using Clock = std::chrono::steady_clock;

std::vector<char*> to_c_string_array(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> build_environment(const std::vector<std::string>& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  for (const std::string& change : changes) {
    const std::string_view name = split_once(change, '=').first;
    std::erase_if(entries, [&](const std::string& entry) { return split_once(entry, '=').first == name; });
    if (name != change) entries.push_back(change);
  }
  return entries;
}

// stdin and stderr are memfds, so only the stdout pipe needs polling and the child cannot block on another full pipe.
FileDescriptor create_memfd(std::string_view content) {
  FileDescriptor file(::memfd_create("snugjob", MFD_CLOEXEC));
  if (!file) throw make_file_error("memfd", "create");
  write_all(file.get(), content, "memfd");
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

// Owns a child process. The destructor sends SIGKILL unless wait_until() has reaped it.
class ChildProcess {
 public:
  ChildProcess(const Process& process, const std::array<int, 3>& streams) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < 3; ++stream) posix_spawn_file_actions_adddup2(&actions, streams.at(stream), stream);
    const std::vector<std::string> environment = build_environment(process.environment);
    const std::string& program = process.arguments.at(0);
    const int error =
        ::posix_spawnp(&pid_, program.c_str(), &actions, nullptr, to_c_string_array(process.arguments).data(),
                       to_c_string_array(environment).data());
    posix_spawn_file_actions_destroy(&actions);
    errno = error;
    if (error != 0) throw make_file_error(program, "run");
  }
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() {
    if (pid_ > 0 && ::kill(pid_, SIGKILL) == 0) reap(0);
  }

  // Returns nullopt if the child is still running at `deadline`. Polls, because pidfd_open() requires Linux 5.3.
  std::optional<int> wait_until(Clock::time_point deadline) {
    constexpr std::chrono::microseconds max_delay{50'000};
    for (std::chrono::microseconds delay{50};; delay = std::min(2 * delay, max_delay)) {
      if (const auto status = reap(WNOHANG); status || Clock::now() >= deadline) return status;
      std::this_thread::sleep_for(delay);
    }
  }

 private:
  std::optional<int> reap(int options) {
    int status = 0;
    pid_t result = 0;
    while ((result = ::waitpid(pid_, &status, options)) < 0 && errno == EINTR) continue;
    if (result == 0) return {};
    pid_ = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }

  pid_t pid_ = 0;
};

// Returns false if `deadline` passes first.
bool read_until_eof(int descriptor, Clock::time_point deadline, const std::function<void(std::string_view)>& on_chunk) {
  std::vector<char> block(65536);
  while (Clock::now() < deadline) {
    pollfd poll_entry{descriptor, POLLIN, 0};
    if (::poll(&poll_entry, 1, 250) <= 0) continue;
    const ssize_t byte_count = ::read(descriptor, block.data(), block.size());
    if (byte_count == 0) return true;
    if (byte_count > 0) on_chunk({block.data(), static_cast<std::size_t>(byte_count)});
  }
  return false;
}

}  // namespace

ProcessResult run_process(const Process& process) {
  std::array<int, 2> pipe_descriptors{};
  if (::pipe2(pipe_descriptors.data(), O_CLOEXEC) != 0) throw make_file_error(process.arguments.at(0), "run");
  const FileDescriptor output(pipe_descriptors[0]);
  FileDescriptor child_output(pipe_descriptors[1]);
  const FileDescriptor errors = create_memfd("");
  ChildProcess child(process, {create_memfd(process.input).get(), child_output.get(), errors.get()});
  child_output = FileDescriptor();  // `output` reaches EOF only once the parent's copy is closed

  ProcessResult result;
  const std::chrono::seconds timeout(process.timeout.value);
  const auto deadline = Clock::now() + timeout;
  const auto make_appender = [](std::string& text) { return [&text](std::string_view chunk) { text += chunk; }; };
  const bool has_eof =
      read_until_eof(output.get(), deadline, process.on_output ? process.on_output : make_appender(result.output));
  const auto status = has_eof ? child.wait_until(deadline) : std::nullopt;
  if (!status) throw SystemError(process.arguments.front(), std::format("timed out after {} s", process.timeout.value));
  result.status = *status;
  ::lseek(errors.get(), 0, SEEK_SET);
  read_until_eof(errors.get(), Clock::now() + timeout, make_appender(result.errors));
  return result;
}

std::string capture_output(const Process& process) {
  ProcessResult result = run_process(process);
  if (result.status == 0) return std::move(result.output);
  const std::string_view diagnostics = trim(result.errors.empty() ? result.output : result.errors);
  throw SchedulerError(process.arguments.front(),
                       std::format("exit status {}: {}", result.status, sanitize_text(diagnostics, 400)));
}

}  // namespace snugjob
