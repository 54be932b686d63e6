#include "cgroup/kernel_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "base/strings.hpp"
#include "os/file.hpp"

namespace snugjob {

std::string read_kernel_file(const Path& path) {
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> buffer;
  for (ssize_t size = 0; file && (size = ::read(file.get(), buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), size);
  }
  return text;
}

std::optional<std::int64_t> read_number(const Path& path) { return parse_integer(trim(read_kernel_file(path))); }

std::int64_t parse_keyed_value(std::string_view text, std::string_view key) {
  for (std::size_t position = text.find(key); position != std::string_view::npos;
       position = text.find(key, position + 1)) {
    const std::string_view rest = text.substr(position + key.size());
    if ((position > 0 && text[position - 1] != '\n') || !rest.starts_with(' ')) continue;
    return parse_integer(split_once(trim(split_once(rest, '\n').first), ' ').first).value_or(0);
  }
  return 0;
}

bool write_kernel_file(const Path& path, std::string_view text) {
  const FileDescriptor file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  return file && ::write(file.get(), text.data(), text.size()) == static_cast<ssize_t>(text.size());
}

}  // namespace snugjob
