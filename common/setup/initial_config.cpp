#include "setup/initial_config.hpp"

#include <fcntl.h>
#include <json/writer.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <format>

#include "base/strings.hpp"
#include "config/config.hpp"
#include "formats/json.hpp"
#include "os/file.hpp"
#include "os/user.hpp"
#include "setup/lsf_installation.hpp"
#include "setup/slurm_installation.hpp"
#include "site/catalog_loader.hpp"
#include "site/slurm_user.hpp"
#include "state/state_directory.hpp"

namespace snugjob {
namespace {

constexpr const char* config_template =
    R"(// snugjob's configuration: see snugjob.json(5). Changes apply at once; run `snugjob check` after each.
// "enabled": false turns everything off. Each mode is "off", "observe" (log only) or "enforce".
{{
{0}
  // The history and the model. Keep them on a local disk.
  "state_dir": {2},

  // Reject jobs that no node could ever run. Enforce this once `snugjob report` shows no valid job among them.
  "fit": {{"mode": "observe"}},

{1}
  // Lower CPUs that jobs leave idle. This can slow a job down.
  "cpu": {{"mode": "observe"}},

  // Whose jobs are lowered. To begin with volunteers, add "include": {{"users": ["NAME"]}}.
  // With "share" below 1, the remaining job classes are a control group.
  "rollout": {{"share": 1}}
}}
)";

constexpr const char* slurm_section_template =
    R"(  // Node shapes follow this file and the running controller. They are now:
{}  "slurm_conf": {},
)";

constexpr const char* slurm_memory_template =
    R"(  // Lower reservations to predicted use. Only jobs under the guard, which keeps their limits, are lowered:
  // set "guard" to true once every compute node has it, or to a list of the partitions whose nodes do.
  "memory": {{"mode": "observe", "guard": {}, "unprotected": "skip"}},
)";

constexpr const char* lsf_section_template =
    R"(  // null means that the value could not be determined from LSF's files. It is never guessed.
  "lsf": {{
    "unit_for_limits": {},  // LSF_UNIT_FOR_LIMITS
    "reserve": {},  // what rusage[mem] is reserved for: "host", "task" or "job"
    "tmp_in_unit": {},  // LSF_ENABLE_TMP_UNIT
    "limit_per_task": {},  // LSB_RESOURCE_ENFORCE includes memory
    "administrator": {},  // the account under which root runs LSF's commands
    "discover": true,  // `sync` takes the hosts, queues and application profiles from those commands
    "lshosts": {},  // the output of `lshosts -w`, which serves until then
    "bhosts": {},  // and that of `bhosts -w`
    "accounting": {}  // lsb.acct
  }},
)";

constexpr const char* lsf_memory_section =
    R"(  // Lower reservations to predicted use, and keep -M. Set "guard" to true once the queues
  // run snugjob-starter. Other jobs are lowered only if "unprotected" is "allow", or is a job filter.
  "memory": {"mode": "observe", "guard": false, "unprotected": "skip"},
)";

std::string format_config_value(const std::optional<std::string>& text) {
  return text ? Json::valueToQuotedString(text->c_str()) : "null";
}

std::string format_config_text(const std::string& scheduler_section, const std::string& memory_section,
                               const std::string& state_dir) {
  return std::format(config_template, scheduler_section, memory_section, format_config_value(state_dir));
}

std::string format_node_types_comment(const Catalog& catalog) {
  constexpr std::ptrdiff_t max_listed_types = 12;
  std::string text;
  for (const NodeType& type : catalog.types) {
    if (&type - catalog.types.data() == max_listed_types) return text + "  //   and others\n";
    text +=
        std::format("  //   {}: {}, {}\n", sanitize_text(type.name, 60), to_string(type.cpus), to_string(type.memory));
  }
  return text;
}

std::vector<SetupStep> make_slurm_setup_steps(const SlurmInstallation& installation) {
  std::vector<SetupStep> steps;
  std::vector<std::string> lines;
  if (const auto line = installation.format_plugin_dir_line();
      line && installation.find_plugin_files(hook_file_name).empty())
    lines.push_back(*line);
  if (!installation.has_hook() || installation.get_submit_plugins().back() != "snugjob")
    lines.push_back(installation.format_hook_line());
  if (!lines.empty()) steps.push_back({"Set in " + installation.slurm_conf, lines});
  if (!installation.guard) {
    steps.push_back({"On each compute node, add to " + installation.plugstack_conf + ", and restart slurmd",
                     {installation.format_guard_line()}});
  }
  if (auto fixes = installation.list_guard_config_fixes(); !fixes.empty())
    steps.push_back({"For the guard", std::move(fixes)});
  steps.push_back(
      {"Then run", {"snugjob check && systemctl restart slurmctld", "systemctl enable --now snugjob-sync"}});
  return steps;
}

void write_new_file(const std::string& path, std::string_view content) {
  constexpr mode_t mode = 0644;
  const FileDescriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file || ::fchmod(file.get(), mode) != 0) throw make_file_error(path, "create");
  write_all(file.get(), content, path);
}

InitialConfig make_initial_config(const SlurmInstallation& installation, const std::string& state_dir) {
  const std::string scheduler_section =
      std::format(slurm_section_template, format_node_types_comment(slurm::build_catalog(installation.cluster)),
                  format_config_value(installation.slurm_conf));
  const std::string memory_section =
      std::format(slurm_memory_template, installation.guard && installation.list_guard_config_fixes().empty());
  return {.text = format_config_text(scheduler_section, memory_section, state_dir),
          .state_dir = state_dir,
          .slurm_user = installation.get_slurm_user(),
          .steps = make_slurm_setup_steps(installation)};
}

InitialConfig make_initial_config(const LsfInstallation& installation, const std::string& state_dir) {
  InitialConfig initial_config{.state_dir = state_dir};
  const LsfConfig lsf_config{.administrator = installation.find_administrator()};
  try {
    initial_config.extra_files = {{"lshosts.txt", fetch_lsf_listing(lsf_config, "lshosts")},
                                  {"bhosts.txt", fetch_lsf_listing(lsf_config, "bhosts")}};
  } catch (const Error& error) {
    initial_config.steps.push_back(
        {std::format("The hosts are not known ({}); save these, and name them in the lsf section", error.what()),
         {"lshosts -w", "bhosts -w"}});
  }
  const auto format_extra_file_name = [&](const char* name) {
    return initial_config.extra_files.contains(name) ? format_config_value(name) : "null";
  };
  const std::string scheduler_section =
      std::format(lsf_section_template, format_config_value(installation.get_unit_for_limits()),
                  format_config_value(installation.read_reserve_scope()), installation.is_tmp_in_unit(),
                  installation.is_limit_per_task(), format_config_value(lsf_config.administrator),
                  format_extra_file_name("lshosts.txt"), format_extra_file_name("bhosts.txt"),
                  format_config_value(installation.find_accounting_file()));
  initial_config.text = format_config_text(scheduler_section, lsf_memory_section, state_dir);
  if (const auto commands = installation.format_esub_chain_commands(); !commands.empty())
    initial_config.steps.push_back({"Let snugjob's esub run the site's own esubs", commands});
  initial_config.steps.insert(initial_config.steps.end(),
                              {{"Link the esub into LSF_SERVERDIR", {installation.format_esub_link_command()}},
                               {"Set in " + installation.lsf_conf(), {esub_method_line}},
                               {"Then run", {"snugjob check", "systemctl enable --now snugjob-sync"}}});
  return initial_config;
}

InitialConfig make_host_config(const std::optional<std::string>& slurm_conf, const std::optional<std::string>& lsf_conf,
                               const std::string& state_dir) {
  using std::filesystem::absolute;
  if (const auto path = slurm_conf || lsf_conf ? slurm_conf : find_system_slurm_conf())
    return make_initial_config(SlurmInstallation(absolute(*path)), absolute(state_dir));
  if (const auto path = lsf_conf ? lsf_conf : find_system_lsf_conf())
    return make_initial_config(LsfInstallation(absolute(*path)), absolute(state_dir));
  throw InputError("found neither slurm.conf nor lsf.conf; name one with --slurm-conf or --lsf-conf");
}

}  // namespace

InitialConfig detect_initial_config(const std::string& path, const std::optional<std::string>& slurm_conf,
                                    const std::optional<std::string>& lsf_conf, const std::string& state_dir) {
  InitialConfig initial_config = make_host_config(slurm_conf, lsf_conf, state_dir);
  if (path != default_config_path) {
    initial_config.steps.insert(initial_config.steps.begin(),
                                {"Set in the environment of slurmctld or bsub, and of snugjob",
                                 {"SNUGJOB_CONFIG=" + std::filesystem::absolute(path).string()}});
  }
  return initial_config;
}

void install_initial_config(const InitialConfig& initial_config, const std::string& path) {
  const std::filesystem::path directory = std::filesystem::path(path).parent_path();
  std::vector<std::pair<std::string, std::string>> files{{path, initial_config.text}};
  for (const auto& [name, content] : initial_config.extra_files) files.emplace_back(directory / name, content);
  for (const auto& [file, content] : files) {
    if (::access(file.c_str(), F_OK) == 0)
      throw InputError(file, "exists, and is never overwritten; --print shows what would be written");
  }
  create_directory(directory, 0755);
  StateDirectory(initial_config.state_dir).create(initial_config.slurm_user.and_then(find_uid));
  for (const auto& [file, content] : files) write_new_file(file, content);
  create_monitoring_directories(load_config(path));
}

std::string format_init_text(const InitialConfig& initial_config, const std::string& path) {
  std::string text = std::format("Wrote {}. It only observes, so no job is changed or rejected yet.\n", path);
  for (const auto& [description, lines] : initial_config.steps)
    text += std::format("\n{}:\n  {}\n", description, join(lines, "\n  "));
  return text;
}

std::string format_init_json(const InitialConfig& initial_config, const std::string& path, bool written) {
  Json::Value result;
  result["path"] = path;
  result["written"] = written;
  result["configuration"] = initial_config.text;
  for (const auto& [description, lines] : initial_config.steps) {
    Json::Value& step = result["steps"].append(Json::objectValue);
    step["what"] = description;
    step["lines"] = to_json_array(lines);
  }
  return to_json_text(result);
}

}  // namespace snugjob
