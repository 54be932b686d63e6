// snugjob export and snugjob pull: distribute the model to other hosts.
#include "training/bundle.hpp"

#include <print>

#include "command.hpp"
#include "formats/json.hpp"
#include "os/clock.hpp"
#include "site/slurm_user.hpp"

namespace snugjob {
namespace {

template <TransferResult (*transfer)(const Config&)>
class TransferCommand : public Command {
 public:
  void declare_options(Options& options) override { options.add_format_option(format_); }

  ExitCode run(const Invocation& invocation) override {
    const Config config = invocation.read_config();
    const auto [path, created, changed] = transfer(config);
    create_monitoring_directories(config);  // `sync` creates them only on its own host
    if (format_ == "json") {
      Json::Value result;
      result["path"] = path;
      result["created"] = created.value;
      result["changed"] = changed;
      std::print("{}", to_json_text(result));
    } else {
      const Seconds age = std::max(get_current_time() - created, Seconds{0});
      std::println("{} {} a model that is {} old", path, changed ? "now holds" : "already held", to_string(age));
    }
    return exit_success;
  }

 private:
  std::string format_;
};

const CommandRegistration<TransferCommand<export_model>> export_registration(
    "export", "Write the model as one signed file for a web server");
const CommandRegistration<TransferCommand<pull_model>> pull_registration(
    "pull", "Fetch the exported model, verify it, and install it on this host");

}  // namespace
}  // namespace snugjob
