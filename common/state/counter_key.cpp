#include "state/counter_key.hpp"

#include <format>

namespace snugjob {
namespace {

std::string_view get_counter_name(Counter counter) {
  switch (counter) {
    case Counter::killed_by_lowering:
      return "killed_by_lowering";
    case Counter::esub_errors:
      return "esub/faults";
    case Counter::pauses:
      return "pauses_total";
    case Counter::paused_seconds:
      return "paused_seconds_total";
    case Counter::start_delays:
      return "start_delays_total";
    case Counter::start_delay_seconds:
      return "start_delay_seconds_total";
    case Counter::returns_to_queue:
      return "returns_to_queue_total";
  }
  std::unreachable();
}

}  // namespace

std::string_view to_string(HoursMeasure measure) {
  return measure == HoursMeasure::requested ? "asked" : measure == HoursMeasure::reserved ? "reserved" : "used";
}

CounterKey::CounterKey(Counter counter) : name_(get_counter_name(counter)) {}

CounterKey::CounterKey(GroupCounter counter, std::string_view experiment_group)
    : name_(std::format("{}/{}", counter == GroupCounter::finished_jobs ? "finished" : "out_of_memory",
                        experiment_group)) {}

CounterKey::CounterKey(HoursCounter counter, HoursMeasure measure)
    : name_(std::format("{}/{}", counter == HoursCounter::memory ? "memory" : "cpu", to_string(measure))) {}

CounterKey CounterKey::for_decisions(Reason reason) {
  return CounterKey(std::format("decisions/{}", to_string(reason)));
}

CounterKey CounterKey::for_unsatisfiable(bool rejected) {
  return CounterKey(std::string(rejected ? "misfits/rejected" : "misfits/accepted"));
}

CounterKey CounterKey::for_unsatisfiable(bool rejected, Seconds time) {
  return CounterKey(std::format("{}/{}", for_unsatisfiable(rejected).name(), time.value / days(1).value));
}

}  // namespace snugjob
