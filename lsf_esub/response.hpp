// Computes the esub's complete response to one submission, before any of it is written.
#pragma once

#include <string>
#include <vector>

#include "config/config.hpp"
#include "lsf/job_options.hpp"

namespace snugjob::esub {

// Prefix of the job environment variables that hold the original request.
inline constexpr std::string_view original_request_prefix = "SNUGJOB_ASKED_";

struct EsubResponse {
  std::string rejection;              // empty if the job is accepted
  std::string changes;                // for LSB_SUB_MODIFY_FILE
  std::string environment;            // for LSB_SUB_MODIFY_ENVFILE
  std::vector<std::string> warnings;  // for SNUGJOB_DUMP
};

EsubResponse build_response(Config config, const lsf::JobOptions& options);

}  // namespace snugjob::esub
