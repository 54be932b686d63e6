#include "setup/slurm_installation.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <format>

#include "base/strings.hpp"
#include "os/file.hpp"
#include "os/process.hpp"
#include "setup/host_probe.hpp"
#include "site/catalog_loader.hpp"
#include "slurm/guard_evidence.hpp"
#include "slurm/slurm_conf.hpp"

namespace snugjob {
namespace {

std::filesystem::path get_containing_directory(const std::string& path) {
  return std::filesystem::path(path).parent_path();
}

// The default PluginDir is compiled into Slurm, which installs libslurmfull in the same directory.
std::vector<std::string> find_default_plugin_dirs(const std::optional<std::string>& daemon) {
  for (const std::string& line : daemon ? list_shared_libraries(*daemon) : std::vector<std::string>{}) {
    if (line.starts_with("libslurmfull.so => /")) return {get_containing_directory(split_tokens(line).at(2))};
  }
  return {};
}

}  // namespace

// Runs the dynamic linker directly: ldd is a script, whose own shell would load libraries from `library_path`.
std::vector<std::string> list_shared_libraries(const std::string& path, const std::string& library_path) {
  Dl_info dynamic_linker{};
  if (::dladdr(::dlsym(RTLD_DEFAULT, "_r_debug"), &dynamic_linker) == 0) return {};
  const ProcessResult result =
      run_process({{dynamic_linker.dli_fname, std::filesystem::absolute(path)},
                   {"LD_TRACE_LOADED_OBJECTS=1", "LD_LIBRARY_PATH=" + library_path, "LD_PRELOAD", "LC_ALL=C"}});
  return split_tokens(result.errors + result.output, "\t\n");
}

SlurmInstallation::SlurmInstallation(const std::string& path)
    : slurm_conf(path),
      cluster(load_slurm_conf(path)),
      slurmctld(find_program("slurmctld")),
      slurmd(find_program("slurmd")),
      plugin_dirs(split_tokens(cluster.settings.get_string("plugindir"), ":")),
      plugstack_conf(get_containing_directory(path) /
                     cluster.settings.find("plugstackconfig").value_or("plugstack.conf")),
      guard(find_guard_line(plugstack_conf)) {
  if (plugin_dirs.empty()) plugin_dirs = find_default_plugin_dirs(slurmctld ? slurmctld : slurmd);
}

std::string SlurmInstallation::get_slurm_user() const {
  return std::string(cluster.settings.find("slurmuser").value_or("root"));
}

std::vector<std::string> SlurmInstallation::get_submit_plugins() const {
  std::vector<std::string> names = split_tokens(cluster.settings.get_string("jobsubmitplugins"), ",");
  for (std::string& name : names) name.erase(0, name.find('/') + 1);
  return names;
}

bool SlurmInstallation::has_hook() const { return std::ranges::contains(get_submit_plugins(), "snugjob"); }

std::vector<std::string> SlurmInstallation::find_plugin_files(const std::string& name) const {
  std::vector<std::string> found;
  for (const std::filesystem::path directory : plugin_dirs) {
    if (file_exists(directory / name)) found.push_back(directory / name);
  }
  return found;
}

std::string SlurmInstallation::format_hook_line() const {
  std::vector<std::string> names = get_submit_plugins();
  std::erase(names, "snugjob");
  names.emplace_back("snugjob");
  return "JobSubmitPlugins=" + join(names, ",");
}

std::optional<std::string> SlurmInstallation::format_plugin_dir_line() const {
  const auto hook_path = find_installed_file(hook_file_name);
  if (!hook_path) return {};
  return std::format("PluginDir={}:{}", plugin_dirs.empty() ? "SLURM_PLUGIN_DIRECTORY" : join(plugin_dirs, ":"),
                     get_containing_directory(*hook_path).string());
}

bool SlurmInstallation::has_elastic_nodes() const {
  return cluster.settings.find("maxnodecount") || cluster.settings.find("resumeprogram") ||
         std::ranges::any_of(cluster.nodes, slurm::is_unbooted_node);
}

std::string SlurmInstallation::format_guard_line() const {
  const std::vector<std::string> found = find_plugin_files(guard_file_name);
  return (has_elastic_nodes() ? "required " : "optional ") +
         (found.empty() ? find_installed_file(guard_file_name).value_or(guard_file_name) : found.front());
}

std::vector<std::string> SlurmInstallation::list_guard_config_fixes() const {
  const slurm::ConfLine& settings = cluster.settings;
  const auto cgroups =
      slurm::read_sibling_settings(slurm_conf, "cgroup.conf", [](const std::string& file) { return read_file(file); });
  std::vector<std::string> fixes;
  if (!settings.value_contains("taskplugin", "cgroup"))
    fixes.emplace_back("add task/cgroup to TaskPlugin in slurm.conf");
  if (!cgroups || !cgroups->get_bool("constrainramspace"))
    fixes.emplace_back("set ConstrainRAMSpace=yes in cgroup.conf");
  if (settings.get_positive_integer("vsizefactor")) fixes.emplace_back("remove VSizeFactor from slurm.conf");
  if (std::ranges::contains(split_tokens(to_lowercase(settings.get_string("jobacctgatherparams")), ","),
                            "overmemorykill"))
    fixes.emplace_back("remove OverMemoryKill from JobAcctGatherParams in slurm.conf");
  if (settings.value_contains("slurmdparameters", "contain_spank"))
    fixes.emplace_back("remove contain_spank from SlurmdParameters in slurm.conf");
  return fixes;
}

}  // namespace snugjob
