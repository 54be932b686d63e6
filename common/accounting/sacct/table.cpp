#include "accounting/sacct/table.hpp"

#include <algorithm>
#include <format>

#include "accounting/sacct/columns.hpp"
#include "accounting/sacct/delimited_rows.hpp"
#include "accounting/sacct/rows.hpp"
#include "base/strings.hpp"
#include "formats/csv.hpp"

namespace snugjob {
namespace {

using SacctCells = SacctColumns::Cells;

// Returns the first run of characters in `header` that are not letters, digits, spaces or quotes. Empty if there is
// none.
std::string detect_sacct_delimiter(std::string_view header) {
  const auto is_name_character = [](char c) { return is_letter(c) || is_digit(c) || c == ' ' || c == '"'; };
  const auto* const start = std::ranges::find_if_not(header, is_name_character);
  return {start, std::find_if(start, header.end(), is_name_character)};
}

SacctColumns parse_sacct_header(const SacctCells& header, const InputStream& input) {
  if (header.size() > TableReader::max_columns) {
    throw input.make_error(std::format("over the limit of {} columns", TableReader::max_columns));
  }
  SacctColumns columns(header);
  const bool has_elapsed = columns.has_field(SacctField::elapsed) || columns.has_field(SacctField::elapsed_seconds);
  const int time_column_count =
      int{columns.has_field(SacctField::start)} + int{columns.has_field(SacctField::end)} + int{has_elapsed};
  if (!columns.has_field(SacctField::id) || !columns.has_field(SacctField::state) || time_column_count < 2) {
    throw input.make_error(
        std::format("the columns JobID, State and two of Start, End and Elapsed are required. Run sacct -a -D -P "
                    R"(--delimiter="<$(tr -dc '#&*+=@^~' </dev/urandom | head -c16)>" --format={})",
                    sacct_format));
  }
  return columns;
}

// Reads a table that a spreadsheet has saved as CSV, with quoting.
void read_quoted_rows(InputStream& input, JobSink& sink) {
  TableReader table(input, {"State"});
  const SacctColumns columns = parse_sacct_header({table.column_names().begin(), table.column_names().end()}, input);
  SacctRecordBuilder builder(columns, sink);
  while (table.read_row()) builder.add_row(table.cells(), input.line_number());
  builder.flush_job();
}

}  // namespace

bool is_sacct_header(std::string_view line) {
  const std::string names = normalize_key(line);
  return names.contains("jobid") && (names.contains("state") || names.contains("maxrss"));
}

void read_sacct_table(InputStream& input, JobSink& sink) {
  const auto peek_line = [&] { return trim(split_once(input.peek(), '\n').first); };
  while (!is_sacct_header(peek_line())) {
    if (!input.read_line()) throw InputError(input.name(), "sacct's header is missing");
  }
  const std::string header(peek_line());
  const std::string delimiter = detect_sacct_delimiter(header);
  if (delimiter.empty()) {
    throw InputError(input.name(), input.line_number() + 1,
                     "sacct truncates names in its fixed-width layout; run it with -P");
  }
  const bool is_from_spreadsheet = delimiter == "," || delimiter == ";" || delimiter == "\t";
  if (is_from_spreadsheet || header.find_first_of("\"\r") != std::string::npos) {
    return read_quoted_rows(input, sink);
  }
  input.read_line();
  SacctCells names;
  split_at_delimiter(header, delimiter, names);
  read_delimited_rows(input, header, delimiter, parse_sacct_header(names, input), sink);
}

}  // namespace snugjob
