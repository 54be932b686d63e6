#include "accounting/sacct/delimited_rows.hpp"

#include <utility>

#include "accounting/sacct/rows.hpp"
#include "base/strings.hpp"
#include "formats/csv.hpp"

namespace snugjob {
namespace {

// No valid row has more tokens, so splitting stops at this count.
constexpr std::size_t max_token_count = TableReader::max_columns + SacctColumns::max_extra_delimiters;

// Joins an incomplete row with the following lines.
class DelimitedRowReader {
 public:
  DelimitedRowReader(const SacctColumns& columns, std::string_view delimiter, JobSink& sink)
      : columns_(columns), delimiter_(delimiter), builder_(columns, sink) {}

  // Whether the next line may continue an incomplete row.
  [[nodiscard]] bool expects_continuation() const { return has_partial_row() && held_lines_.empty(); }

  void add_line(std::string_view line, std::int64_t line_number) {
    split_at_delimiter(line, delimiter_, cells_);
    const std::size_t delimiter_count = cells_.size() - 1;
    if (!columns_.align_row(cells_)) {
      if (!held_lines_.empty()) drop_partial_row();
      return extend_partial_row(line, delimiter_count, line_number);
    }
    if (!has_partial_row()) return builder_.add_row(cells_, line_number);
    // What looks like other jobs may be text in the incomplete row. It is, if that row's own steps follow.
    const auto [job_id, step_name] = split_once(cells_.front(), '.');
    if (!step_name.empty() && partial_row_.starts_with(concatenate({job_id, delimiter_}))) {
      for (const auto& held : std::exchange(held_lines_, {})) partial_row_.append("\n").append(held.first);
      if (add_row(partial_row_, partial_line_number_)) partial_row_.clear();
    }
    held_lines_.emplace_back(line, line_number);
    if (!step_name.empty() || held_lines_.size() > max_held_line_count) drop_partial_row();
  }

  void finish() {
    drop_partial_row();
    builder_.flush_job();
  }

 private:
  static constexpr std::size_t max_held_line_count = 1000;

  [[nodiscard]] bool has_partial_row() const { return !partial_row_.empty(); }

  // Returns false if `text` is not a row.
  bool add_row(std::string_view text, std::int64_t line_number) {
    split_at_delimiter(text, delimiter_, cells_);
    const bool is_row = columns_.align_row(cells_);
    if (is_row) builder_.add_row(cells_, line_number);
    return is_row;
  }

  void extend_partial_row(std::string_view line, std::size_t delimiter_count, std::int64_t line_number) {
    if (!has_partial_row()) partial_line_number_ = line_number;
    partial_delimiter_count_ = delimiter_count + (has_partial_row() ? partial_delimiter_count_ : 0);
    partial_row_.append(has_partial_row() ? "\n" : "").append(line);
    if (partial_delimiter_count_ + 1 < columns_.size() && partial_row_.size() < InputStream::max_line_length) return;
    if (add_row(partial_row_, partial_line_number_)) partial_row_.clear();
    drop_partial_row();
  }

  void drop_partial_row() {
    if (has_partial_row())
      builder_.add_unreadable_row(partial_row_, partial_delimiter_count_ + 1, partial_line_number_);
    partial_row_.clear();
    for (const auto& [line, line_number] : std::exchange(held_lines_, {})) add_row(line, line_number);
  }

  const SacctColumns& columns_;
  std::string_view delimiter_;
  SacctRecordBuilder builder_;
  SacctColumns::Cells cells_;
  std::string partial_row_;
  std::size_t partial_delimiter_count_ = 0;
  std::int64_t partial_line_number_ = 0;
  std::vector<std::pair<std::string, std::int64_t>> held_lines_;  // complete rows after partial_row_, with line numbers
};

}  // namespace

void split_at_delimiter(std::string_view line, std::string_view delimiter, SacctColumns::Cells& cells) {
  cells.clear();
  const char* start = line.data();
  const char* const end = start + line.size();
  for (const char* position = start; position < end && cells.size() < max_token_count; ++position) {
    if (*position != delimiter.front() ||
        (delimiter.size() > 1 && !std::string_view(position, end).starts_with(delimiter))) {
      continue;
    }
    cells.emplace_back(start, position);
    position += delimiter.size() - 1;
    start = position + 1;
  }
  cells.emplace_back(start, end);
}

void read_delimited_rows(InputStream& input, std::string_view header, std::string_view delimiter,
                         const SacctColumns& columns, JobSink& sink) {
  DelimitedRowReader reader(columns, delimiter, sink);
  while (const auto line = input.read_line()) {
    if (reader.expects_continuation() || (!trim(*line).empty() && *line != header))
      reader.add_line(*line, input.line_number());
  }
  reader.finish();
}

}  // namespace snugjob
