// The counters and cursors of `sync`. They share record/tallies.json, so that a counter and its cursor change
// atomically.
#pragma once

#include <json/value.h>
#include <sys/types.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "state/counter_key.hpp"

namespace snugjob {

// A position in submission order: by submit time, then by job number.
struct SubmitOrder {
  double submit_time = 0;
  double job_number = 0;

  bool operator<(const SubmitOrder& other) const {
    return std::pair(submit_time, job_number) < std::pair(other.submit_time, other.job_number);
  }
};

class Counters {
 public:
  // All counters and cursors are 0 if the file does not exist. Throws InputError if it is corrupt.
  explicit Counters(const std::string& state_dir);

  // Counters only increase. Like those of Prometheus, they may be fractional.
  [[nodiscard]] double get_value(const CounterKey& key) const;
  void increment(const CounterKey& key, double amount = 1);

  // The last history row that was counted. It is 0 if the saved row belongs to a store other than `store_id`.
  [[nodiscard]] std::int64_t get_last_counted_row(std::int64_t store_id) const;
  void set_last_counted_row(std::int64_t store_id, std::int64_t row_id);

  // The number of bytes of esub.log that were counted.
  [[nodiscard]] std::int64_t get_esub_log_offset() const;
  void set_esub_log_offset(std::int64_t offset);

  // The latest job of `uid` that was matched to a decision log entry.
  [[nodiscard]] SubmitOrder get_last_matched_job(uid_t uid) const;
  void set_last_matched_job(uid_t uid, SubmitOrder order);

  // The finished jobs, still listed by the scheduler, whose pauses were counted.
  [[nodiscard]] bool is_pause_counted(const std::string& job_id) const;
  void set_pause_counted_jobs(const std::vector<std::string>& job_ids);

  // Writes the file only if a value has changed.
  void save();

 private:
  std::string state_dir_;
  std::string path_;
  Json::Value values_{Json::objectValue};
  Json::Value saved_values_{Json::objectValue};
};

}  // namespace snugjob
