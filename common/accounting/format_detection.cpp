#include "accounting/format_detection.hpp"

#include "accounting/lsb_acct.hpp"
#include "accounting/sacct/json.hpp"
#include "accounting/sacct/table.hpp"
#include "accounting/trace_csv.hpp"
#include "base/strings.hpp"
#include "formats/input_checks.hpp"

namespace snugjob {

void read_history(InputStream& input, JobSink& sink) {
  check_utf8(input.name(), input.peek());
  const std::string_view prefix = trim(input.peek());
  if (prefix.empty()) throw InputError(input.name(), "the file is empty");
  if (prefix.starts_with('{')) return read_sacct_json(input, sink);
  check_line_endings(input.name(), input.peek());
  for (const std::string_view line : split(prefix, '\n')) {
    if (line.starts_with('{')) {  // after a login banner, if sacct ran through ssh
      while (!trim(input.peek()).starts_with('{')) input.read_line();
      return read_sacct_json(input, sink);
    }
    if (is_lsb_acct_record(line)) return read_lsb_acct(input, sink);
    if (normalize_key(line).contains("memmib")) return read_trace(input, sink);
    if (is_sacct_header(line)) return read_sacct_table(input, sink);
  }
  throw InputError(input.name(),
                   "unknown history format: expected sacct -P with its header, sacct --json, lsb.acct or a trace");
}

}  // namespace snugjob
