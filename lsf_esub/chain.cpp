#include "chain.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <vector>

#include "os/file.hpp"
#include "shared_files.hpp"
#include "site/lsf_conf.hpp"
#include "state/error_log.hpp"

namespace snugjob::esub {
namespace {

std::vector<std::string> list_site_esubs(const std::string& esub_path) {
  const std::string directory =
      (esub_path.contains('/') ? esub_path : get_variable("LSF_SERVERDIR") + "/" + esub_path) + esub_chain_suffix;
  std::vector<std::string> paths;
  if (!file_exists(directory)) return paths;
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    if (!entry.path().filename().string().starts_with('.')) paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

// Returns the wait status. Like execvp(), runs a script that has no "#!" line with /bin/sh.
int run_esub(std::string path, char** own_arguments) {
  std::string shell = "/bin/sh";
  std::vector<char*> arguments{shell.data(), path.data()};
  for (char** argument = own_arguments + 1; *argument != nullptr; ++argument) arguments.push_back(*argument);
  arguments.push_back(nullptr);
  pid_t pid = 0;
  int error = ::posix_spawn(&pid, path.c_str(), nullptr, nullptr, &arguments[1], environ);
  if (error == ENOEXEC) error = ::posix_spawn(&pid, shell.c_str(), nullptr, nullptr, arguments.data(), environ);
  errno = error;
  if (error != 0) throw make_file_error(path, "run");
  int status = 0;
  while (::waitpid(pid, &status, 0) < 0 && errno == EINTR) continue;
  return status;
}

// An esub that expects a file of its own may truncate it.
void restore_previous_content(const char* variable, const std::string& previous_content) {
  const std::string content = read_shared_file(variable);
  if (content.starts_with(previous_content)) return;
  const std::string path = get_variable(variable);
  if (::truncate(path.c_str(), 0) != 0 && errno != ENOENT) throw make_file_error(path, "truncate");
  append_to_shared_file(path, "", previous_content + (previous_content.ends_with('\n') ? "" : "\n") + content);
}

// As in LSF, a fatal signal or the abort value rejects the job, and any other exit status accepts it.
bool is_accepted_by(const std::string& path, char** arguments) {
  const std::string previous_changes = read_shared_file(modify_file_variable);
  const std::string previous_environment = read_shared_file(environment_file_variable);
  const int status = run_esub(path, arguments);
  if (WIFSIGNALED(status) || (WEXITSTATUS(status) != 0 && WEXITSTATUS(status) == get_abort_value())) return false;
  restore_previous_content(modify_file_variable, previous_changes);
  restore_previous_content(environment_file_variable, previous_environment);
  return true;
}

}  // namespace

bool run_site_esubs(char** arguments) {
  if (*arguments == nullptr) return true;
  for (const std::string& path : list_site_esubs(*arguments)) {
    try {
      if (!is_accepted_by(path, arguments)) return false;
    } catch (const Error& error) {
      log_esub_error(error.what());
    }
  }
  return true;
}

}  // namespace snugjob::esub
