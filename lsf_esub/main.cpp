// esub.snugjob: reads the parameter file of a bsub or bmod, and writes a modify file or a rejection.
// LSF runs it as the submitting user. Workflow engines parse bsub's output, so it prints only rejections, unless
// SNUGJOB_DUMP is set.
#include <unistd.h>

#include <format>

#include "chain.hpp"
#include "fail_open.hpp"
#include "os/file.hpp"
#include "response.hpp"
#include "shared_files.hpp"
#include "state/error_log.hpp"
#include "state/host_claims.hpp"

namespace snugjob::esub {
namespace {

constexpr std::chrono::milliseconds esub_timeout{2000};

void write_stderr(std::string_view text) { write_all(STDERR_FILENO, text, "standard error"); }

void dump_if_enabled(std::string_view title, std::string_view text) {
  if (!get_variable("SNUGJOB_DUMP").empty()) write_stderr(std::format("snugjob: {}\n{}", title, text));
}

int process_submission() {
  const std::string parameters = read_file(get_required_variable("LSB_SUB_PARM_FILE"), lsf::max_parameter_file_bytes);
  dump_if_enabled("parameter file", parameters);
  // The starter's own bmod runs the esub too.
  if (const auto job = find_current_lsf_job(); job && !parameters.contains("LSB_SUB_MODIFY=")) mark_submitter(*job);
  Config config = load_config(get_config_path());
  if (!config.enabled) return 0;
  set_error_log_directory(config.state_dir);

  const std::string previous_changes = read_shared_file(modify_file_variable);
  const std::string previous_environment = read_shared_file(environment_file_variable);
  if (!previous_changes.empty() && previous_environment.contains(original_request_prefix))
    return 0;  // this esub already ran in the chain
  lsf::JobOptions options = lsf::parse_parameter_file(parameters, config.lsf.settings.gpu_variable);
  lsf::apply_modify_file(previous_changes, options);

  const EsubResponse response = build_response(std::move(config), options);
  dump_if_enabled("changes", response.changes + response.environment);
  for (const std::string& warning : response.warnings) dump_if_enabled("warning", warning + "\n");
  claim_response();
  if (!response.rejection.empty()) {
    const int status = get_abort_value();
    write_stderr(response.rejection);
    return status;
  }
  if (!response.changes.empty())
    append_to_shared_file(get_required_variable(modify_file_variable), previous_changes, response.changes);
  const std::string environment_file = get_variable(environment_file_variable);
  if (!response.environment.empty() && !environment_file.empty())
    append_to_shared_file(environment_file, previous_environment, response.environment);
  return 0;
}

int process_or_accept_submission(char** arguments) {
  try {
    set_error_log_directory(Config{}.state_dir);
    // The site's esubs enforce its policy, so they do not depend on the configuration or the timeout.
    if (!run_site_esubs(arguments)) return get_abort_value();
    enable_fail_open(esub_timeout);
    return process_submission();
  } catch (const std::exception& error) {
    log_esub_error(error.what());
    dump_if_enabled("error; the job is accepted", error.what() + std::string("\n"));
    return 0;
  }
}

}  // namespace
}  // namespace snugjob::esub

// _exit() skips static destructors, because the watchdog thread may still be running.
int main(int /*count*/, char** arguments) { ::_exit(snugjob::esub::process_or_accept_submission(arguments)); }
