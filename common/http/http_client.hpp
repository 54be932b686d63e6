// HTTP and HTTPS GET with retries.
#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace snugjob {

struct HttpOptions {
  std::chrono::milliseconds timeout{60'000};  // per attempt
  int attempts = 3;
  std::chrono::milliseconds initial_retry_delay{500};       // doubled after each attempt
  std::size_t max_response_bytes = std::size_t{256} << 20;  // after decompression
  std::vector<std::string> headers;                         // such as "Authorization: Bearer ..."
  std::string ca_file;                                      // empty: use the system's CA certificates
};

bool is_url(std::string_view text);

// Strips the user, password and query from `url`, since any of them may be a secret.
std::string redact_url(std::string_view url);

// Returns the body of a 2xx response, or throws SystemError. Always verifies certificates, and never follows a redirect
// from HTTPS to HTTP. Retries transient errors (connection failure, timeout, HTTP 408, 429, 5xx), up to
// options.attempts tries in all. Waits for at least Retry-After, and gives up if that exceeds options.timeout.
std::string fetch_url(const std::string& url, const HttpOptions& options = {});

}  // namespace snugjob
