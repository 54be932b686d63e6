// A progress indicator on standard error. Writes nothing unless standard error is a terminal.
#pragma once

#include <cstdint>
#include <future>
#include <mutex>
#include <string>

#include "base/progress_callback.hpp"

namespace snugjob {

// Appears 500 ms after construction, and is erased on destruction. Print nothing else during its lifetime.
class Progress {
 public:
  explicit Progress(std::string stage = "");
  ~Progress();

  // The callback must not outlive this object.
  ProgressCallback make_callback();

 private:
  void render_until_stopped(const std::future<void>& stop_signal);

  std::mutex mutex_;  // for the next three members
  std::string stage_;
  std::int64_t completed_jobs_ = 0;
  std::int64_t total_jobs_ = 0;
  std::promise<void> stop_promise_;
  std::future<void> render_task_;
};

}  // namespace snugjob
