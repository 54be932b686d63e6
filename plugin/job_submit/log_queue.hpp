// A queue of lines for slurmctld's log. The hooks only enqueue, to avoid I/O under the controller's locks.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/error.hpp"
#include "job_submit/component.hpp"

namespace snugjob::plugin {

class LogQueue {
 public:
  void enqueue_info(std::string line);

  // Does not allocate, so it can record std::bad_alloc.
  void record_error(const char* message) noexcept;

  // Runs `action`, and passes any exception to record_error().
  template <typename Action>
  [[gnu::always_inline]] void run_or_record_error(const Action& action) noexcept {
    try {
      action();
    } catch (const std::exception& error) {
      record_error(error.what());
    } catch (...) {
      record_error("unknown exception");
    }
  }

  // Writes the queued lines. Only background threads may call this and run_component().
  void flush();

  // Runs `action`, and logs the status of `component` if it has changed. If `action` throws an Error, the status is
  // "ERROR; `consequence`" and the result is false. Otherwise the status is the text that `action` returns, if any.
  template <typename Action>
  bool run_component(Component component, std::string_view consequence, const Action& action) {
    std::string status;
    try {
      if constexpr (std::is_void_v<decltype(action())>) {
        action();
      } else {
        status = action();
      }
    } catch (const Error& error) {
      set_component_status(component, std::string(error.what()).append("; ").append(consequence));
      return false;
    }
    set_component_status(component, status);
    return true;
  }

  [[nodiscard]] std::int64_t error_count() const;

  // The latest status of each component that has run; "" means OK.
  [[nodiscard]] std::map<Component, std::string> component_errors() const;

 private:
  void set_component_status(Component component, const std::string& error);

  mutable std::mutex mutex_;
  std::vector<std::string> lines_;
  std::int64_t dropped_count_ = 0;
  std::int64_t error_count_ = 0;
  std::int64_t logged_error_count_ = 0;
  char last_error_[200] = {};
  std::map<Component, std::string> component_errors_;
};

}  // namespace snugjob::plugin
