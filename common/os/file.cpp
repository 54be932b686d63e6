#include "os/file.hpp"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <format>
#include <system_error>

namespace snugjob {
namespace {

void sync_to_disk(const std::string& path) {
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || ::fsync(file.get()) != 0) throw make_file_error(path, "write");
}

}  // namespace

FileDescriptor::~FileDescriptor() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

SystemError make_file_error(const std::string& path, std::string_view action) {
  return {path, std::format("cannot {}: {}", action, std::generic_category().message(errno))};
}

bool file_exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0 || errno != ENOENT; }

std::string read_file(const std::string& path, std::size_t max_bytes) {
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw make_file_error(path, "read");
  std::string content;
  if (struct stat status{}; ::fstat(file.get(), &status) == 0)
    content.reserve(std::min<std::size_t>(status.st_size, max_bytes));
  std::array<char, 16384> block;
  while (const ssize_t byte_count = ::read(file.get(), block.data(), block.size())) {
    if (byte_count < 0 && errno == EINTR) continue;
    if (byte_count < 0) throw make_file_error(path, "read");
    content.append(block.data(), byte_count);
    if (content.size() > max_bytes)
      throw InputError(path, std::format("file size exceeds the limit of {} bytes", max_bytes));
  }
  return content;
}

void write_all(int descriptor, std::string_view content, const std::string& path) {
  while (!content.empty()) {
    const ssize_t byte_count = ::write(descriptor, content.data(), content.size());
    if (byte_count < 0 && errno != EINTR) throw make_file_error(path, "write");
    if (byte_count > 0) content.remove_prefix(byte_count);
  }
}

bool create_directory(const std::string& path, mode_t mode) {
  if (path.empty() || file_exists(path)) return false;
  if (const std::size_t slash = path.rfind('/'); slash != std::string::npos)
    create_directory(path.substr(0, slash), 0755);
  if ((::mkdir(path.c_str(), mode) != 0 && errno != EEXIST) || ::chmod(path.c_str(), mode) != 0)
    throw make_file_error(path, "create directory");
  return true;
}

// In a user namespace, lchown() fails with EINVAL for an unmapped uid, even for root.
void change_owner(const std::string& path, uid_t owner) {
  if (::geteuid() != 0 || ::lchown(path.c_str(), owner, static_cast<gid_t>(-1)) == 0 || errno == EINVAL) return;
  throw make_file_error(path, std::format("change owner to uid {}", owner));
}

void write_file_atomically(const std::string& path, std::string_view content, mode_t mode) {
  std::string temporary_path = path + ".XXXXXX";
  const FileDescriptor file(::mkostemp(temporary_path.data(), O_CLOEXEC));
  if (!file) throw make_file_error(path, "write");
  try {
    if (::fchmod(file.get(), mode) != 0) throw make_file_error(path, "write");
    write_all(file.get(), content, path);
    replace_file(temporary_path, path);
  } catch (const Error&) {
    ::unlink(temporary_path.c_str());
    throw;
  }
}

void replace_file(const std::string& temporary_path, const std::string& path) {
  sync_to_disk(temporary_path);
  if (std::rename(temporary_path.c_str(), path.c_str()) != 0) throw make_file_error(path, "replace");
  sync_to_disk(path.substr(0, path.rfind('/') + 1) + ".");
}

std::vector<std::string> expand_glob(const std::string& pattern) {
  glob_t found{};
  ::glob(pattern.c_str(), GLOB_BRACE, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  return paths;
}

std::string get_file_version(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return {};
  return std::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

}  // namespace snugjob
