#include "decision_log/query.hpp"

#include <unistd.h>

#include <format>

#include "base/strings.hpp"
#include "core/job/finished_job.hpp"
#include "decision_log/log_files.hpp"
#include "os/user.hpp"
#include "state/state_directory.hpp"

namespace snugjob {

std::optional<DecisionLogEntry> find_decision(const Config& config, const std::string& user,
                                              const std::string& job_id) {
  const auto uid = find_uid(user);
  if (!uid) return {};
  // Quotes within a user's text are escaped, so this is found only as a member.
  const std::string member = std::format(R"("job":"{}")", get_submission_id(job_id));
  const std::string current_path = StateDirectory(config.state_dir).get_user_log_path(*uid);
  for (const std::string& path : {current_path, current_path + std::string(rotated_suffix)}) {
    if (::access(path.c_str(), R_OK) != 0) continue;
    const std::string text = read_file(path, max_user_log_bytes + 2 * max_controller_spool_bytes);
    const std::size_t position = text.rfind(member);
    if (position == std::string::npos) continue;
    return parse_log_entry(split_once(std::string_view(text).substr(text.rfind('\n', position) + 1), '\n').first);
  }
  return {};
}

std::optional<LendingFailure> find_lending_failure(const Config& config, const std::string& user,
                                                   const std::string& job_id) {
  const auto uid = find_uid(user);
  if (!uid) return {};
  const std::string lines = read_lending_failure_log(StateDirectory(config.state_dir).get_lending_failures_path(*uid));
  const std::size_t position = lines.rfind("\n" + job_id + " ");
  if (position == std::string::npos) return {};
  const auto report = find_usage_report(split_once(std::string_view(lines).substr(position + 1), '\n').first);
  return report ? report->lending_failure : std::nullopt;
}

std::string read_lending_failure_log(const std::string& current_path) {
  std::string lines = "\n";
  for (const std::string& path : {current_path + std::string(rotated_suffix), current_path}) {
    if (::access(path.c_str(), R_OK) == 0) lines += read_file(path, max_user_log_bytes);
  }
  return lines;
}

}  // namespace snugjob
