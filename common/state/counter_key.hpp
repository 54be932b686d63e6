// Identifies each counter of `sync`. The names are keys of record/tallies.json, and must not change.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/units.hpp"
#include "core/job/reason.hpp"

namespace snugjob {

enum class Counter {
  killed_by_lowering,
  esub_errors,
  pauses,
  paused_seconds,
  start_delays,
  start_delay_seconds,
  returns_to_queue,
};

enum class GroupCounter { finished_jobs, out_of_memory_jobs };
enum class HoursCounter { memory, cpu };  // in GiB-hours and core-hours
enum class HoursMeasure { requested, reserved, used };

// As in the metrics' label `measure`.
std::string_view to_string(HoursMeasure measure);

class CounterKey {
 public:
  CounterKey(Counter counter);
  CounterKey(GroupCounter counter, std::string_view experiment_group);
  CounterKey(HoursCounter counter, HoursMeasure measure);

  static CounterKey for_decisions(Reason reason);

  // Unsatisfiable requests: the total, or those of the UTC day that contains `time`.
  static CounterKey for_unsatisfiable(bool rejected);
  static CounterKey for_unsatisfiable(bool rejected, Seconds time);

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  explicit CounterKey(std::string name) : name_(std::move(name)) {}

  std::string name_;
};

}  // namespace snugjob
