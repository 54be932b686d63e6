#include "progress.hpp"

#include <unistd.h>

#include <cstdio>
#include <format>

#include "base/strings.hpp"

namespace snugjob {
namespace {

// Keeps the line from wrapping: "\r" rewinds only the last terminal row.
constexpr std::size_t max_progress_label_length = 48;

void rewrite_line(const std::string& text) { std::fputs(("\r" + text + "\033[K").c_str(), stderr); }

}  // namespace

Progress::Progress(std::string stage) : stage_(std::move(stage)) {
  if (::isatty(STDERR_FILENO) == 0) return;
  render_task_ = std::async(std::launch::async,
                            [this, stop_signal = stop_promise_.get_future()] { render_until_stopped(stop_signal); });
}

Progress::~Progress() {
  stop_promise_.set_value();
  if (render_task_.valid()) render_task_.wait();
}

ProgressCallback Progress::make_callback() {
  if (!render_task_.valid()) return ignore_progress;
  return [this](std::string_view stage, std::int64_t completed_jobs, std::int64_t total_jobs) {
    const std::scoped_lock lock(mutex_);
    stage_ = stage;
    completed_jobs_ = completed_jobs;
    total_jobs_ = total_jobs;
  };
}

void Progress::render_until_stopped(const std::future<void>& stop_signal) {
  int tick_count = 0;
  while (stop_signal.wait_for(std::chrono::milliseconds(500)) == std::future_status::timeout) {
    const std::scoped_lock lock(mutex_);
    const std::string progress_text = total_jobs_ > 0 ? std::format("{}%, ", 100 * completed_jobs_ / total_jobs_)
                                                      : format_count(completed_jobs_, "job") + ", ";
    rewrite_line(std::format("{}: {}{} s", sanitize_text(stage_, max_progress_label_length),
                             completed_jobs_ > 0 ? progress_text : "", ++tick_count / 2));
  }
  if (tick_count > 0) rewrite_line("");
}

}  // namespace snugjob
