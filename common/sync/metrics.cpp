#include "sync/metrics.hpp"

#include <algorithm>
#include <format>
#include <fstream>

#include "formats/prometheus_text.hpp"
#include "model/file_reader.hpp"
#include "replay/resource_hours.hpp"
#include "scheduler/daemon_process.hpp"
#include "site/catalog_loader.hpp"
#include "state/counters.hpp"
#include "state/state_directory.hpp"
#include "state/suspensions.hpp"

namespace snugjob {
namespace {

void count_resource_hours(HoursCounter resource, const std::optional<ResourceHours>& resource_hours,
                          Counters& counters) {
  if (!resource_hours) return;
  counters.increment({resource, HoursMeasure::requested}, resource_hours->requested);
  counters.increment({resource, HoursMeasure::reserved}, resource_hours->reserved);
  counters.increment({resource, HoursMeasure::used}, resource_hours->used);
}

void count_finished_jobs(const History& history, Counters& counters) {
  const std::int64_t store_id = history.get_store_id();
  const std::int64_t last_row =
      history.for_each_job(counters.get_last_counted_row(store_id), [&](const FinishedJob& job) {
        const std::string_view group = to_string(get_experiment_group(job));
        counters.increment({GroupCounter::finished_jobs, group});
        if (job.outcome == Outcome::out_of_memory) counters.increment({GroupCounter::out_of_memory_jobs, group});
        if (job.killed_by_lowering) counters.increment(Counter::killed_by_lowering);
        count_resource_hours(HoursCounter::memory, compute_memory_hours(job), counters);
        count_resource_hours(HoursCounter::cpu, compute_cpu_hours(job), counters);
      });
  counters.set_last_counted_row(store_id, last_row);
}

// Each line of the log is one error. A size below the saved offset means that the log was rotated. Any user can append
// to it, so a cycle reads at most the last max_read_bytes.
void count_esub_errors(const std::string& path, Counters& counters) {
  constexpr std::int64_t max_read_bytes = 16 << 20;
  std::ifstream log(path, std::ios::ate);
  if (!log) return;
  const std::int64_t offset = counters.get_esub_log_offset();
  const std::int64_t size = log.tellg();
  std::string appended_text(static_cast<std::size_t>(std::min(size < offset ? size : size - offset, max_read_bytes)),
                            '\0');
  log.seekg(-std::ssize(appended_text), std::ios::cur).read(appended_text.data(), std::ssize(appended_text));
  counters.increment(Counter::esub_errors, static_cast<double>(std::ranges::count(appended_text, '\n')));
  counters.set_esub_log_offset(size);
}

void add_resource_samples(const Counters& counters, HoursCounter resource, double scale, MetricsText& metrics) {
  for (const HoursMeasure measure : {HoursMeasure::requested, HoursMeasure::reserved, HoursMeasure::used})
    metrics.add_sample(counters.get_value({resource, measure}) * scale, {{"measure", to_string(measure)}});
}

void add_finished_job_metrics(const Counters& counters, MetricsText& metrics) {
  const auto add_group_samples = [&](GroupCounter counter) {
    for (const ExperimentGroup group : experiment_groups)
      metrics.add_sample(counters.get_value({counter, to_string(group)}), {{"group", to_string(group)}});
  };
  metrics.add_counter("finished_jobs_total", "Finished job attempts, by experiment group.");
  add_group_samples(GroupCounter::finished_jobs);
  metrics.add_counter("out_of_memory_jobs_total",
                      "Job attempts that ran out of memory for any reason, by experiment group.");
  add_group_samples(GroupCounter::out_of_memory_jobs);
  metrics
      .add_counter("killed_by_lowering_total", "Job attempts killed or reclaimed below their original memory request.")
      .add_sample(counters.get_value(Counter::killed_by_lowering));

  constexpr double bytes_per_gib = 1 << 30;
  metrics.add_counter("memory_byte_seconds_total",
                      "Memory of finished jobs. The net saving is measure=asked minus measure=reserved.");
  add_resource_samples(counters, HoursCounter::memory, bytes_per_gib * hours(1).to_double(), metrics);
  metrics.add_counter("cpu_seconds_total",
                      "CPU time of finished jobs. The saving is measure=asked minus measure=reserved.");
  add_resource_samples(counters, HoursCounter::cpu, hours(1).to_double(), metrics);
}

void add_decision_metrics(const Counters& counters, MetricsText& metrics) {
  metrics.add_counter("recorded_decisions_total",
                      "Logged decisions of the plugin and the esub, by memory sizing reason.");
  for (std::size_t index = 0; index < reason_count; ++index) {
    const auto reason = static_cast<Reason>(index);
    metrics.add_sample(counters.get_value(CounterKey::for_decisions(reason)), {{"reason", to_string(reason)}});
  }
  metrics.add_counter("recorded_misfits_total", "Logged requests that no node can satisfy, by action taken.")
      .add_sample(counters.get_value(CounterKey::for_unsatisfiable(true)), {{"action", "rejected"}})
      .add_sample(counters.get_value(CounterKey::for_unsatisfiable(false)), {{"action", "accepted"}});
  metrics.add_counter("esub_faults_total", "Errors in the esub. An error never blocks a submission.")
      .add_sample(counters.get_value(Counter::esub_errors));
}

std::optional<ModelHeader> try_read_model_header(const Config& config) {
  try {
    return FileModelReader(config).header();
  } catch (const Error&) {
    return {};
  }
}

void add_state_metrics(const Config& config, Seconds now, MetricsText& metrics) {
  const auto model = try_read_model_header(config);
  const Suspensions suspensions = load_suspensions(config.state_dir);
  metrics.add_gauge("sync_timestamp_seconds", "Start time of the last completed sync cycle.")
      .add_sample(now.to_double());
  metrics.add_gauge("model_usable", "0 if the model is missing, corrupt, too old or of a newer format.")
      .add_sample(model ? 1 : 0);
  metrics.add_gauge("model_age_seconds", "Age of the published model at the last sync cycle.");
  if (model) metrics.add_sample((now - Seconds{model->creation_time}).to_double());
  metrics.add_gauge("suspended", "1 if lowering is automatically suspended in any partition.")
      .add_sample(suspensions.cluster_wide || !suspensions.partitions.empty() ? 1 : 0);
}

// A hook that has not loaded cannot write its own metrics file.
void add_hook_metric(const Config& config, MetricsText& metrics) {
  try {
    const auto path = config.slurm_conf ? config.slurm_conf : find_system_slurm_conf();
    if (const auto is_loaded = path ? is_hook_loaded(load_slurm_conf(*path).settings) : std::nullopt) {
      metrics.add_gauge("controller_hook_loaded", "0 if this host's slurmctld is running without the hook.")
          .add_sample(*is_loaded);
    }
  } catch (const Error&) {
    return;  // `check` reports an unreadable slurm.conf
  }
}

}  // namespace

void write_sync_metrics(const Config& config, const History& history, Seconds now) {
  Counters counters(config.state_dir);
  count_finished_jobs(history, counters);
  count_esub_errors(StateDirectory(config.state_dir).get_esub_log_path(), counters);
  counters.save();

  MetricsText metrics;
  add_state_metrics(config, now, metrics);
  add_hook_metric(config, metrics);
  add_decision_metrics(counters, metrics);
  add_finished_job_metrics(counters, metrics);
  write_file_atomically(get_metrics_directory(config) + "/snugjob.prom", metrics.text());
}

}  // namespace snugjob
