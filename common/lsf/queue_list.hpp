// Parses the output of `bqueues -l`, `bapp -l` and `bmgroup -r -w`.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"

namespace snugjob::lsf {

// A queue or an application profile. A limit that cannot be parsed has a minimum of `unbounded`.
struct Queue {
  std::string name;
  bool is_default = false;
  bool is_remote = false;           // may forward jobs to another cluster, or borrow its hosts
  bool is_restricted = false;       // closed, or not open to all users
  bool has_default_memory = false;  // RES_REQ has rusage[mem]
  bool has_memory_limit = false;    // MEMLIMIT
  std::int64_t min_tasks = 1;       // TASKLIMIT or PROCLIMIT
  std::int64_t max_tasks = unbounded;
  MiB min_memory;  // RESRSV_LIMIT
  MiB max_memory{unbounded};
  MiB default_memory;                    // rusage[mem] in RES_REQ
  Seconds default_run_limit{unbounded};  // RUNLIMIT
  Seconds max_run_limit{unbounded};      // 0 if it cannot be parsed
  std::string job_starter;
  std::string neighbor_without_starter;  // set by find_neighbors_without_starter()
  std::vector<std::string> hosts;        // host and group names, without exclusions; empty: all hosts

  bool operator==(const Queue&) const = default;
};

struct RunLimit {
  Seconds duration;
  std::string host;  // the host or model whose CPU factor `duration` is normalized to; may be empty
};

// Parses two lines of `bqueues -l` or `bjobs -UF`, such as "CPULIMIT RUNLIMIT" and "5.0 min of h1  90.0 min of h1".
std::optional<RunLimit> parse_run_limit(std::string_view header, std::string_view values);

// `unit_mib` is LSF_UNIT_FOR_LIMITS.
std::vector<Queue> parse_queues(std::string_view text, std::optional<double> unit_mib);

using HostGroups = std::map<std::string, std::vector<std::string>, std::less<>>;

HostGroups parse_host_groups(std::string_view text);

}  // namespace snugjob::lsf
