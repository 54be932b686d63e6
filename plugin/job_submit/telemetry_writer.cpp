#include "job_submit/telemetry_writer.hpp"

#include <unistd.h>

#include <array>
#include <climits>
#include <format>

#include "decision_log/log_files.hpp"
#include "formats/prometheus_text.hpp"

namespace snugjob::plugin {
namespace {

constexpr std::chrono::seconds metrics_interval{2};

std::string add_directory_hint(std::string_view consequence) {
  return std::format("{}. `snugjob sync`, run as root, creates a missing directory for SlurmUser", consequence);
}

// Part of the metrics file name, because a backup controller may share the directory.
std::string get_host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

void add_decision_metrics(const HookCounts& counts, MetricsText& metrics) {
  metrics.add_counter("hook_decisions_total", "Submissions and updates, by why each resource was or was not lowered.");
  for (std::size_t index = 0; index < reason_count; ++index) {
    const std::string_view reason = to_string(static_cast<Reason>(index));
    metrics.add_sample(counts.memory_reasons.at(index), {{"resource", "memory"}, {"reason", reason}});
    metrics.add_sample(counts.cpu_reasons.at(index), {{"resource", "cpu"}, {"reason", reason}});
  }
  metrics.add_counter("hook_misfits_total", "Requests that fit no node, by the action taken.")
      .add_sample(counts.rejected, {{"action", "rejected"}})
      .add_sample(counts.unsatisfiable_accepted, {{"action", "accepted"}});
  metrics.add_counter("hook_unrecorded_total", "Decisions that could not be written to the decision log.")
      .add_sample(counts.dropped);
}

void add_latency_metrics(const HookCounts& counts, MetricsText& metrics) {
  metrics.add_histogram("hook_duration_seconds", "Time that the hook took to decide and to change the job.");
  std::int64_t call_count = 0;
  for (std::size_t index = 0; index < counts.latency_buckets.size(); ++index) {
    // The released label is "0.0001", which the default format would write as "1e-04".
    const std::string bound = index < latency_bounds_us.size()
                                  ? std::format("{:g}", static_cast<double>(latency_bounds_us.at(index)) / 1e6)
                                  : "+Inf";
    metrics.add_sample(call_count += counts.latency_buckets.at(index), {{"le", bound}}, "_bucket");
  }
  metrics.add_sample(std::chrono::duration<double>(counts.total_latency).count(), {}, "_sum")
      .add_sample(call_count, {}, "_count");
}

void add_health_metrics(SharedState& state, MetricsText& metrics) {
  metrics.add_counter("hook_faults_total", "Internal errors of the plugin. After each, the job passed unchanged.")
      .add_sample(state.log_queue.error_count());
  metrics.add_gauge("hook_in_order", "0 while the component in the part label has an error. See slurmctld's log.");
  for (const auto& [component, error] : state.log_queue.component_errors())
    metrics.add_sample(error.empty(), {{"part", get_metric_label(component)}});
  const auto model = state.model.header();
  metrics.add_gauge("hook_model_usable", "0 if the model is missing, corrupt, too old or of a newer format.")
      .add_sample(model.has_value());
  metrics.add_gauge("hook_model_age_seconds", "Time since the model in use was published.");
  if (model) metrics.add_sample(std::time(nullptr) - model->creation_time);
}

}  // namespace

void TelemetryWriter::poll() {
  std::shared_lock lock(state_.mutex);
  const OutputPaths output_paths = state_.settings ? state_.settings->output_paths : OutputPaths();
  const bool is_enabled = state_.settings && state_.settings->is_enabled;
  lock.unlock();

  state_.decision_queue.drain(batch_);
  if (output_paths.spool_file && !batch_.empty()) write_decision_log(*output_paths.spool_file);
  if (const auto now = std::chrono::steady_clock::now(); now >= next_metrics_time_) {
    next_metrics_time_ = now + metrics_interval;
    write_metrics(output_paths.metrics_directory, is_enabled);
  }
}

void TelemetryWriter::write_decision_log(const std::string& spool_file) {
  std::string lines;
  for (const DecisionEvent& event : batch_) lines += format_log_entry(event);
  const bool is_written = state_.log_queue.run_component(
      Component::decision_log, add_directory_hint("decisions are not recorded"),
      [&] { append_lines(open_log_file(spool_file, max_controller_spool_bytes), lines, spool_file); });
  if (!is_written) state_.decision_queue.count_dropped(std::ssize(batch_));
}

void TelemetryWriter::write_metrics(const std::string& directory, bool is_enabled) {
  const std::string host = get_host_name();
  const HookCounts counts = state_.decision_queue.counts();
  MetricsText metrics({{"controller", host}});
  metrics.add_gauge("hook_enabled", "0 if snugjob is disabled, or has never loaded a valid configuration.")
      .add_sample(is_enabled);
  add_decision_metrics(counts, metrics);
  add_latency_metrics(counts, metrics);
  add_health_metrics(state_, metrics);
  state_.log_queue.run_component(Component::metrics_file, add_directory_hint("metrics are not updated"), [&] {
    write_file_atomically(std::format("{}/snugjob-{}.prom", directory, host), metrics.text());
  });
}

}  // namespace snugjob::plugin
