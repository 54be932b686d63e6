// snugjob init: writes the initial configuration, and prints the remaining setup steps.

#include <print>

#include "base/error.hpp"
#include "command.hpp"
#include "setup/initial_config.hpp"

namespace snugjob {
namespace {

class InitCommand : public Command {
 public:
  void declare_options(Options& options) override {
    options.add_option("--slurm-conf", slurm_conf_, "Path of slurm.conf (default: the one that Slurm's commands read)");
    options.add_option("--lsf-conf", lsf_conf_, "Path of lsf.conf (default: in $LSF_ENVDIR, if Slurm is not found)");
    options.add_option("--state-dir", state_dir_,
                       "Directory for the history and the model (default: " + state_dir_ + ")");
    options.add_flag("--print", print_only_, "Print the configuration, and write nothing");
    options.add_format_option(format_);
  }

  ExitCode run(const Invocation& invocation) override {
    const std::string path = get_config_path(invocation.config_option);
    if (slurm_conf_ && lsf_conf_) throw InputError("give --slurm-conf or --lsf-conf, not both");
    const InitialConfig initial_config = detect_initial_config(path, slurm_conf_, lsf_conf_, state_dir_);
    if (!print_only_) install_initial_config(initial_config, path);
    std::print("{}", format_ == "json" ? format_init_json(initial_config, path, !print_only_)
                     : print_only_     ? initial_config.text
                                       : format_init_text(initial_config, path));
    return exit_success;
  }

 private:
  std::optional<std::string> slurm_conf_;
  std::optional<std::string> lsf_conf_;
  std::string state_dir_ = Config{}.state_dir;
  bool print_only_ = false;
  std::string format_;
};

const CommandRegistration<InitCommand> init_registration("init",
                                                         "Write an initial configuration for this host's cluster");

}  // namespace
}  // namespace snugjob
