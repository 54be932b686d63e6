#include "sync/pauses.hpp"

#include <array>
#include <format>

#include "base/strings.hpp"
#include "formats/prometheus_text.hpp"
#include "os/file.hpp"
#include "state/counters.hpp"
#include "state/state_directory.hpp"

namespace snugjob {
namespace {

struct PauseCounter {
  Counter key;  // its name is also that of the metric
  const char* help;
  std::int64_t (*get_amount)(const UsageReport&);
};

constexpr auto pause_counters = std::to_array<PauseCounter>({
    {Counter::pauses, "Pauses of finished jobs.", [](const UsageReport& report) { return report.pause_count; }},
    {Counter::paused_seconds, "Time for which finished jobs were paused.",
     [](const UsageReport& report) { return report.paused_time.value; }},
    {Counter::start_delays, "Finished jobs whose script waited for memory on the node.",
     [](const UsageReport& report) { return std::int64_t{report.start_delay > Seconds{0}}; }},
    {Counter::start_delay_seconds, "Time for which those scripts waited.",
     [](const UsageReport& report) { return report.start_delay.value; }},
    {Counter::returns_to_queue, "Attempts of finished jobs that were requeued before their script began.",
     [](const UsageReport& report) { return report.return_count; }},
});

// A finished job stays in the queue for many cycles, so the counters remember it for as long.
void count_finished_pauses(const std::vector<ListedJob>& queue, Counters& counters) {
  std::vector<std::string> ids;
  for (const ListedJob& listed_job : queue) {
    const auto& report = listed_job.annotations.usage_report;
    if (!listed_job.outcome || !report ||
        (report->pause_count == 0 && report->start_delay == Seconds{0} && report->return_count == 0))
      continue;
    ids.push_back(listed_job.id);
    if (counters.is_pause_counted(listed_job.id)) continue;
    for (const PauseCounter& counter : pause_counters)
      counters.increment(counter.key, static_cast<double>(counter.get_amount(*report)));
  }
  counters.set_pause_counted_jobs(ids);
}

}  // namespace

std::vector<std::string> list_overdue_pauses(const std::vector<ListedJob>& queue) {
  std::vector<std::string> warnings;
  for (const ListedJob& listed_job : queue) {
    const auto notice = listed_job.find_current_pause();
    if (!notice || !notice->is_overdue) continue;
    warnings.push_back(std::format("job {} has waited for memory on {} for longer than the guard's max_pause",
                                   sanitize_text(listed_job.id), sanitize_text(listed_job.nodes)));
  }
  return warnings;
}

void write_pause_metrics(const std::vector<ListedJob>& queue, const Config& config) {
  Counters counters(config.state_dir);
  count_finished_pauses(queue, counters);
  counters.save();

  std::int64_t paused_count = 0;
  std::int64_t delayed_count = 0;
  for (const ListedJob& listed_job : queue) {
    if (const auto notice = listed_job.find_current_pause()) ++(notice->has_begun ? paused_count : delayed_count);
  }
  MetricsText metrics;
  metrics.add_gauge("paused_jobs", "Running jobs that are paused.").add_sample(paused_count);
  metrics.add_gauge("delayed_jobs", "Jobs whose script is waiting for memory on its node.").add_sample(delayed_count);
  metrics.add_gauge("overdue_pauses", "Jobs that have been waiting for longer than the guard's max_pause.")
      .add_sample(list_overdue_pauses(queue).size());
  for (const PauseCounter& counter : pause_counters)
    metrics.add_counter(CounterKey(counter.key).name(), counter.help).add_sample(counters.get_value(counter.key));
  write_file_atomically(get_metrics_directory(config) + "/snugjob-pauses.prom", metrics.text());
}

}  // namespace snugjob
