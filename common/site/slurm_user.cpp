#include "site/slurm_user.hpp"

#include "base/error.hpp"
#include "os/user.hpp"
#include "site/catalog_loader.hpp"
#include "state/state_directory.hpp"

namespace snugjob {

std::string get_slurm_user(const Config& config) {
  if (config.slurm_user) return *config.slurm_user;
  const auto path = config.slurm_conf ? config.slurm_conf : find_system_slurm_conf();
  try {
    return path ? std::string(load_slurm_conf(*path).settings.find("slurmuser").value_or("slurm")) : "slurm";
  } catch (const Error&) {
    return "slurm";
  }
}

void create_monitoring_directories(const Config& config) {
  const StateDirectory state(config.state_dir);
  state.create_log_directories();
  const bool is_lsf = get_site_scheduler(config) == Scheduler::lsf;
  if (is_lsf) state.create_esub_log();

  const std::string metrics_directory = get_metrics_directory(config);
  if (state.has_controller_directories(metrics_directory)) return;  // saves parsing slurm.conf in every sync cycle
  const auto slurm_uid = is_lsf ? std::nullopt : find_uid(get_slurm_user(config));
  state.create_controller_directories(slurm_uid.value_or(state.read_owner()), metrics_directory);
}

}  // namespace snugjob
