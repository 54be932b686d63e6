#include "decision_log/log_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <tuple>

namespace snugjob {

FileDescriptor open_log_file(const std::string& path, std::size_t max_bytes) {
  struct stat status{};
  const bool is_full = ::stat(path.c_str(), &status) == 0 && static_cast<std::size_t>(status.st_size) >= max_bytes;
  if (is_full && std::rename(path.c_str(), (path + std::string(rotated_suffix)).c_str()) != 0)
    throw make_file_error(path, "rename");
  FileDescriptor file(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600));
  if (!file) throw make_file_error(path, "write");
  return file;
}

void append_lines(const FileDescriptor& file, std::string_view lines, const std::string& path) {
  const off_t previous_size = ::lseek(file.get(), 0, SEEK_END);
  try {
    write_all(file.get(), lines, path);
  } catch (const Error&) {
    std::ignore = ::ftruncate(file.get(), previous_size);
    throw;
  }
}

}  // namespace snugjob
