#include "setup/check/check.hpp"

#include <format>

#include "os/file.hpp"
#include "scheduler/client.hpp"
#include "setup/check/checks.hpp"
#include "site/catalog_loader.hpp"

namespace snugjob {
namespace {

void check_policy(const Config& config, Findings& findings) {
  const auto get_mode_name = [](Mode mode) {
    return mode == Mode::off ? "off" : mode == Mode::observe ? "observe" : "enforce";
  };
  const Policy& policy = config.policy;
  findings.add_ok(std::format(
      "{}: fit {}, memory {}, cpu {}", config.path.empty() ? "no configuration file, using defaults" : config.path,
      get_mode_name(policy.fit), get_mode_name(policy.memory.mode), get_mode_name(policy.cpu.mode)));
  if (!config.enabled) findings.add_warning("snugjob is disabled", R"(remove "enabled": false)");
  if (policy.memory.mode == Mode::enforce && policy.memory.guarded == JobFilter{} &&
      policy.memory.unprotected == JobFilter{}) {
    findings.add_warning(
        "no job is protected or allowed to be lowered without protection, so no memory is saved",
        "install the guard or the job starter and set memory.guard; or choose jobs with memory.unprotected");
  }
}

void check_slurm_accounting(const SlurmInstallation& installation, Findings& findings) {
  const slurm::ConfLine& settings = installation.cluster.settings;
  if (installation.guard) return findings.add_ok("the guard measures every batch job");
  if (!slurm::has_accounting_database(installation.cluster) ||
      !settings.value_contains("jobacctgathertype", "jobacct_gather/") ||
      settings.value_contains("jobacctgathertype", "none")) {
    findings.add_warning("Slurm does not record job usage, so the model has no training data",
                         "install the guard; or use slurmdbd with JobAcctGatherType=jobacct_gather/cgroup");
  } else if (!settings.value_contains("jobacctgathertype", "cgroup")) {
    findings.add_warning("jobacct_gather/linux only samples, so it misses short peaks",
                         "install the guard, or set JobAcctGatherType=jobacct_gather/cgroup");
  }
}

void check_slurm_user(const SlurmInstallation& installation, const Config& config, Findings& findings) {
  if (installation.get_slurm_user() == "root") return;
  if (config.slurm_user && installation.get_slurm_user() != *config.slurm_user) {
    findings.add_error(std::format("the model's secret is assigned to user {}, but SlurmUser is {}", *config.slurm_user,
                                   installation.get_slurm_user()),
                       std::format(R"(set "model": {{"slurm_user": "{}"}})", installation.get_slurm_user()));
  }
  check_read_access(config, installation.get_slurm_user(), findings);
}

void check_slurm(const Config& config, Findings& findings) {
  std::optional<SlurmInstallation> installation;
  findings.run_check("slurm", [&] {
    const auto path = config.slurm_conf ? config.slurm_conf : find_system_slurm_conf();
    if (!path)
      return findings.add_warning("no slurm.conf was found, so the Slurm checks are skipped", "set slurm_conf");
    check_node_lines(installation.emplace(*path), config, findings);
  });
  if (installation) {
    findings.run_check("hook", [&] { check_hook(*installation, findings); });
    findings.run_check("guard", [&] { check_guard(*installation, config, findings); });
    findings.run_check("lending", [&] { check_lending_evidence(*installation, config, findings); });
    findings.run_check("drift", [&] { check_slurm_drift(*installation, config, findings); });
    findings.run_check("accounting", [&] { check_slurm_accounting(*installation, findings); });
  }
  findings.run_check("permissions", [&] {
    if (installation && installation->has_hook() && installation->slurmctld)
      check_slurm_user(*installation, config, findings);
    check_private_permissions(config, findings);
  });
}

void check_lsf(const Config& config, Findings& findings) {
  std::optional<LsfInstallation> installation;
  findings.run_check("lsf", [&] {
    if (const auto path = find_system_lsf_conf()) installation.emplace(*path);
    check_lsf_settings(installation, config, findings);
  });
  if (installation) findings.run_check("esub", [&] { check_esub(*installation, findings); });
  findings.run_check("commands", [&] { check_lsf_commands(config, findings); });
  findings.run_check("hosts", [&] { check_lsf_hosts(config, findings); });
  if (config.policy.memory.guarded != JobFilter{})
    findings.run_check("starter", [&] { check_starter(config, findings); });
  findings.run_check("drift", [&] { check_lsf_drift(config, findings); });
  findings.run_check("permissions", [&] {
    if (installation) check_read_access(config, std::nullopt, findings);
    check_user_keys(config, findings);
    check_private_permissions(config, findings);
  });
}

}  // namespace

Findings check_host(const std::string& config_file, const std::optional<std::string>& slurm_conf) {
  Findings findings;
  std::optional<Config> config;
  findings.run_check("configuration", [&] {
    config = load_config(config_file);
    if (slurm_conf) config->slurm_conf = slurm_conf;
    check_policy(*config, findings);
  });
  if (!config) return findings;
  get_site_scheduler(*config) == Scheduler::lsf ? check_lsf(*config, findings) : check_slurm(*config, findings);
  findings.run_check("model", [&] { check_model(*config, findings); });
  findings.run_check("history", [&] { check_history(*config, findings); });
  return findings;
}

}  // namespace snugjob
