// Fills in usage that is missing from accounting, using Prometheus range queries.
#pragma once

#include <functional>
#include <vector>

#include "config/sync_section.hpp"
#include "core/job/finished_job.hpp"
#include "http/http_client.hpp"

namespace snugjob {

// True if peak_memory is unset, peak_at_limit is set, or mean_cpus is unset. False for an OOM kill, which already gives
// a lower bound.
bool is_missing_usage(const FinishedJob& job);

using HttpGet = std::function<std::string(const std::string& url, const HttpOptions&)>;

// Sends one memory query and one CPU query for each group of `jobs` that ran close together. A job without samples is
// unchanged. Throws an Error if a query fails or its response is partial.
void fill_from_prometheus(std::vector<FinishedJob>& jobs, const PrometheusConfig& config,
                          const HttpGet& http_get = fetch_url);

}  // namespace snugjob
