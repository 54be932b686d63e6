// Accepts the job if the esub crashes or hangs. LSF would reject it after a fatal signal, and has no esub timeout.
#pragma once

#include <chrono>

namespace snugjob::esub {

// After this call, a fatal signal or the expiry of `timeout` is logged and exits the process with status 0.
void enable_fail_open(std::chrono::milliseconds timeout);

// Call before writing the response, so that the timeout does not truncate it. Never returns if the timeout has expired.
void claim_response();

}  // namespace snugjob::esub
