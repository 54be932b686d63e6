#include "accounting/prometheus.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <set>
#include <span>

#include "base/strings.hpp"
#include "formats/json.hpp"
#include "os/file.hpp"

namespace snugjob {
namespace {

// Prometheus rejects more than 11,000 points per series.
constexpr std::int64_t max_points_per_query = 10'000;
constexpr double max_points_per_job = 1000;

// The default memory query has the pattern three times, and proxies commonly limit a URL to 8 KiB.
constexpr std::size_t max_id_pattern_length = 1500;

using TimeSeries = std::vector<std::pair<double, double>>;  // (timestamp, value)

// Exporters label a job with the name of its cgroup: its numeric id, or its SLUID since Slurm 26.05.
std::vector<std::string> get_job_labels(const FinishedJob& job) {
  return job.raw_id.empty() ? std::vector{job.id} : split_tokens(job.raw_id);
}

// Depends on `job` alone, so that its usage does not depend on the other jobs in a query. Each point aggregates over a
// whole step, so a longer step loses no peak.
std::int64_t choose_step_seconds(const FinishedJob& job, const PrometheusConfig& config) {
  std::int64_t step = config.step.value;
  while (job.end_time - job.start_time > max_points_per_job * static_cast<double>(step)) step *= 8;
  return step;
}

// Thanos, Mimir and remote read answer with status 200 and a warning if a store is unreachable, and VictoriaMetrics
// with isPartial. Prometheus 2 also puts remarks on the query's style among the warnings.
void check_response_is_complete(const JsonNode& root, const std::string& url) {
  if (const auto flag = root.find("isPartial"); flag && flag->get_bool()) throw SystemError(url, "partial response");
  const auto warnings = root.find("warnings");
  for (const std::string& warning : warnings ? warnings->get_strings() : std::vector<std::string>{}) {
    if (!warning.starts_with("PromQL info")) throw SystemError(url, "partial response: " + sanitize_text(warning));
  }
}

std::string replace_placeholder(std::string text, std::string_view name, std::string_view value) {
  for (std::size_t position = text.find(name); position != std::string::npos;
       position = text.find(name, position + value.size())) {
    text.replace(position, name.size(), value);
  }
  return text;
}

// A query for jobs that have the same step. Its points lie at multiples of the step.
class RangeQuery {
 public:
  RangeQuery(const FinishedJob& first_job, const PrometheusConfig& config)
      : config_(config),
        step_(choose_step_seconds(first_job, config)),
        start_(static_cast<std::int64_t>(first_job.start_time) / step_ * step_),
        end_(start_) {}

  // Returns false if `job` needs another query, which never applies to first_job. `job` must not start before that job.
  bool try_add_job(const FinishedJob& job) {
    const std::int64_t end = std::max(end_, static_cast<std::int64_t>(job.end_time));
    if (choose_step_seconds(job, config_) != step_ || (end - start_) / step_ > max_points_per_query ||
        id_pattern_.size() > max_id_pattern_length)
      return false;
    end_ = end;
    for (std::string label : get_job_labels(job)) {
      // Job ids are untrusted and are inserted into a PromQL regex, so every non-alphanumeric character is replaced by
      // '.', which matches it.
      std::ranges::replace_if(label, [](char c) { return !is_letter(c) && !is_digit(c); }, '.');
      id_pattern_ += (id_pattern_.empty() ? "" : "|") + label;
    }
    return true;
  }

  [[nodiscard]] double get_step_seconds() const { return static_cast<double>(step_); }

  void run(const std::string& query, const HttpGet& http_get) {
    series_.clear();
    if (query.empty()) return;
    const JsonDocument response(redact_url(config_.url), http_get(build_url(query), make_http_options()));
    check_response_is_complete(response.get_root(), response.file());
    for (const JsonNode& result : response.get_root().at("data").at("result").get_items()) {
      TimeSeries& series =
          series_.emplace(result.at("metric").at(config_.job_label).get_string(), TimeSeries())->second;
      for (const JsonNode& point : result.at("values").get_items()) {
        const std::vector<JsonNode> pair = point.get_items();
        if (pair.size() != 2)
          throw point.make_error(std::format("expected [timestamp, value], found {} items", pair.size()));
        if (const auto value = parse_double(pair[1].get_string()))
          series.emplace_back(pair[0].get_number(0, unbounded), *value);
      }
    }
  }

  // Returns one series per node with samples: the points whose steps overlap [job.start_time, job.end_time].
  [[nodiscard]] std::vector<TimeSeries> get_node_series(const FinishedJob& job) const {
    std::vector<TimeSeries> node_series;
    for (const std::string& label : get_job_labels(job)) {
      for (auto [entry, last] = series_.equal_range(label); entry != last; ++entry) {
        TimeSeries points;
        std::ranges::copy_if(entry->second, std::back_inserter(points), [&](const auto& point) {
          return point.first > job.start_time && point.first - get_step_seconds() < job.end_time;
        });
        if (!points.empty()) node_series.push_back(std::move(points));
      }
      if (!node_series.empty()) break;
    }
    return node_series;
  }

 private:
  [[nodiscard]] std::string build_url(const std::string& query) const {
    const std::string expanded_query =
        replace_placeholder(replace_placeholder(query, "$JOBS", id_pattern_), "$STEP", std::format("{}s", step_));
    return std::format("{}{}api/v1/query_range?query={}&start={}&end={}&step={}", config_.url,
                       config_.url.ends_with('/') ? "" : "/", percent_encode(expanded_query), start_, end_ + step_,
                       step_);
  }

  [[nodiscard]] HttpOptions make_http_options() const {
    HttpOptions options{.timeout = std::chrono::seconds(config_.timeout.value), .ca_file = config_.ca_file};
    if (!config_.token_file.empty()) {
      options.headers.push_back(std::format("Authorization: Bearer {}", trim(read_file(config_.token_file))));
    }
    return options;
  }

  const PrometheusConfig& config_;
  std::int64_t step_;
  std::int64_t start_;
  std::int64_t end_;
  std::string id_pattern_;
  std::multimap<std::string, TimeSeries> series_;
};

bool is_missing_peak(const FinishedJob& job) { return !job.peak_memory || job.peak_at_limit; }

// The peak stays unknown if the samples miss a part of the run, as after an outage or at the end of the retention.
void fill_peak(FinishedJob& job, const RangeQuery& query) {
  constexpr double min_covered_fraction = 0.9;
  double peak_bytes = 0;
  std::set<double> timestamps;
  for (const TimeSeries& series : query.get_node_series(job)) {
    for (const auto& [timestamp, bytes] : series) {
      peak_bytes = std::max(peak_bytes, bytes);
      timestamps.insert(timestamp);
    }
  }
  const double covered_seconds = static_cast<double>(timestamps.size() + 1) * query.get_step_seconds();
  if (peak_bytes == 0 || !is_missing_peak(job) ||
      covered_seconds < min_covered_fraction * (job.end_time - job.start_time))
    return;
  job.peak_memory = round_up_mib(peak_bytes / (1024 * 1024)) * job.node_count;
  job.peak_at_limit = false;
}

// Uses only the steps that lie wholly within the run, because the rate of the first and the last step is too low.
void fill_mean_cpus(FinishedJob& job, const RangeQuery& query) {
  double cpus = 0;
  for (const TimeSeries& series : query.get_node_series(job)) {
    double rate_sum = 0;
    double step_count = 0;
    for (const auto& [timestamp, rate] : series) {
      if (timestamp - query.get_step_seconds() < job.start_time || timestamp > job.end_time) continue;
      rate_sum += rate;
      ++step_count;
    }
    if (step_count > 0) cpus += rate_sum / step_count;
  }
  if (cpus > 0 && !job.mean_cpus) job.mean_cpus = cpus;
}

}  // namespace

bool is_missing_usage(const FinishedJob& job) {
  return job.outcome != Outcome::out_of_memory && (is_missing_peak(job) || !job.mean_cpus);
}

void fill_from_prometheus(std::vector<FinishedJob>& jobs, const PrometheusConfig& config, const HttpGet& http_get) {
  std::vector<FinishedJob*> sorted_jobs;
  sorted_jobs.reserve(jobs.size());
  for (FinishedJob& job : jobs) sorted_jobs.push_back(&job);
  std::ranges::sort(sorted_jobs, {}, [&](const FinishedJob* job) {
    return std::pair(choose_step_seconds(*job, config), job->start_time);
  });
  for (std::span<FinishedJob*> remaining = sorted_jobs; !remaining.empty();) {
    RangeQuery query(*remaining.front(), config);
    std::size_t job_count = 0;
    while (job_count < remaining.size() && query.try_add_job(*remaining[job_count])) ++job_count;
    query.run(config.memory_query, http_get);
    for (FinishedJob* job : remaining.first(job_count)) fill_peak(*job, query);
    query.run(config.cpu_query, http_get);
    for (FinishedJob* job : remaining.first(job_count)) fill_mean_cpus(*job, query);
    remaining = remaining.subspan(job_count);
  }
}

}  // namespace snugjob
