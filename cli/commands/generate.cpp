// snugjob generate: node definitions from catalogs of instance types.

#include <format>
#include <print>

#include "base/strings.hpp"
#include "command.hpp"
#include "generate/generate.hpp"
#include "os/file.hpp"

namespace snugjob::provision {
namespace {

std::optional<MiB> parse_size_option(const std::string& name, const std::optional<std::string>& text) {
  if (!text) return {};
  const double size = parse_mebibytes(*text, UnitBase::decimal).value_or(-1);
  if (size < 0)
    throw InputError(name, std::format("expected a size, such as 512M or 100GiB, got '{}'", sanitize_text(*text)));
  return round_down_mib(size);
}

class GenerateCommand : public Command {
 public:
  void declare_options(Options& options) override {
    options.add_option(
        "CATALOG", catalogs_,
        "A cloud's listing or the output of slurmd -C: a file, a URL, or - (default: the configured types)");
    options.add_option("--type", settings_.types, "NAME or NAME:COUNT; every type if none is named");
    options.add_option("--plan", settings_.plan_path, "Take types and counts from this output of `snugjob plan`");
    options.add_format_option(settings_.format, {"slurm", "gres", "lsf", "csv", "json"});
    options.add_option("-o,--output", output_path_, "Replace this file, atomically");
    options.add_option("--check", check_path_, "Show how this file differs, and exit with 1 if it does");
    options.add_option("--measured", settings_.measurement_files,
                       "[TYPE=]FILE of slurmd -C, /proc/meminfo, scontrol show node or slurmctld.log");
    options.add_option("--margin", settings_.node.margin_percent,
                       "Percentage to subtract from a measurement (default: the variation between boots)");
    options.add_option("--crash-kernel", crash_kernel_,
                       "Size that the image reserves, or 0 (default: kdump's default)");
    options.add_option("--mem-spec-limit", system_memory_, "Memory reserved for the system (default: 512M)");
    options.add_option("--node-reg-mem-percent", settings_.node.node_reg_mem_percent,
                       "Raise RealMemory as far as this setting allows");
    options.add_option("--root-volume", root_volume_,
                       "Size of the root volume, the scratch space of types without disks");
    options.add_flag("--no-instance-storage", no_instance_storage_, "The types' own disks are not mounted as TmpFS");
    options.add_flag("--no-smt", no_smt_, "Nodes boot with one thread per core");
    options.add_option("--prefix", settings_.naming.prefix, "Prefix of every host name");
    options.add_option("--partition", settings_.naming.partition,
                       "Name of the default partition (default: cloud, or batch on premises)");
  }

  ExitCode run(const Invocation& invocation) override {
    validate_options();
    const auto catalog =
        catalogs_.empty() ? invocation.read_config().instance_types : read_catalogs(catalogs_, print_diagnostic);
    if (catalog.empty() && (catalogs_.empty() || output_path_))
      throw InputError("there are no instance types; name a catalog");
    std::string text = generate_node_definitions(catalog, settings_, print_diagnostic);
    if (check_path_) {
      const auto diff = diff_generated_file(*check_path_, std::move(text));
      std::print("{}", diff.value_or(""));
      return diff ? exit_failure : exit_success;
    }
    output_path_ ? write_file_atomically(*output_path_, text) : std::print("{}", text);
    return exit_success;
  }

 private:
  void validate_options() {
    if (output_path_ && check_path_) throw InputError("--check writes nothing, so it cannot be combined with --output");
    const double margin = settings_.node.margin_percent.value_or(0);
    if (!(margin >= 0 && margin <= 50)) throw InputError("--margin", std::format("expected 0 to 50, got {:g}", margin));
    if (settings_.node.node_reg_mem_percent < 1 || settings_.node.node_reg_mem_percent > 100) {
      throw InputError("--node-reg-mem-percent",
                       std::format("expected 1 to 100, got {}", settings_.node.node_reg_mem_percent));
    }
    if (const auto& name = settings_.naming.partition;
        name && (name->empty() || equals_ignore_case(*name, "default"))) {
      throw InputError("--partition", std::format("Slurm does not allow the name '{}'", sanitize_text(*name)));
    }
    settings_.node.crash_kernel = parse_size_option("--crash-kernel", crash_kernel_);
    settings_.node.system_memory = parse_size_option("--mem-spec-limit", system_memory_);
    settings_.node.root_volume = parse_size_option("--root-volume", root_volume_);
    settings_.node.instance_storage = !no_instance_storage_;
    settings_.node.smt = !no_smt_;
  }

  std::vector<std::string> catalogs_;
  std::optional<std::string> output_path_;
  std::optional<std::string> check_path_;
  std::optional<std::string> crash_kernel_;
  std::optional<std::string> system_memory_;
  std::optional<std::string> root_volume_;
  bool no_instance_storage_ = false;
  bool no_smt_ = false;
  GenerateSettings settings_;
};

const CommandRegistration<GenerateCommand> generate_registration(
    "generate", "Write node definitions with the memory that nodes have after boot");

}  // namespace
}  // namespace snugjob::provision
