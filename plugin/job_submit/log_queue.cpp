#include "job_submit/log_queue.hpp"

#include <cstdio>
#include <format>
#include <utility>

#include "base/strings.hpp"
#include "job_submit/slurm_api.hpp"

namespace snugjob::plugin {
namespace {

constexpr std::size_t max_queued_lines = 1000;
constexpr std::size_t max_line_length = 1000;

}  // namespace

void LogQueue::enqueue_info(std::string line) {
  const std::scoped_lock lock(mutex_);
  if (lines_.size() < max_queued_lines) {
    lines_.push_back(std::move(line));
  } else {
    ++dropped_count_;
  }
}

void LogQueue::record_error(const char* message) noexcept {
  const std::scoped_lock lock(mutex_);
  ++error_count_;
  std::snprintf(last_error_, sizeof last_error_, "%s", message);
}

void LogQueue::flush() {
  std::vector<std::string> lines;
  std::string error;
  {
    const std::scoped_lock lock(mutex_);
    lines.swap(lines_);
    if (dropped_count_ > 0)
      lines.push_back(std::format("log queue is full: dropped {} lines", std::exchange(dropped_count_, 0)));
    if (std::exchange(logged_error_count_, error_count_) != error_count_)
      error = std::format("a job passed unchanged after an error ({} so far): {}", error_count_, last_error_);
  }
  for (const std::string& line : lines) slurm_info("snugjob: %s", sanitize_text(line, max_line_length).c_str());
  if (!error.empty()) slurm_error("snugjob: %s", sanitize_text(error, max_line_length).c_str());
}

void LogQueue::set_component_status(Component component, const std::string& error) {
  {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(component_errors_[component], error) == error) return;
  }
  if (error.empty()) {
    slurm_info("snugjob: %s is OK again", std::string(get_display_name(component)).c_str());
  } else {
    slurm_error("snugjob: %s", sanitize_text(error, max_line_length).c_str());
  }
}

std::int64_t LogQueue::error_count() const {
  const std::scoped_lock lock(mutex_);
  return error_count_;
}

std::map<Component, std::string> LogQueue::component_errors() const {
  const std::scoped_lock lock(mutex_);
  return component_errors_;
}

}  // namespace snugjob::plugin
