#include "site/catalog_loader.hpp"

#include <cstdlib>

#include "core/fit/site_policy.hpp"
#include "os/file.hpp"
#include "site/lsf_catalog.hpp"
#include "slurm/slurm_conf.hpp"

namespace snugjob {

std::optional<std::string> find_system_slurm_conf() {
  if (const char* const env_path = std::getenv("SLURM_CONF"); env_path != nullptr && *env_path != '\0') return env_path;
  // The last path is the cached copy on a node in Slurm's "configless" mode.
  for (const char* path : {"/etc/slurm/slurm.conf", "/usr/local/etc/slurm.conf", "/run/slurm/conf/slurm.conf"}) {
    if (file_exists(path)) return path;
  }
  return {};
}

slurm::Cluster load_slurm_conf(const std::string& path) {
  return slurm::read_slurm_conf(path, [](const std::string& file) { return read_file(file); });
}

Catalog load_slurm_conf_catalog(const std::string& path, slurm::FitContext context) {
  return slurm::build_catalog(slurm::resolve_cluster(load_slurm_conf(path), {}, context));
}

bool has_configured_types(const Config& config) { return !config.instance_types.empty(); }

Catalog load_catalog(const Config& config, Scheduler scheduler) {
  return scheduler == Scheduler::lsf ? load_lsf_catalog(config) : load_slurm_catalog(config, slurm::FitContext::queue);
}

Catalog load_slurm_catalog(const Config& config, slurm::FitContext context) {
  const auto path = config.slurm_conf ? config.slurm_conf : find_system_slurm_conf();
  if (!has_configured_types(config)) return path ? load_slurm_conf_catalog(*path, context) : Catalog{};
  Catalog catalog(config.instance_types);
  try {
    if (path) inherit_cluster_policy(catalog, load_slurm_conf_catalog(*path, context));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): configured types do not require a valid slurm.conf
  }
  return catalog;
}

}  // namespace snugjob
