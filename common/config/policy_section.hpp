// Parses the "fit", "memory", "cpu" and "rollout" sections of the configuration.
#pragma once

#include "core/decision/policy.hpp"
#include "formats/json.hpp"

namespace snugjob {

Mode read_fit_mode(const JsonNode& section);
MemoryPolicy read_memory_policy(const JsonNode& section);
CpuPolicy read_cpu_policy(const JsonNode& section);
Rollout read_rollout(const JsonNode& section);

}  // namespace snugjob
