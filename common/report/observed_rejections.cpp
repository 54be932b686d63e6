#include "report/observed_rejections.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <format>
#include <map>

#include "base/run_or_warn.hpp"
#include "base/strings.hpp"
#include "decision_log/entry.hpp"
#include "decision_log/log_files.hpp"
#include "formats/json.hpp"
#include "history/store.hpp"
#include "scheduler/client.hpp"
#include "state/state_directory.hpp"

namespace snugjob {
namespace {

void read_observed_rejections(const std::string& path, Seconds since, std::vector<ObservedRejection>& rejections) {
  const std::string text = read_file(path, max_user_log_bytes + 2 * max_controller_spool_bytes);
  for (const std::string_view line : split(text, '\n')) {
    if (!line.contains(R"("fit":"never")")) continue;
    const DecisionLogEntry entry = parse_log_entry(line);
    if (entry.rejected || entry.is_update || entry.time < since) continue;
    const JsonDocument document(path, std::string(line));
    const JsonNode rejection = document.get_root().at("rejection");
    rejections.push_back({entry.time, entry.job_id, entry.name, rejection.at("asked").get_string(),
                          rejection.at("obstacles").get_strings(), "unknown"});
  }
}

// The history holds only jobs that started. A job that is in neither it nor the queue left the queue without running.
void set_results(std::vector<ObservedRejection>& rejections, const Config& config) {
  std::map<std::string, ObservedRejection*> rejection_by_id;
  for (ObservedRejection& rejection : rejections) {
    if (!rejection.job_id.empty()) rejection_by_id[rejection.job_id] = &rejection;
  }
  if (rejection_by_id.empty()) return;
  const std::vector<ListedJob> queue = make_scheduler_client(config)->list_jobs();
  const History history(config.state_dir, Database::Access::read);
  for (const auto& [id, rejection] : rejection_by_id) rejection->result = "never ran";
  const auto set_result = [&](const std::string& id, const char* result) {
    const auto entry = rejection_by_id.find(get_submission_id(id));
    if (entry == rejection_by_id.end()) return;
    std::string& current = entry->second->result;
    if (current == "never ran" || current == "pending") current = result;
  };
  history.for_each_job(0, [&](const FinishedJob& job) { set_result(job.id, "ran"); });
  for (const ListedJob& job : queue) {
    if (job.state != JobState::finished) set_result(job.id, job.state == JobState::pending ? "pending" : "running");
    if (job.state == JobState::finished && job.start_time > 0) set_result(job.id, "ran");
  }
}

}  // namespace

std::vector<ObservedRejection> find_observed_rejections(const Config& config, Seconds since,
                                                        std::vector<std::string>& warnings) {
  const auto directory = std::filesystem::path(StateDirectory(config.state_dir).get_user_log_path(0)).parent_path();
  std::error_code error;
  const std::filesystem::directory_iterator files(directory, error);
  if (error) throw SystemError(directory.string(), error.message());
  std::vector<ObservedRejection> rejections;
  for (const auto& file : files) {
    if (file.path().filename().string().contains(".jsonl") && ::access(file.path().c_str(), R_OK) == 0)
      run_or_warn(warnings, [&] { read_observed_rejections(file.path(), since, rejections); });
  }
  std::ranges::stable_sort(rejections, {}, &ObservedRejection::time);
  run_or_warn(warnings, [&] { set_results(rejections, config); });
  return rejections;
}

std::string to_text(const std::vector<ObservedRejection>& rejections) {
  std::string text;
  std::int64_t started_count = 0;
  for (const ObservedRejection& rejection : rejections) {
    started_count += rejection.result == "ran" || rejection.result == "running" ? 1 : 0;
    text +=
        std::format("{} ({}): {}\n  requested: {}\n", rejection.job_id.empty() ? "-" : sanitize_text(rejection.job_id),
                    sanitize_text(rejection.name), rejection.result, sanitize_text(rejection.request_summary, 256));
    for (const std::string& reason : rejection.reasons)
      text += std::format("  but:       {}\n", sanitize_text(reason, 256));
  }
  return text + std::format("{} would have been rejected, of which {} started\n",
                            format_count(std::ssize(rejections), "job"), started_count);
}

Json::Value to_json(const std::vector<ObservedRejection>& rejections) {
  Json::Value list = Json::arrayValue;
  for (const ObservedRejection& rejection : rejections) {
    Json::Value& entry = list.append(Json::objectValue);
    entry["time"] = rejection.time.value;
    entry["id"] = rejection.job_id;
    entry["name"] = rejection.name;
    entry["asked"] = rejection.request_summary;
    entry["reasons"] = to_json_array(rejection.reasons);
    entry["result"] = rejection.result;
  }
  return list;
}

}  // namespace snugjob
