// Parses `bjobs -UF`, the only format that shows a job's own -R on both IBM LSF and volclava.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lsf/job_options.hpp"

namespace snugjob::lsf {

struct BjobsEntry {
  std::string id;  // "104", or "104[2]"
  std::string user;
  std::string status;
  std::string pending_reason;
  std::string start_time;   // local time, such as "Sat Jan  2 16:35:52"; may include the year
  std::string submit_time;  // same format as start_time
  JobOptions options;
  std::string run_limit_host;  // see RunLimit::host
  bool is_inferred = false;    // copied from another element of the same array
};

// Whether two elements of an array have the same status and options.
bool has_same_request(const BjobsEntry& a, const BjobsEntry& b);

// bjobs does not escape user text, which can therefore imitate a field or a whole entry. A job with a duplicate id or a
// duplicate field is omitted, so that it is neither resized nor cancelled.
std::vector<BjobsEntry> parse_bjobs(std::string_view text);

}  // namespace snugjob::lsf
