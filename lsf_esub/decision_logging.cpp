#include "decision_logging.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "decision_log/entry.hpp"
#include "decision_log/log_files.hpp"
#include "state/error_log.hpp"
#include "state/state_directory.hpp"

namespace snugjob::esub {

void log_decision(const Config& config, const Job& job, const Decision& decision,
                  std::optional<Seconds> model_created_at) {
  if (!config.monitoring.decision_log_enabled) return;
  const std::string path = StateDirectory(config.state_dir).get_esub_spool_path(::getuid());
  const FileDescriptor spool_file(::open(path.c_str(), O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!spool_file || static_cast<std::size_t>(::lseek(spool_file.get(), 0, SEEK_END)) >= max_esub_spool_bytes) return;
  DecisionEvent event = make_decision_event(Job(job), Decision(decision), ::getuid());
  event.model_created = model_created_at;
  event.config_version = config.version;
  try {
    append_lines(spool_file, format_log_entry(event), path);
  } catch (const Error& error) {
    log_esub_error(error.what());
  }
}

}  // namespace snugjob::esub
