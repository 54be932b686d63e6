// The QOS, accounts and users of one cluster in Slurm's accounting database. QOS and account names are in lower case.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/job/catalog.hpp"

namespace snugjob {

enum class LimitKind {
  per_job,
  per_node,
  min_per_job,
  per_user,
  per_account,
  group,
  minutes_per_job,
  running_minutes,
  wall_time,
};

inline bool limits_resource_minutes(LimitKind kind) {
  return kind == LimitKind::minutes_per_job || kind == LimitKind::running_minutes;
}

struct Limit {
  LimitKind kind;
  std::string resource;    // a TRES name, such as "cpu", "mem" or "gres/gpu:t4"; empty for wall_time
  std::int64_t value = 0;  // MiB for "mem"; minutes for wall_time

  bool operator==(const Limit&) const = default;
};

struct Qos {
  std::string name;
  std::vector<Limit> limits;
  LimitOverrides overrides;
  bool overrides_partition_qos = false;  // OverPartQOS
  bool scales_time = false;              // UsageFactorSafe, with a UsageFactor other than 1
  bool has_relative_limits = false;      // Relative: `limits` are percentages
  bool requires_reservation = false;
  bool has_zero_job_limit = false;     // GrpJobs or a MaxJobs limit is 0
  std::optional<double> limit_factor;  // multiplies an association's GrpTRES and MaxTRES
  bool denies_on_limit = false;        // DenyOnLimit
  bool may_shorten_time = false;       // GrpWall, GrpTRESMins or NoReserve, which apply to a job without a time limit

  bool operator==(const Qos&) const = default;
};

struct Association {
  std::string account;
  std::string partition;       // empty: every partition
  std::string parent_account;  // equals `account` for a user's association; empty for the root
  std::vector<Limit> limits;   // those of a single job include the inherited values
  std::vector<std::string> allowed_qos;
  std::string default_qos;
  bool has_zero_job_limit = false;
  bool may_shorten_time = false;  // GrpWall or GrpTRESMins

  bool operator==(const Association&) const = default;
};

struct UserRecord {
  std::string default_account;
  std::vector<Association> associations;

  bool operator==(const UserRecord&) const = default;
};

struct AccountingRecords {
  std::unordered_map<std::string, Qos> qos;
  std::unordered_map<std::string, Association> accounts;
  std::unordered_map<std::string, UserRecord> users;
  std::unordered_map<std::uint32_t, std::string> user_name_by_uid;  // filled only in slurmctld
};

// Returns null if `key` is absent.
template <typename Map>
const Map::mapped_type* find_record(const Map& records, const typename Map::key_type& key) {
  const auto entry = records.find(key);
  return entry != records.end() ? &entry->second : nullptr;
}

}  // namespace snugjob
