// snugjob check: validates the installation before a scheduler restart.
#include "setup/check/check.hpp"

#include <print>

#include "command.hpp"
#include "formats/json.hpp"

namespace snugjob {
namespace {

class CheckCommand : public Command {
 public:
  void declare_options(Options& options) override {
    options.add_option("--slurm-conf", slurm_conf_,
                       "Check this slurm.conf, such as an edited copy, instead of the one in use");
    options.add_format_option(format_);
  }

  ExitCode run(const Invocation& invocation) override {
    const Findings findings = check_host(get_config_path(invocation.config_option), slurm_conf_);
    std::print("{}", format_ == "json" ? to_json_text(to_json(findings)) : to_text(findings));
    return findings.count(Severity::error) == 0 ? exit_success : exit_failure;
  }

 private:
  std::optional<std::string> slurm_conf_;
  std::string format_;
};

const CommandRegistration<CheckCommand> check_registration(
    "check", "Check the installation before a restart; exit 1 on an error");

}  // namespace
}  // namespace snugjob
