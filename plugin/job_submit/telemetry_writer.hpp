// Writes the decision log and the controller's metrics. It has its own thread, so a full or hung disk blocks nothing
// else.
#pragma once

#include <chrono>
#include <vector>

#include "job_submit/shared_state.hpp"

namespace snugjob::plugin {

class TelemetryWriter {
 public:
  explicit TelemetryWriter(SharedState& state) : state_(state) {}

  void poll();

 private:
  void write_decision_log(const std::string& spool_file);
  void write_metrics(const std::string& directory, bool is_enabled);

  SharedState& state_;
  std::vector<DecisionEvent> batch_;
  std::chrono::steady_clock::time_point next_metrics_time_;
};

}  // namespace snugjob::plugin
