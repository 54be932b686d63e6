// Distributes the model and the suspensions to hosts that do not run the collector, as one authenticated file on a web
// server.
//
// The bundle exposes no more than the model, which is world-readable. The secret is never transferred: the
// administrator copies it once, and each host uses it to verify the MAC and to derive its users' keys.
#pragma once

#include <string>

#include "config/config.hpp"

namespace snugjob {

struct TransferResult {
  std::string path;  // the file that holds the model
  Seconds creation_time;
  bool changed = false;
};

// Writes the bundle to distribution.file.
TransferResult export_model(const Config& config);

// Downloads and installs the bundle at distribution.url. Throws InputError or SystemError on failure, and keeps the
// last valid model.
TransferResult pull_model(const Config& config);

}  // namespace snugjob
