// Checks the integrity and the permissions of snugjob's configuration and state files.
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <format>

#include "accounting/data_quality.hpp"
#include "base/strings.hpp"
#include "history/store.hpp"
#include "model/table.hpp"
#include "os/clock.hpp"
#include "setup/check/checks.hpp"
#include "setup/host_probe.hpp"
#include "state/state_directory.hpp"
#include "state/suspensions.hpp"

namespace snugjob {
namespace {

bool has_mode(const std::string& path, mode_t mode_mask) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && (status.st_mode & mode_mask) != 0;
}

// Reads every row, as the hook does.
ModelHeader read_verified_header(const Config& config) {
  ModelTable rows(config.state_dir);
  rows.for_each_row([](std::int64_t, std::string_view) {});
  check_model_age(rows.header(), config.state_dir, config.max_model_age);
  const std::string secret_file = StateDirectory(config.state_dir).get_secret_path();
  if (const auto secret = ModelKey::read(secret_file)) rows.read_decrypted_row(uid_table_row_id, *secret);
  if (!file_exists(secret_file) && !config.lsf.configured)
    throw InputError(secret_file, "the model's secret is missing");
  return rows.header();
}

void check_model_file(const Config& config, Findings& findings) {
  const std::string fix = "run `snugjob sync`, or `snugjob pull` on a host that fetches the model from another";
  if (!file_exists(StateDirectory(config.state_dir).get_model_path()))
    return findings.add_warning("there is no model yet, so no job is lowered", fix);
  try {
    const Seconds age = std::max(get_current_time() - Seconds{read_verified_header(config).creation_time}, Seconds{0});
    const std::string text =
        std::format("{} is valid, and {} old", StateDirectory(config.state_dir).get_model_path(), to_string(age));
    // The collector publishes at least every ten minutes.
    age < hours(1) ? findings.add_ok(text)
                   : findings.add_warning(text, "start snugjob-sync.service, or snugjob-pull.timer");
  } catch (const Error& error) {
    findings.add_error(std::format("{}; jobs pass unchanged", error.what()), fix);
  }
}

}  // namespace

void check_read_access(const Config& config, const std::optional<std::string>& account, Findings& findings) {
  std::vector<std::string> paths = config.lsf.templates;
  paths.insert(paths.end(), {config.path, config.arvados_file.value_or(""), config.lsf.lshosts.value_or(""),
                             config.lsf.bhosts.value_or(""), StateDirectory(config.state_dir).get_model_path(),
                             StateDirectory(config.state_dir).get_suspensions_path()});
  if (!account) paths.push_back(StateDirectory(config.state_dir).get_keys_directory());
  std::vector<std::string> inaccessible_paths;
  for (const std::string& path : paths) {
    const auto inaccessible_path = path.empty() ? std::nullopt : find_inaccessible_path(path, account);
    if (!inaccessible_path || std::ranges::contains(inaccessible_paths, *inaccessible_path)) continue;
    inaccessible_paths.push_back(*inaccessible_path);
    findings.add_error(std::format("{} cannot read {}", account.value_or("users"), path),
                       "chmod o+rX " + *inaccessible_path);
  }
  const std::string secret = StateDirectory(config.state_dir).get_secret_path();
  if (account && find_inaccessible_path(secret, account) == secret)
    findings.add_error(std::format("{} cannot read {}", *account, secret),
                       std::format("chown {} {}", *account, secret));
}

void check_private_permissions(const Config& config, Findings& findings) {
  const std::string& state_dir = config.state_dir;
  for (const std::string& path :
       {config.path, state_dir, StateDirectory(state_dir).get_keys_directory(),
        StateDirectory(state_dir).get_model_path(), StateDirectory(state_dir).get_suspensions_path()}) {
    if (has_mode(path, S_IWOTH)) findings.add_error("any user can change " + path, "chmod o-w " + path);
  }
  std::vector<std::string> secrets = expand_glob(StateDirectory(state_dir).get_keys_directory() + "/*.key");
  secrets.insert(secrets.end(), {StateDirectory(state_dir).get_secret_path(),
                                 StateDirectory(state_dir).get_history_path(), config.prometheus.token_file});
  for (const std::string& path : secrets) {
    if (has_mode(path, S_IROTH | S_IWOTH))
      findings.add_error("other users have access to " + path, "chmod go= " + path);
  }
}

void check_model(const Config& config, Findings& findings) {
  if (config.policy.memory.mode == Mode::off && config.policy.cpu.mode == Mode::off)
    return findings.add_ok("not in use");
  check_model_file(config, findings);
  for (const Suspension& suspension : read_suspensions(config.state_dir))
    findings.add_warning(to_string(suspension), "");
}

void check_history(const Config& config, Findings& findings) {
  constexpr std::int64_t max_checked_jobs = 20'000;
  const std::string path = StateDirectory(config.state_dir).get_history_path();
  if (!file_exists(path)) return findings.add_ok("this host has no history");
  if (::access(path.c_str(), R_OK) != 0)
    return findings.add_warning(make_file_error(path, "read").what(), "check again as root");
  const History history(config.state_dir, Database::Access::read);
  DataQualityCheck data_quality;
  history.for_each_job(history.get_last_row_id() - max_checked_jobs,
                       [&](const FinishedJob& job) { data_quality.add_job(job); });
  for (std::string& finding : data_quality.get_warnings()) findings.add_warning(std::move(finding), "");
}

}  // namespace snugjob
