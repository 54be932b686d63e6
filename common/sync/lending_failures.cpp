#include "sync/lending_failures.hpp"

#include "decision_log/log_files.hpp"
#include "decision_log/query.hpp"
#include "state/state_directory.hpp"

namespace snugjob {
namespace {

constexpr std::size_t max_failure_log_bytes = std::size_t{1} << 20;

}  // namespace

void save_lending_failures(const Config& config, uid_t uid, const std::vector<const ListedJob*>& jobs) {
  const std::string path = StateDirectory(config.state_dir).get_lending_failures_path(uid);
  std::string saved_lines;
  std::string lines;
  for (const ListedJob* listed_job : jobs) {
    const auto failure = listed_job->annotations.get_lending_failure();
    if (!failure) continue;
    if (saved_lines.empty()) saved_lines = read_lending_failure_log(path);
    const std::string line = set_usage_report(listed_job->id, {.lending_failure = failure}) + "\n";
    if (!saved_lines.contains("\n" + line)) lines += line;
  }
  if (lines.empty()) return;
  const FileDescriptor file = open_log_file(path, max_failure_log_bytes);
  change_owner(path, uid);
  append_lines(file, lines, path);
}

}  // namespace snugjob
