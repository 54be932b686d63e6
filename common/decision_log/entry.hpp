// One decision log entry, as a line of JSON. It never contains the job's script, comment or environment.
#pragma once

#include <json/value.h>
#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/decision/decision.hpp"

namespace snugjob {

// A decision and its job's attributes, before serialisation.
struct DecisionEvent {
  Seconds time;  // since the epoch
  uid_t uid = 0;
  std::string name;
  std::string account;
  std::string partitions;
  std::optional<MemoryRequest> memory;  // the request passed on to the scheduler
  bool is_update = false;
  Decision decision;
  std::optional<Seconds> model_created;
  std::uint64_t config_version = 0;
};

// Returns the prefix of `text` that an entry stores: at most 256 bytes.
std::string_view truncate_log_text(std::string_view text);

// Moves from `job` and `decision`, and truncates user text, so it is cheap enough for the submit hook. The caller sets
// model_created and config_version.
DecisionEvent make_decision_event(Job&& job, Decision&& decision, uid_t uid);

// The result includes the trailing newline.
std::string format_log_entry(const DecisionEvent& event);

// Returns an object with the keys "asked", "advised", "given" and "reason", for the decision log and `explain`.
template <typename Amount>
Json::Value to_json(const Sizing<Amount>& sizing);

// A parsed line of the decision log.
struct DecisionLogEntry {
  Seconds time;
  uid_t uid = 0;
  std::string job_id;  // empty until `sync` has matched the entry to a job
  std::string name;
  std::optional<MiB> memory_setting;  // per node or per CPU, as requested
  bool is_update = false;
  bool rejected = false;
  bool never_fits = false;
  Sizing<MiB> memory;
  Sizing<Cpus> cpus;
  std::string stamp;
  std::string job_class;
  std::string unprotected_reason;
  std::vector<std::string> history_summary;
  Json::Value json;
};

// Throws InputError if `line` is corrupt or has a newer format version.
DecisionLogEntry parse_log_entry(std::string_view line);

}  // namespace snugjob
