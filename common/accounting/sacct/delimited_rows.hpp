// Reads the rows of `sacct --parsable2`, which has no quoting: free text may contain the delimiter and newlines.
#pragma once

#include <string_view>

#include "accounting/job_sink.hpp"
#include "accounting/sacct/columns.hpp"
#include "formats/input_stream.hpp"

namespace snugjob {

// Writes the tokens of `line` to `cells`, whose allocation is reused between rows.
void split_at_delimiter(std::string_view line, std::string_view delimiter, SacctColumns::Cells& cells);

// Reads the rest of `input`, and skips each repetition of `header`.
void read_delimited_rows(InputStream& input, std::string_view header, std::string_view delimiter,
                         const SacctColumns& columns, JobSink& sink);

}  // namespace snugjob
