#include "setup/lsf_installation.hpp"

#include <format>

#include "base/strings.hpp"
#include "os/file.hpp"
#include "setup/host_probe.hpp"
#include "site/lsf_commands.hpp"

namespace snugjob {
namespace {

bool is_lsf_yes(std::string_view value) { return !value.empty() && to_lower(value.front()) == 'y'; }

}  // namespace

std::string fetch_lsf_listing(const LsfConfig& config, const std::string& command) {
  return run_lsf_command(config, {command, "-w"}, Seconds{20});
}

LsfInstallation::LsfInstallation(std::string lsf_conf) : lsf_conf_(std::move(lsf_conf)), parameters_(lsf_conf_) {}

std::optional<std::string> LsfInstallation::find_unique_file(const std::string& directory_parameter,
                                                             const std::string& pattern) const {
  const std::vector<std::string> found = expand_glob(parameters_.get_value(directory_parameter) + pattern);
  return found.size() == 1 && !parameters_.get_value(directory_parameter).empty() ? std::optional(found.front())
                                                                                  : std::nullopt;
}

std::optional<std::string> LsfInstallation::get_unit_for_limits() const {
  const std::string unit = to_lowercase(parameters_.get_value("LSF_UNIT_FOR_LIMITS"));
  for (const char* known_unit : {"KB", "MB", "GB", "TB", "PB", "EB"}) {
    if (equals_ignore_case(unit, known_unit) || equals_ignore_case(unit + "b", known_unit)) return known_unit;
  }
  return {};
}

// IBM's LSF keeps lsb.params in CLUSTER/configdir below LSB_CONFDIR; its derivatives keep it in LSB_CONFDIR itself.
std::optional<std::string> LsfInstallation::read_reserve_scope() const {
  const auto params = find_unique_file("LSB_CONFDIR", "/{*/configdir/,}lsb.params");
  if (!params) return {};
  const auto resources = find_unique_file("LSB_CONFDIR", "/{*/configdir/,}lsb.resources");
  if (resources && LsfParameters(*resources).has_line("begin reservationusage")) return {};
  const LsfParameters values(*params);
  const bool is_per_task = is_lsf_yes(values.get_value("RESOURCE_RESERVE_PER_TASK")) ||
                           is_lsf_yes(values.get_value("RESOURCE_RESERVE_PER_SLOT"));
  return is_per_task ? "task" : "host";
}

// Under cgroup enforcement, the limit of a job without -hl is -M times its tasks on the host.
bool LsfInstallation::is_limit_per_task() const {
  return parameters_.get_value("LSB_RESOURCE_ENFORCE").contains("memory");
}

// The first name in the ClusterAdmins section of lsf.cluster.NAME is the primary administrator.
std::optional<std::string> LsfInstallation::find_administrator() const {
  const auto path = find_unique_file("LSF_CONFDIR", "/lsf.cluster.*");
  const std::vector<std::string> names = split_tokens(path ? LsfParameters(*path).get_value("Administrators") : "");
  return names.empty() ? std::nullopt : std::optional(names.front());
}

bool LsfInstallation::is_tmp_in_unit() const { return is_lsf_yes(parameters_.get_value("LSF_ENABLE_TMP_UNIT")); }

std::optional<std::string> LsfInstallation::find_accounting_file() const {
  return find_unique_file("LSB_SHAREDIR", "/{*/,}logdir/lsb.acct");
}

std::vector<std::string> LsfInstallation::get_mandatory_esubs() const {
  return split_tokens(parameters_.get_value("LSB_ESUB_METHOD"));
}

// LSF runs a program that is named just "esub" regardless of LSB_ESUB_METHOD, so that one is moved.
std::vector<std::string> LsfInstallation::format_esub_chain_commands() const {
  const std::string directory = std::format("\"$LSF_SERVERDIR\"/{}{}", esub_file_name, esub_chain_suffix);
  std::vector<std::string> commands;
  for (const std::string& name : find_other_esubs(parameters_)) {
    commands.push_back(std::format("{} \"$LSF_SERVERDIR\"/{} {}/{}0-{}", name == "esub" ? "mv" : "ln -s",
                                   sanitize_text(name), directory, commands.size() + 1, sanitize_text(name)));
  }
  if (!commands.empty()) commands.insert(commands.begin(), "install -d " + directory);
  return commands;
}

std::optional<std::string> LsfInstallation::get_esub_path() const {
  const std::string directory = parameters_.get_value("LSF_SERVERDIR");
  return directory.empty() ? std::nullopt : std::optional(directory + "/" + esub_file_name);
}

std::string LsfInstallation::format_esub_link_command() const {
  return std::format("ln -s {} \"$LSF_SERVERDIR\"/", find_installed_file(esub_file_name).value_or(esub_file_name));
}

}  // namespace snugjob
