// snugjob import: adds finished jobs to the history, and publishes the model.
#include <format>
#include <print>

#include "base/strings.hpp"
#include "command.hpp"
#include "formats/json.hpp"
#include "progress.hpp"
#include "training/import_files.hpp"

namespace snugjob {
namespace {

class ImportCommand : public Command {
 public:
  void declare_options(Options& options) override {
    options.add_option("FILE", files_,
                       "sacct -P, sacct --json, lsb.acct or a trace, gzipped or not; - is standard input");
    options.add_option("--sacct", sacct_days_, "Run sacct, and import the jobs of this many days");
    options.add_format_option(format_);
  }

  ExitCode run(const Invocation& invocation) override {
    if (files_.empty() && !sacct_days_) throw InputError("FILE or --sacct DAYS is required");
    const ImportSummary summary = import_with_progress(invocation.read_config());
    std::print("{}", format_ == "json" ? to_json_text(to_json(summary)) : to_text(summary));
    if (summary.result.postponed_count == 0) return exit_success;
    throw SystemError(std::format("{} postponed; import again once Prometheus responds. {}",
                                  format_count(summary.result.postponed_count, "job"), summary.result.postpone_reason));
  }

 private:
  // A warning erases the progress indicator, and the next update starts a new one.
  [[nodiscard]] ImportSummary import_with_progress(const Config& config) const {
    std::optional<Progress> progress;
    ProgressCallback update_progress;
    const auto report_warning = [&](const std::string& warning) {
      progress.reset();
      print_diagnostic(warning);
    };
    const auto on_progress = [&](std::string_view stage, std::int64_t completed_jobs, std::int64_t total_jobs) {
      if (!progress) update_progress = progress.emplace().make_callback();
      update_progress(stage, completed_jobs, total_jobs);
    };
    return import_files(config, files_, sacct_days_, report_warning, on_progress);
  }

  std::vector<std::string> files_;
  std::optional<std::int64_t> sacct_days_;
  std::string format_;
};

const CommandRegistration<ImportCommand> import_registration("import",
                                                             "Add finished jobs to the history and publish the model");

}  // namespace
}  // namespace snugjob
