#include "guard/step/start_gate.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>

namespace snugjob::guard {

StartGate::StartGate() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw make_file_error("start gate", "create a pipe");
  read_end_ = FileDescriptor(ends[0]);
  write_end_ = FileDescriptor(ends[1]);
}

// No task reads the byte, so that all of them see it.
void StartGate::open() {
  if (!is_open_.exchange(true)) write_all(write_end_.get(), "1", "start gate");
}

void StartGate::wait_until_open() {
  write_end_ = FileDescriptor();
  pollfd request{.fd = read_end_.get(), .events = POLLIN};
  while (::poll(&request, 1, -1) < 0 && errno == EINTR) {
  }
  if ((request.revents & POLLHUP) != 0 && (request.revents & POLLIN) == 0) ::_exit(1);
}

}  // namespace snugjob::guard
