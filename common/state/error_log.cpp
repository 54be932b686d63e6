#include "state/error_log.hpp"

#include <fcntl.h>
#include <syslog.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <format>

#include "os/file.hpp"
#include "state/state_directory.hpp"

namespace snugjob {
namespace {

constexpr off_t max_log_bytes = off_t{64} << 20;

// Paths are never freed, because another thread or a signal handler may be reading one.
std::atomic<const char*> log_path = "";

}  // namespace

void set_error_log_directory(const std::string& state_dir) {
  const char* const env_path = std::getenv("SNUGJOB_LOG");
  log_path = env_path != nullptr ? env_path : ::strdup(StateDirectory(state_dir).get_esub_log_path().c_str());
}

void log_esub_error(std::string_view message) noexcept {
  std::array<char, 1024> line;
  char* const end =
      std::format_to_n(line.data(), line.size() - 1, "{} uid={} {}", std::time(nullptr), ::getuid(), message).out;
  std::replace(line.data(), end, '\n', ' ');
  *end = '\n';
  const auto size = end - line.data();
  const FileDescriptor file(
      ::open(log_path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0622));
  if (file && ::lseek(file.get(), 0, SEEK_END) < max_log_bytes && ::write(file.get(), line.data(), size + 1) > size)
    return;
  ::syslog(LOG_USER | LOG_WARNING, "%.*s", static_cast<int>(size), line.data());
}

}  // namespace snugjob
