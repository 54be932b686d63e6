// snugjob sync: runs one sync cycle, or with --watch runs as a service.

#include <cstdio>
#include <print>

#include "base/strings.hpp"
#include "command.hpp"
#include "formats/json.hpp"
#include "os/clock.hpp"
#include "sync/circuit_breaker.hpp"
#include "sync/cycle.hpp"

namespace snugjob {
namespace {

class SyncCommand : public Command {
 public:
  void declare_options(Options& options) override {
    options.add_flag("--watch,!--once", watch_,
                     "Run a cycle every sync.interval_seconds; or, with --once, a single cycle");
    options.add_flag("--resume", resume_, "First end every suspension of lowering");
    options.add_format_option(format_);
  }

  ExitCode run(const Invocation& invocation) override {
    Config config = invocation.read_config();
    if (resume_) {
      History history(config.state_dir);
      resume_lowering(history, config, get_current_time());
    }
    if (watch_) {
      run_sync_loop(std::move(config), {.read_config = [&] { return invocation.read_config(); },
                                        .on_change = [&](const CycleSummary& summary) { print_summary(summary); },
                                        .on_warning = [](const std::string& warning) { print_diagnostic(warning); }});
    }
    const CycleSummary summary = run_sync_cycle(config, *make_scheduler_client(config));
    for (const std::string& warning : summary.warnings) print_diagnostic(warning);
    for (const std::string& warning : summary.data_quality_warnings) print_diagnostic(warning);
    print_summary(summary);
    return exit_success;
  }

 private:
  void print_summary(const CycleSummary& summary) const {
    if (format_ == "json") {
      Json::Value result;
      result["learnt"] = summary.imported_count;
      result["lowered"] = summary.lowered_count;
      result["raised"] = summary.raised_count;
      result["published"] = summary.published;
      result["warnings"] = to_json_array(summary.warnings);
      std::print("{}", to_json_text(result));
    } else {
      std::println("trained on {}; pending jobs: {} lowered, {} raised", format_count(summary.imported_count, "job"),
                   summary.lowered_count, summary.raised_count);
    }
    std::fflush(stdout);
  }

  bool watch_ = false;
  bool resume_ = false;
  std::string format_;
};

const CommandRegistration<SyncCommand> sync_registration(
    "sync", "Import finished jobs, publish the model, and resize pending jobs");

}  // namespace
}  // namespace snugjob
