// snugjob replay: simulates savings and throughput over a history, and compares the predictor with the baselines.

#include <fstream>
#include <print>

#include "command.hpp"
#include "formats/json.hpp"
#include "os/file.hpp"
#include "progress.hpp"
#include "replay/summary.hpp"
#include "report/render/render.hpp"
#include "report/summary_loader.hpp"
#include "scheduler/slurm_client.hpp"

namespace snugjob {
namespace {

class ReplayCommand : public Command {
 public:
  void declare_options(Options& options) override {
    options.add_option("FILE", input_path_, "A history in any format that import reads; - for standard input");
    options.add_option("--sacct", sacct_days_, "Run sacct, and replay the jobs of this many days in place of FILE");
    options.add_choice(
        "--limit", limit_, {"lend", "hard"},
        "Lower every job, whatever the configuration; one that exceeds its reservation borrows or is killed");
    options.add_choice("--predictor", predictor_, get_predictor_names(),
                       "Use this predictor instead of the configured one");
    options.add_option("--decisions", decisions_path_, "Write each job's initial allocation to this CSV file");
    options.add_option("--html", html_path_, "Also write an HTML report with charts to this file");
    options.add_format_option(format_);
  }

  ExitCode run(const Invocation& invocation) override {
    const Config config = invocation.read_config();
    const JobList jobs = read_input_jobs(config);
    ReplayOptions replay_options;
    if (!limit_.empty()) replay_options.limit_mode = limit_ == "lend" ? LimitMode::lend : LimitMode::hard;
    if (!predictor_.empty()) replay_options.predictor = predictor_;
    const ReplayReport report = make_replay_report(config, jobs, replay_options, Progress().make_callback());
    if (decisions_path_) write_decisions(*decisions_path_, format_decisions_csv(jobs, report.allocations));
    if (report.predictors.front().measured_count == 0)
      print_diagnostic("no job has both a memory request and a peak, so no memory can be sized");
    if (html_path_) write_html(*html_path_, report.usage);
    std::print("{}", format_ == "json" ? to_json_text(to_json(report)) : to_text(report));
    return exit_success;
  }

 private:
  [[nodiscard]] JobList read_input_jobs(const Config& config) const {
    std::vector<std::string> skipped;
    if (input_path_.empty() != sacct_days_.has_value()) throw InputError("give either FILE or --sacct DAYS");
    std::optional<Progress> progress("reading " + (sacct_days_ ? "sacct" : input_path_));
    JobList jobs = sacct_days_
                       ? collect_jobs([&](JobSink& sink) { read_recent_slurm_jobs(*sacct_days_, sink); }, skipped)
                       : read_job_list(input_path_, skipped, config.lsf.settings);
    progress.reset();
    for (const std::string& line : skipped) print_diagnostic(line);
    if (jobs.empty()) throw InputError("no finished job was read");
    return jobs;
  }

  // Writes in place, without an atomic rename, because `path` may be a pipe or a device.
  static void write_decisions(const std::string& path, const std::string& table) {
    if (!(std::ofstream(path) << table << std::flush)) throw make_file_error(path, "write");
  }

  std::string input_path_;
  std::optional<std::int64_t> sacct_days_;
  std::string limit_;
  std::string predictor_;
  std::optional<std::string> decisions_path_;
  std::optional<std::string> html_path_;
  std::string format_;
};

const CommandRegistration<ReplayCommand> replay_registration(
    "replay", "Show what snugjob would have saved in a history, and at what cost");

}  // namespace
}  // namespace snugjob
