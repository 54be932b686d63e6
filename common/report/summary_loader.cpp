#include "report/summary_loader.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <future>

#include "base/strings.hpp"
#include "history/store.hpp"
#include "report/summary_builder.hpp"
#include "site/catalog_loader.hpp"

namespace snugjob {
namespace {

History open_history(const Config& config) {
  const std::string hint =
      ". Run the report as root, after snugjob import or snugjob sync, or use --mine for your own jobs";
  try {
    return History(config.state_dir, Database::Access::read);
  } catch (const InputError& error) {
    throw InputError(error.what() + hint);
  } catch (const SystemError& error) {
    throw SystemError(error.what() + hint);
  }
}

struct SiteCatalog {
  Catalog catalog;
  std::optional<std::string> warning;  // set if loading failed, which leaves `catalog` empty
};

SiteCatalog load_site_catalog(const Config& config) {
  const Scheduler scheduler = get_site_scheduler(config);
  try {
    return {load_catalog(config, scheduler)};
  } catch (const Error& error) {
    return {Catalog(), std::string("It is not known whether memory is a scheduled resource: ") + error.what()};
  }
}

ReplaySettings make_site_settings(const Config& config, const SiteCatalog& site) {
  Policy policy = config.path.empty() ? parse_config("", std::string(safe_configuration)).policy : config.policy;
  policy.fit = Mode::off;  // every job of a history has run
  return {.policy = std::move(policy),
          .interval = config.sync.interval,
          .catalog = &site.catalog,
          .scheduler = get_site_scheduler(config)};
}

UsageSummary finish_summary(SummaryBuilder builder, const SiteCatalog& site, std::string selection) {
  UsageSummary summary = std::move(builder).finish();
  if (site.warning) summary.findings.push_back(*site.warning);
  summary.selection = std::move(selection);
  return summary;
}

std::optional<Seconds> find_first_start_time(const JobList& jobs) {
  const auto first = std::ranges::min_element(jobs, {}, &FinishedJob::start_time);
  return first != jobs.end() ? std::optional(Seconds{std::llround(std::floor(first->start_time))}) : std::nullopt;
}

std::optional<Seconds> find_last_end_time(const JobList& jobs, Seconds max_end_time) {
  std::optional<Seconds> last;
  for (const FinishedJob& job : jobs) {
    const Seconds end_time{std::llround(std::ceil(job.end_time))};
    if (end_time <= max_end_time && end_time > last) last = end_time;
  }
  return last;
}

bool matches_report_filters(const FinishedJob& job, const ReportOptions& options) {
  for (std::size_t index = 0; index < dimensions.size(); ++index) {
    const Dimension& dimension = dimensions.at(index);
    const auto is_match = [&](const std::string& value) {
      return dimension.name == "account" ? equals_ignore_case(value, job.account) : value == dimension.get_value(job);
    };
    if (!options.filters.at(index).empty() && std::ranges::none_of(options.filters.at(index), is_match)) return false;
  }
  return true;
}

std::string describe_report_filters(const ReportOptions& options) {
  std::vector<std::string> conditions;
  for (std::size_t index = 0; index < dimensions.size(); ++index) {
    if (options.filters.at(index).empty()) continue;
    conditions.push_back(
        std::format("{} {}", dimensions.at(index).name, sanitize_text(join(options.filters.at(index), " or "))));
  }
  return conditions.empty() ? "" : "of " + join(conditions, " and ");
}

struct RecordedJobs {
  std::optional<Seconds> first_start_time;
  std::optional<Seconds> last_end_time;  // not in the future
  std::int64_t max_job_count;
  std::function<void(const History::JobVisitor&)> visit_jobs;
};

UsageSummary summarize_recorded_jobs(const Config& config, const RecordedJobs& jobs, const ReportOptions& options,
                                     Seconds now, const ProgressCallback& on_progress) {
  const Seconds to = jobs.last_end_time && *jobs.last_end_time < now - options.period ? *jobs.last_end_time : now;
  const Seconds from = std::clamp(jobs.first_start_time.value_or(to - options.period), to - options.period, to);
  const SiteCatalog site = load_site_catalog(config);
  ReplaySettings settings = make_site_settings(config, site);
  settings.on_progress = on_progress;
  SummaryBuilder builder({settings, site.catalog, false, from, to, options.node_hour_price, options.change_time});
  std::int64_t job_count = 0;
  jobs.visit_jobs([&](const FinishedJob& job) {
    on_progress("reading the history", ++job_count, jobs.max_job_count);
    if (matches_report_filters(job, options)) builder.add_recorded_job(job);
  });
  return finish_summary(std::move(builder), site, describe_report_filters(options));
}

std::string describe_replayed_policy(const Config& config, const ReplayOptions& options) {
  if (options.limit_mode)
    return std::format("with every job eligible and {}",
                       options.limit_mode == LimitMode::lend ? "lending" : "hard limits");
  return config.path.empty() ? std::format("under the safe configuration, {}", safe_configuration)
                             : "under the policy of " + sanitize_text(config.path, 400);
}

}  // namespace

UsageSummary summarize_history(const Config& config, const ReportOptions& options, Seconds now,
                               const ProgressCallback& on_progress) {
  const History history = open_history(config);
  UsageSummary summary = summarize_recorded_jobs(
      config,
      {history.find_first_start_time(), history.find_last_end_time(now), history.get_last_row_id(),
       [&](const History::JobVisitor& visit) { history.for_each_job(0, visit); }},
      options, now, on_progress);
  // The counters are for the whole cluster.
  if (summary.selection.empty()) add_rejections(config.state_dir, summary.to - options.period, summary);
  return summary;
}

UsageSummary summarize_jobs(const Config& config, const JobList& jobs, const ReportOptions& options, Seconds now,
                            const ProgressCallback& on_progress) {
  return summarize_recorded_jobs(config,
                                 {find_first_start_time(jobs), find_last_end_time(jobs, now), std::ssize(jobs),
                                  [&](const History::JobVisitor& visit) { std::ranges::for_each(jobs, visit); }},
                                 options, now, on_progress);
}

ReplayReport make_replay_report(const Config& config, const JobList& jobs, const ReplayOptions& options,
                                const ProgressCallback& on_progress) {
  const SiteCatalog site = load_site_catalog(config);
  ReplaySettings settings = make_site_settings(config, site);
  if (options.limit_mode) settings.policy = make_replay_policy(settings.policy, *options.limit_mode);
  const std::vector<std::string> names = get_predictor_names();
  PredictorOptions::Kind& kind = settings.policy.predictor.kind;
  if (options.predictor)
    kind = static_cast<PredictorOptions::Kind>(std::ranges::find(names, *options.predictor) - names.begin());

  // The other predictors share one thread: together they take about as long as the selected one, and one thread
  // each would use too much memory.
  auto other_summaries =
      std::async(std::launch::async, replay_other_predictors, std::cref(jobs), settings, std::cref(site.catalog));
  settings.on_progress = on_progress;
  ReplayReport report{.limit_mode = settings.policy.memory.guarded == JobFilter{} ? LimitMode::hard : LimitMode::lend,
                      .allocations = replay_jobs(jobs, settings)};
  on_progress("summarizing", 0, 0);
  const Seconds to = find_last_end_time(jobs, Seconds{unbounded}).value_or(Seconds{0});
  SummaryBuilder builder({settings, site.catalog, true, find_first_start_time(jobs).value_or(to), to});
  for (std::size_t index = 0; index < jobs.size(); ++index)
    builder.add_replayed_job(jobs[index], report.allocations[index]);
  report.usage = finish_summary(std::move(builder), site, describe_replayed_policy(config, options));
  on_progress("simulating the nodes", 0, 0);
  report.usage.simulation = estimate_throughput(jobs, report.allocations, site.catalog);
  report.predictors.push_back(
      summarize_replay(jobs, report.allocations, names.at(static_cast<std::size_t>(kind)), site.catalog));
  report.predictors.append_range(other_summaries.get());
  return report;
}

}  // namespace snugjob
