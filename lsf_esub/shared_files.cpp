#include "shared_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <format>

#include "base/strings.hpp"
#include "lsf/job_options.hpp"
#include "os/file.hpp"

namespace snugjob::esub {

std::string get_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string get_required_variable(const char* name) {
  std::string value = get_variable(name);
  if (value.empty()) throw InputError(std::format("{} is not set", name));
  return value;
}

int get_abort_value() {
  const std::string text = get_required_variable("LSB_SUB_ABORT_VALUE");
  const auto value = parse_integer(text);
  if (!value || *value < 1 || *value > 255) {
    throw InputError(
        std::format("LSB_SUB_ABORT_VALUE is '{}'; expected an exit status from 1 to 255", sanitize_text(text)));
  }
  return static_cast<int>(*value);
}

std::string read_shared_file(const char* name) {
  const std::string path = get_variable(name);
  return file_exists(path) ? read_file(path, lsf::max_parameter_file_bytes) : "";
}

void append_to_shared_file(const std::string& path, std::string_view previous_content, const std::string& lines) {
  const FileDescriptor file(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!file) throw make_file_error(path, "write");
  try {
    write_all(file.get(), previous_content.empty() || previous_content.ends_with('\n') ? lines : "\n" + lines, path);
  } catch (const Error&) {
    if (::ftruncate(file.get(), std::ssize(previous_content)) != 0) ::unlink(path.c_str());
    throw;
  }
}

}  // namespace snugjob::esub
