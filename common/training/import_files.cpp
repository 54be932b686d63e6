#include "training/import_files.hpp"

#include <format>

#include "accounting/format_detection.hpp"
#include "base/strings.hpp"
#include "formats/json.hpp"
#include "os/clock.hpp"
#include "scheduler/slurm_client.hpp"
#include "site/slurm_user.hpp"
#include "training/train.hpp"

namespace snugjob {

ImportSummary import_files(const Config& config, const std::vector<std::string>& paths,
                           std::optional<std::int64_t> sacct_days,
                           const std::function<void(const std::string&)>& report_warning,
                           const ProgressCallback& on_progress) {
  History history(config.state_dir);
  HistoryImporter importer(history, config, get_current_time());
  ImportSummary summary;
  std::int64_t accepted_count = 0;
  const auto read_source = [&](const std::string& name, const std::function<void(JobSink&)>& read_jobs) {
    const std::string stage = "reading " + name;
    std::int64_t job_count = 0;
    on_progress(stage, 0, 0);
    JobSink sink = importer.make_sink([&](const FinishedJob& job) {
      importer.add(job);
      on_progress(stage, ++job_count, 0);
    });
    read_jobs(sink);
    accepted_count += job_count;
    for (const std::string& line : sink.format_skip_summary()) report_warning(std::format("{}: {}", name, line));
    if (sink.has_local_times && job_count > 0) {
      report_warning(name +
                     ": its times have no zone, and were read as local times. Import with the TZ that sacct ran under, "
                     "or export with SLURM_TIME_FORMAT=%s");
    }
    for (const auto& [reason, skipped] : sink.skipped()) summary.skipped_rows_by_reason[reason] += skipped.row_count;
  };
  for (const std::string& path : paths) {
    InputStream input(path);
    read_source(input.name(), [&](JobSink& sink) { read_history(input, sink); });
  }
  if (sacct_days) read_source("sacct", [&](JobSink& sink) { read_recent_slurm_jobs(*sacct_days, sink); });
  if (accepted_count == 0) throw InputError("no finished job was read, so nothing is imported");
  summary.result = importer.commit();

  on_progress("training", 0, 0);
  train_model(config, history, std::nullopt, get_current_time());
  create_monitoring_directories(config);
  for (const std::string& warning : summary.result.data_quality.get_warnings()) report_warning(warning);
  return summary;
}

std::string to_text(const ImportSummary& summary) {
  const HistoryUpdate::Counts& counts = summary.result.counts;
  std::string text = "added " + format_count(counts.added, "job");
  if (counts.duplicates > 0) text += std::format(", skipped {} already imported", counts.duplicates);
  if (counts.expired > 0) text += std::format(", dropped {} older than history.keep_days", counts.expired);
  return text + "; the model is published\n";
}

Json::Value to_json(const ImportSummary& summary) {
  Json::Value json;
  json["added"] = summary.result.counts.added;
  json["known"] = summary.result.counts.duplicates;
  json["expired"] = summary.result.counts.expired;
  json["postponed"] = summary.result.postponed_count;
  json["skipped"] = Json::objectValue;
  for (const auto& [reason, row_count] : summary.skipped_rows_by_reason) json["skipped"][reason] = row_count;
  json["findings"] = to_json_array(summary.result.data_quality.get_warnings());
  return json;
}

}  // namespace snugjob
