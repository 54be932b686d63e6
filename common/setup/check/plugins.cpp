// Checks that Slurm can load the hook and the guard, and that the site's settings support them.

#include <algorithm>
#include <expected>
#include <filesystem>
#include <format>

#include "base/strings.hpp"
#include "os/file.hpp"
#include "scheduler/daemon_process.hpp"
#include "setup/check/checks.hpp"
#include "setup/host_probe.hpp"
#include "setup/slurm_version.hpp"

namespace snugjob {
namespace {

enum class VersionMatch { release, series };

// An installed daemon, and the environment in which it loads plugins.
struct Daemon {
  Daemon(const SlurmInstallation& installation, std::string_view name, const std::string& program)
      : version(query_daemon_version(program, installation.slurm_conf)),
        library_path(read_daemon_library_path(name, installation.cluster.settings)) {}

  SlurmVersion version;
  std::string library_path;
};

// Fails with the reason if `daemon` cannot use the file at `path`.
std::expected<void, std::string> check_plugin_loadable(const std::string& path, const Daemon& daemon,
                                                       VersionMatch match) {
  try {
    const SlurmVersion build_version = read_plugin_version(path).value_or(daemon.version);
    if (match == VersionMatch::series ? build_version.get_series() != daemon.version.get_series()
                                      : build_version != daemon.version)
      return std::unexpected(std::format("{} was built for Slurm {}, but the installed version is {}", path,
                                         to_string(build_version), to_string(daemon.version)));
  } catch (const Error& error) {
    return std::unexpected(error.what());
  }
  for (const std::string& library : list_shared_libraries(path, daemon.library_path)) {
    if (library.contains("not found")) return std::unexpected(std::format("{} lacks a library ({})", path, library));
  }
  return {};
}

struct HookProblem {
  std::string cause;
  std::string fix;
  std::string_view consequence = "slurmctld would not start";
};

std::optional<HookProblem> find_access_problem(const SlurmInstallation& installation, const std::string& path) {
  return find_inaccessible_path(path, installation.get_slurm_user()).transform([&](const std::string& component) {
    return HookProblem{std::format("{} cannot read {}", installation.get_slurm_user(), path),
                       "chmod o+rX " + component};
  });
}

// Returns the job_submit_snugjob.so that slurmctld would load.
std::expected<std::string, HookProblem> find_submit_plugin(const SlurmInstallation& installation,
                                                           const Daemon& daemon) {
  const std::vector<std::string> files = installation.find_plugin_files(hook_file_name);
  if (files.empty()) {
    const auto line = installation.format_plugin_dir_line();
    return std::unexpected(HookProblem{
        std::format("{} is not in {}", hook_file_name, join(installation.plugin_dirs, " or ")),
        line ? std::format("set {} in {}", *line, installation.slurm_conf) : "install it (package snugjob-slurmctld)"});
  }
  // Slurm skips a file that it cannot load, and tries the next.
  const auto loaded = std::ranges::find_if(
      files, [&](const auto& file) { return check_plugin_loadable(file, daemon, VersionMatch::release).has_value(); });
  if (loaded == files.end()) {
    return std::unexpected(
        HookProblem{check_plugin_loadable(files.front(), daemon, VersionMatch::release).error(),
                    "reinstall it (package snugjob-slurmctld), or remove snugjob from JobSubmitPlugins"});
  }
  if (auto problem = find_access_problem(installation, *loaded)) return std::unexpected(std::move(*problem));
  return *loaded;
}

// Returns the hook that the loader at `loader_path` would open.
std::expected<std::string, HookProblem> find_hook_module(const SlurmInstallation& installation, const Daemon& daemon,
                                                         const std::string& loader_path) {
  if (read_plugin_version(loader_path)) return loader_path;  // release 0.1.0 has no loader
  const std::string series = format_series(daemon.version);
  std::string path =
      std::filesystem::canonical(loader_path).replace_filename(std::format("{}{}.so", hook_module_prefix, series));
  std::optional<HookProblem> problem = find_access_problem(installation, path);
  if (const auto loadable = check_plugin_loadable(path, daemon, VersionMatch::series); !loadable)
    problem = {loadable.error(), std::format("install a build for Slurm {0} (package snugjob-hook-{0})", series)};
  if (!problem) return path;
  problem->consequence = "jobs would pass unchanged";
  return std::unexpected(std::move(*problem));
}

void check_hook_file(const SlurmInstallation& installation, Findings& findings) {
  const Daemon daemon(installation, "slurmctld", *installation.slurmctld);
  const auto hook = find_submit_plugin(installation, daemon).and_then([&](const std::string& loader_path) {
    return find_hook_module(installation, daemon, loader_path);
  });
  if (!hook) {
    const auto& [cause, fix, consequence] = hook.error();
    return installation.has_hook() ? findings.add_error(std::format("{}; {}", cause, consequence), fix)
                                   : findings.add_warning(cause, fix);
  }
  findings.add_ok(std::format("{} matches slurmctld {}", *hook, to_string(daemon.version)));
  // A warning, so that `snugjob check && systemctl restart slurmctld` goes ahead.
  if (is_hook_loaded(installation.cluster.settings) == false)
    findings.add_warning("the running slurmctld has not loaded this hook", "restart slurmctld");
}

void check_guard_file(const SlurmInstallation& installation, Severity severity, Findings& findings) {
  const GuardLine& line = *installation.guard;
  const Daemon daemon(installation, "slurmd", *installation.slurmd);
  const std::vector<std::string> files =
      line.path.starts_with('/') ? std::vector{line.path} : installation.find_plugin_files(line.path);
  std::string cause = sanitize_text(line.path) + " is not in PluginDir";
  if (!files.empty()) {
    const auto loadable = check_plugin_loadable(files.front(), daemon, VersionMatch::series);
    if (loadable)
      return findings.add_ok(std::format("{} is compatible with slurmd {}", files.front(), to_string(daemon.version)));
    cause = loadable.error();
  }
  if (line.path.ends_with('\r')) cause = "the line ends in a carriage return, which Slurm reads as part of the path";
  findings.add(severity, std::format("{}: {}", line.location, cause),
               std::format("install a build for Slurm {} (package snugjob-slurmd), and put its path on that line",
                           to_string(daemon.version)));
}

}  // namespace

void check_hook(const SlurmInstallation& installation, Findings& findings) {
  const std::string config_fix = std::format("set {} in {}", installation.format_hook_line(), installation.slurm_conf);
  if (!installation.has_hook()) {
    findings.add_warning("snugjob is not in JobSubmitPlugins, so it sees no job", config_fix);
  } else if (installation.get_submit_plugins().back() != "snugjob") {
    findings.add_error("snugjob is not last in JobSubmitPlugins; a later plugin may change a job, so it rejects none",
                       config_fix);
  }
  if (!installation.slurmctld)
    return findings.add_warning("slurmctld was not found, so the plugin is not checked",
                                "check on each controller, with it on PATH");
  if (installation.plugin_dirs.empty()) {
    return findings.add(installation.has_hook() ? Severity::error : Severity::warning,
                        "Slurm's plugin directory is not known",
                        "copy PluginDir from `scontrol show config` to " + installation.slurm_conf);
  }
  check_hook_file(installation, findings);
}

void check_guard(const SlurmInstallation& installation, const Config& config, Findings& findings) {
  const bool is_guard_configured = config.policy.memory.guarded != JobFilter{};
  if (!is_guard_configured && !installation.guard) return findings.add_ok("not in use");
  // The guard is not required on a host without slurmd, or on one outside the partitions in memory.guard.
  const bool is_required_on_host = config.policy.memory.guarded.match_all && installation.slurmd;
  const Severity severity_if_missing =
      is_required_on_host || (installation.guard && installation.guard->required) ? Severity::error : Severity::warning;

  if (!installation.guard) {
    findings.add(severity_if_missing,
                 "memory.guard is set, but this host does not load the guard; no job that may run here is protected",
                 std::format("on each compute node, add \"{}\" to {}", installation.format_guard_line(),
                             installation.plugstack_conf));
  } else if (installation.slurmd) {
    check_guard_file(installation, severity_if_missing, findings);
  } else {
    findings.add_warning("slurmd was not found, so the guard's file is not checked", "check on a compute node too");
  }
  if (installation.guard && installation.guard->required && !installation.has_elastic_nodes()) {
    findings.add_warning(installation.guard->location + ": a required plugin that cannot be loaded fails every job",
                         "make it optional");
  }
  for (std::string& fix : installation.list_guard_config_fixes()) {
    findings.add(is_guard_configured ? Severity::error : Severity::warning, "the guard cannot lend memory",
                 std::move(fix));
  }
}

}  // namespace snugjob
