// Checks that LSF will run the esub, and that the esub interprets requests as LSF does.
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <format>

#include "base/strings.hpp"
#include "os/file.hpp"
#include "os/user.hpp"
#include "setup/check/checks.hpp"
#include "setup/host_probe.hpp"
#include "site/lsf_catalog.hpp"
#include "site/lsf_commands.hpp"
#include "site/lsf_discovery.hpp"
#include "state/state_directory.hpp"

namespace snugjob {
namespace {

void compare_lsf_settings(const LsfInstallation& installation, const lsf::ClusterSettings& configured,
                          Findings& findings) {
  const auto report_mismatch = [&](std::string_view key, std::string_view setting, const std::string& value) {
    findings.add_error(std::format("lsf.{} differs from LSF's {}, so requests would be misread", key, setting),
                       std::format("set it to {}", value));
  };
  const auto unit = installation.get_unit_for_limits();
  if (unit && configured.unit_mib && parse_mebibytes("1" + *unit, UnitBase::binary) != configured.unit_mib)
    report_mismatch("unit_for_limits", "LSF_UNIT_FOR_LIMITS", '"' + *unit + '"');
  const auto reserve = installation.read_reserve_scope();
  if (reserve && configured.reserve_per && (reserve == "task") != (configured.reserve_per == Per::task))
    report_mismatch("reserve", "RESOURCE_RESERVE_PER_TASK", '"' + *reserve + '"');
  if (installation.is_tmp_in_unit() != configured.tmp_uses_unit)
    report_mismatch("tmp_in_unit", "LSF_ENABLE_TMP_UNIT", std::format("{}", installation.is_tmp_in_unit()));
  if (installation.is_limit_per_task() && !configured.is_limit_per_task)
    report_mismatch("limit_per_task", "LSB_RESOURCE_ENFORCE", "true");
}

}  // namespace

void check_lsf_settings(const std::optional<LsfInstallation>& installation, const Config& config, Findings& findings) {
  const LsfConfig& lsf_config = config.lsf;
  if (!lsf_config.settings.unit_mib)
    findings.add_warning("lsf.unit_for_limits is not set, so sizes without a unit are not understood",
                         "set it to LSF_UNIT_FOR_LIMITS");
  if (!lsf_config.settings.reserve_per) {
    findings.add_warning("lsf.reserve is not set, so the memory of a job with several slots is not understood",
                         R"(set it to "task" under RESOURCE_RESERVE_PER_TASK=Y, else to "host")");
  }
  if (!lsf_config.accounting) {
    findings.add_warning("lsf.accounting is not set, so `snugjob sync` imports no finished jobs",
                         "set it to the path of lsb.acct");
  } else if (::access(lsf_config.accounting->c_str(), R_OK) != 0) {
    findings.add_warning(make_file_error(*lsf_config.accounting, "read").what(),
                         "correct lsf.accounting, if `snugjob sync` runs on this host");
  }
  if (!installation)
    return findings.add_warning("no lsf.conf was found, so LSF's own settings are not checked", "source LSF's profile");
  compare_lsf_settings(*installation, lsf_config.settings, findings);
}

void check_esub(const LsfInstallation& installation, Findings& findings) {
  const bool is_mandatory = std::ranges::contains(installation.get_mandatory_esubs(), "snugjob");
  std::vector<std::string> steps = installation.format_esub_chain_commands();
  steps.push_back(std::format("set {} in {}", esub_method_line, installation.lsf_conf()));
  if (!is_mandatory) {
    findings.add_warning("snugjob is not in LSB_ESUB_METHOD, so it sees only jobs submitted with -a snugjob",
                         join(steps, "; "));
  } else if (steps.size() > 1) {
    findings.add_error("LSF runs another esub, whose changes snugjob cannot see, so no job is rejected or lowered",
                       join(steps, "; "));
  }

  const Severity severity = is_mandatory ? Severity::error : Severity::warning;
  const auto path = installation.get_esub_path();
  if (!path)
    return findings.add_warning("LSF_SERVERDIR is not known, so the esub is not checked", "source LSF's profile");
  if (::access(path->c_str(), X_OK) != 0)
    return findings.add(severity, make_file_error(*path, "run").what(), installation.format_esub_link_command());
  if (const auto inaccessible_path = find_inaccessible_path(*path, std::nullopt))
    return findings.add(severity, "not every user can run " + *path, "chmod o+rx " + *inaccessible_path);
  findings.add_ok(*path + " is installed");
  for (const std::string& site_esub : expand_glob(*path + esub_chain_suffix + "/*")) {
    if (::access(site_esub.c_str(), X_OK) != 0 || find_inaccessible_path(site_esub, std::nullopt))
      findings.add_error("not every user can run " + site_esub, "chmod a+rx it and its directory, or remove it");
  }
}

void check_lsf_commands(const Config& config, Findings& findings) {
  if (!find_program("bjobs"))
    return findings.add_warning("bjobs is not on PATH, so LSF's commands are not tried", "source LSF's profile");
  try {
    run_lsf_command(config.lsf, {"bjobs"}, Seconds{20});
  } catch (const SchedulerError& error) {
    findings.add_error(std::format("{}; `snugjob sync` cannot list jobs", error.what()),
                       ::geteuid() == 0 ? "LSF may refuse root: set lsf.administrator to an LSF administrator's account"
                                        : "check that LSF is up");
  }
}

void check_user_keys(const Config& config, Findings& findings) {
  std::vector<std::string> users;
  for (const std::filesystem::path path :
       expand_glob(StateDirectory(config.state_dir).get_keys_directory() + "/*.key")) {
    struct stat status{};
    const auto uid = find_uid(path.stem());
    if (uid > 0U && ::stat(path.c_str(), &status) == 0 && (status.st_uid != uid || (status.st_mode & S_IRUSR) == 0))
      users.push_back(path.stem());
  }
  if (users.empty()) return;
  findings.add_error(
      std::format("the model keys of {} ({}) are not readable by their owners, whose jobs are not lowered",
                  format_count(std::ssize(users), "user"), sanitize_text(join(users, ", "))),
      "run `snugjob sync` as root, with lsf.administrator set");
}

void check_lsf_hosts(const Config& config, Findings& findings) {
  if (config.lsf.discover && !is_snapshot_current(load_lsf_queue_snapshot(config))) {
    findings.add_warning("state_dir has no recent snapshot of the hosts and queues, so queue limits may be unknown",
                         "start snugjob-sync.service, with a state_dir that this host shares");
  }
  for (const NodeType& type : load_lsf_catalog(config).types) {
    if (type.memory.value < unbounded) continue;
    findings.add_warning(
        std::format("the size of {} is not known, so rejection is off in its queues", sanitize_text(type.name)),
        "if it is a host that has never been seen up, start it, or add its row to the file of lsf.lshosts");
  }
}

}  // namespace snugjob
