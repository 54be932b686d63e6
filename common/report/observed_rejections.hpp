// The jobs that the fit check would have rejected but that were accepted, and what became of each.
#pragma once

#include <json/value.h>

#include <string>
#include <vector>

#include "config/config.hpp"

namespace snugjob {

struct ObservedRejection {
  Seconds time;
  std::string job_id;  // empty if `sync` never saw the job in the queue
  std::string name;
  std::string request_summary;
  std::vector<std::string> reasons;
  std::string result;  // "ran", "running", "pending", "never ran" or "unknown"
};

// Reads the decision logs that the caller may read, the history and the queue. The result is sorted by time.
std::vector<ObservedRejection> find_observed_rejections(const Config& config, Seconds since,
                                                        std::vector<std::string>& warnings);

std::string to_text(const std::vector<ObservedRejection>& rejections);
Json::Value to_json(const std::vector<ObservedRejection>& rejections);

}  // namespace snugjob
