// Whole-file reads and atomic writes. I/O failures throw a SystemError that names the path.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.hpp"

namespace snugjob {

class FileDescriptor {
 public:
  explicit FileDescriptor(int descriptor = -1) : descriptor_(descriptor) {}
  FileDescriptor(FileDescriptor&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~FileDescriptor();

  [[nodiscard]] int get() const { return descriptor_; }
  explicit operator bool() const { return descriptor_ >= 0; }

 private:
  int descriptor_;
};

// Returns an error with the message "PATH: cannot ACTION: <strerror(errno)>".
SystemError make_file_error(const std::string& path, std::string_view action);

inline constexpr std::size_t max_config_bytes = std::size_t{64} << 20;

bool file_exists(const std::string& path);

// Throws InputError if the file is larger than `max_bytes`.
std::string read_file(const std::string& path, std::size_t max_bytes = max_config_bytes);

void write_all(int descriptor, std::string_view content, const std::string& path);

// Creates `path` with exactly `mode`, regardless of the umask, and missing parents with mode 0755. Returns false if
// `path` already exists.
bool create_directory(const std::string& path, mode_t mode);

// Does nothing unless the effective uid is 0. Does not follow a symbolic link, and keeps the group.
void change_owner(const std::string& path, uid_t owner);

// Readers see either the old or the new content, even after a crash.
void write_file_atomically(const std::string& path, std::string_view content, mode_t mode = 0644);

// Fsyncs `temporary_path`, renames it to `path` and fsyncs the directory. Both must be in the same directory.
void replace_file(const std::string& temporary_path, const std::string& path);

// The paths that match a shell pattern, sorted.
std::vector<std::string> expand_glob(const std::string& pattern);

// Returns a token (inode, size, ctime) that changes when `path` is replaced, written, removed or chmod-ed.
std::string get_file_version(const std::string& path);

}  // namespace snugjob
