#include "scheduler/daemon_process.hpp"

#include <format>

#include "base/strings.hpp"
#include "os/file.hpp"

namespace snugjob {
namespace {

// Compares the process's name too, because the PID in a stale file may have been reused.
std::optional<std::string> read_process_file(std::string_view daemon, const slurm::ConfLine& settings,
                                             std::string_view file_name) {
  try {
    const std::string default_path = std::format("/var/run/{}.pid", daemon);
    const std::string pid_path(settings.find(std::format("{}pidfile", daemon)).value_or(default_path));
    const auto pid = parse_integer(trim(read_file(pid_path)));
    if (!pid || trim(read_file(std::format("/proc/{}/comm", *pid))) != daemon) return {};
    return read_file(std::format("/proc/{}/{}", *pid, file_name));
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

std::string read_daemon_library_path(std::string_view daemon, const slurm::ConfLine& settings) {
  const std::string environment = read_process_file(daemon, settings, "environ").value_or("");
  for (const std::string& entry : split_tokens(environment, std::string_view("\0", 1))) {
    if (const auto [name, value] = split_once(entry, '='); name == "LD_LIBRARY_PATH") return std::string(value);
  }
  return "";
}

std::optional<bool> is_hook_loaded(const slurm::ConfLine& settings) {
  if (!settings.value_contains("jobsubmitplugins", "snugjob")) return {};
  return read_process_file("slurmctld", settings, "maps").transform([](const std::string& mappings) {
    return mappings.contains(std::format("/{}", hook_module_prefix));
  });
}

}  // namespace snugjob
