// Fuzzes SqueueReader with chunks of any size. Each input line is one job, with '|' between its fields.

#include "scheduler/squeue.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "fuzzing.hpp"

using namespace snugjob;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  fuzzing::run_allowing_errors([&] {
    SqueueReader reader("|");
    static const std::string empty_fields(std::ranges::count(reader.build_format(), '|'), '|');
    for (const std::string_view line : split({data, size}, '\n')) {
      reader.feed(line);
      if (!line.empty()) reader.feed(empty_fields + "\n");
    }
    reader.finish();
  });
  return 0;
}
