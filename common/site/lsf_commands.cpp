#include "site/lsf_commands.hpp"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <format>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "os/process.hpp"

namespace snugjob {
namespace {

// LSF commands exit non-zero in these cases too; only the message identifies them.
bool has_only_missing_item_errors(std::string_view errors) {
  return std::ranges::all_of(split_tokens(errors, "\n"), [](const std::string& line) {
    return line.contains("job found") || line.contains("is not found") || line.contains("already finished") ||
           line.contains("No application profile") || line.contains("host group defined");
  });
}

// posix_spawn() cannot change the user, so util-linux's setpriv does. It opens no PAM session, and runs no shell.
void set_process_user(const std::string& user, Process& process) {
  const passwd* const entry = ::getpwnam(user.c_str());
  if (entry == nullptr)
    throw InputError(std::format("lsf.administrator is '{}', but there is no such user", sanitize_text(user)));
  process.arguments.insert(process.arguments.begin(),
                           {"/usr/bin/setpriv", std::format("--reuid={}", entry->pw_uid),
                            std::format("--regid={}", entry->pw_gid), "--init-groups", "--"});
  process.environment.insert(process.environment.end(),
                             {"USER=" + user, "LOGNAME=" + user, std::string("HOME=") + entry->pw_dir});
}

}  // namespace

std::string run_lsf_command(const LsfConfig& config, std::vector<std::string> arguments, Seconds timeout) {
  const std::string command = arguments.at(0);
  Process process{
      .arguments = std::move(arguments), .environment = {"LC_ALL=C", "LSB_BJOBS_FORMAT"}, .timeout = timeout};
  if (config.administrator && ::geteuid() == 0) set_process_user(*config.administrator, process);
  ProcessResult result = run_process(process);
  const std::string& message = result.errors.empty() ? result.output : result.errors;
  if (result.status == 0 || (!message.empty() && has_only_missing_item_errors(message)))
    return std::move(result.output);
  throw SchedulerError(
      command, message.empty() ? std::format("exit status {}", result.status) : sanitize_text(trim(message), 400));
}

}  // namespace snugjob
