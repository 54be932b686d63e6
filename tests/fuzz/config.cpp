// Fuzzes the configuration parser, and classifies a job with the parsed class rules.

#include "config/config.hpp"

#include "base/strings.hpp"
#include "fuzzing.hpp"

using namespace snugjob;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string text(data, size);
  // Arvados.file could name any file on this host.
  if (text.contains("\"arvados\"") && text.contains("/")) return -1;
  fuzzing::run_allowing_errors(
      [&] { classify_job({"alice", "align-mouse-17"}, parse_config("snugjob.json", text).policy.classes); });
  return 0;
}
