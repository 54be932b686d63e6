// snugjob report: requested, reserved and used resources, and the savings and kills caused by lowering.
#include <algorithm>
#include <chrono>
#include <format>
#include <print>
#include <sstream>

#include "base/strings.hpp"
#include "command.hpp"
#include "formats/json.hpp"
#include "os/clock.hpp"
#include "os/user.hpp"
#include "progress.hpp"
#include "report/breakdown.hpp"
#include "report/observed_rejections.hpp"
#include "report/render/render.hpp"
#include "report/summary_loader.hpp"
#include "scheduler/slurm_client.hpp"

namespace snugjob {
namespace {

class ReportCommand : public Command {
 public:
  void declare_options(Options& options) override {
    options.add_option("FILE", input_path_, "Report on this accounting export, and not on the stored history");
    options.add_flag("--mine", is_own_report_, "Report on your own jobs, from sacct or FILE; needs no privileges");
    options.add_option("--days", period_days_, "Length of the reporting period, in days (default: 30)");
    std::vector<std::string> dimension_names;
    for (std::size_t index = 0; index < dimensions.size(); ++index) {
      const std::string& name = dimension_names.emplace_back(dimensions.at(index).name);
      options.add_option("--" + name, options_.filters.at(index), "Only the jobs of this " + name + "; repeatable");
    }
    options.add_choice("--by", dimension_name_, dimension_names, "List all totals by this (default for CSV: account)");
    options.add_option("--node-hour-price", options_.node_hour_price,
                       "The price of one node-hour (default: the prices of the configured instance types)");
    options.add_option("--compare-at", change_date_,
                       "Compare before and after this UTC date, YYYY-MM-DD (default: that of the first lowered job)");
    options.add_flag("--would-reject", lists_rejections_,
                     "List the accepted jobs that fit would have rejected, and whether each ran");
    options.add_option("--html", html_path_, "Also write an HTML report with charts to this file");
    options.add_format_option(format_, {"text", "json", "html", "csv"});
  }

  ExitCode run(const Invocation& invocation) override {
    validate_options();
    if (lists_rejections_) return print_observed_rejections(invocation.read_config());
    UsageSummary summary = make_summary(invocation.read_config());
    if (!dimension_name_.empty()) summary.selected_dimension = find_dimension_index(dimension_name_);
    if (html_path_) write_html(*html_path_, summary);
    if (format_ == "text") std::print("{}{}", format_report_headline(summary), format_report_details(summary));
    if (format_ == "json") std::print("{}", to_json_text(to_json(summary)));
    if (format_ == "html") std::print("{}", to_html(summary));
    if (format_ == "csv") std::print("{}", format_breakdown_csv(summary));
    return exit_success;
  }

 private:
  [[nodiscard]] ExitCode print_observed_rejections(const Config& config) const {
    if (input_path_ || html_path_ || is_own_report_ || (format_ != "text" && format_ != "json"))
      throw InputError("--would-reject", "can be combined only with --days and the text or JSON format");
    std::vector<std::string> warnings;
    const auto rejections = find_observed_rejections(config, get_current_time() - options_.period, warnings);
    for (const std::string& warning : warnings) print_diagnostic(warning);
    std::print("{}", format_ == "json" ? to_json_text(to_json(rejections)) : to_text(rejections));
    return exit_success;
  }

  static std::size_t find_dimension_index(std::string_view name) {
    return static_cast<std::size_t>(std::ranges::find(dimensions, name, &Dimension::name) - dimensions.begin());
  }

  static Seconds parse_change_date(const std::string& text) {
    std::istringstream stream(text);
    std::chrono::sys_days day;
    if (!(stream >> std::chrono::parse("%F", day)) || std::format("{:%F}", day) != text)
      throw InputError("--compare-at", std::format("expected a date as YYYY-MM-DD, got \"{}\"", sanitize_text(text)));
    return Seconds{std::chrono::sys_seconds(day).time_since_epoch().count()};
  }

  void validate_options() {
    if (period_days_ < 1 || period_days_ > 36500)
      throw InputError("--days", std::format("expected 1 to 36500, got {}", period_days_));
    options_.period = days(period_days_);
    if (const auto price = options_.node_hour_price; price && !(*price >= 0 && *price <= 1e12))
      throw InputError("--node-hour-price", std::format("expected 0 to 1e12, got {}", *price));
    options_.change_time = change_date_.transform(parse_change_date);
    std::vector<std::string>& users = options_.filters.at(find_dimension_index("user"));
    if (is_own_report_ && !users.empty()) throw InputError("--mine", "cannot be combined with --user");
    if (is_own_report_) users = {get_current_user_name()};
  }

  [[nodiscard]] UsageSummary make_summary(const Config& config) const {
    const Seconds now = get_current_time();
    if (!input_path_ && !is_own_report_) return summarize_history(config, options_, now, Progress().make_callback());
    std::vector<std::string> skipped;
    const JobList jobs =
        input_path_ ? read_job_list(*input_path_, skipped, config.lsf.settings) : fetch_own_jobs(config, now, skipped);
    for (const std::string& line : skipped) print_diagnostic(line);
    if (input_path_ && jobs.empty()) throw InputError(*input_path_, "no finished job was read");
    return summarize_jobs(config, jobs, options_, now, Progress().make_callback());
  }

  [[nodiscard]] JobList fetch_own_jobs(const Config& config, Seconds now, std::vector<std::string>& skipped) const {
    if (get_site_scheduler(config) != Scheduler::slurm)
      throw InputError("--mine", "on LSF, also give the path of lsb.acct as FILE");
    const Seconds from = std::max(now - options_.period, days(1));
    return collect_jobs([&](JobSink& sink) { read_own_slurm_jobs(from, now, sink); }, skipped);
  }

  std::optional<std::string> input_path_;
  bool is_own_report_ = false;
  bool lists_rejections_ = false;
  std::int64_t period_days_ = 30;
  std::string dimension_name_;
  std::optional<std::string> change_date_;
  ReportOptions options_;
  std::optional<std::string> html_path_;
  std::string format_;
};

const CommandRegistration<ReportCommand> report_registration(
    "report", "Show what was saved, what it cost, and what is still wasted");

}  // namespace
}  // namespace snugjob
