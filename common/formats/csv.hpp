// A streaming CSV reader that tolerates spreadsheet exports, and a CSV writer that escapes formulas.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"
#include "formats/input_stream.hpp"

namespace snugjob {

// Detects the separator (',', ';', tab or '|') and handles quoted cells. Skips blank rows and lines above the header.
// Malformed input throws an InputError with the file and line.
class TableReader {
 public:
  using Column = std::optional<std::size_t>;  // nullopt for a missing column, which reads as empty

  static constexpr int max_title_lines = 100;
  static constexpr std::size_t max_columns = 4096;

  // The header is the first line that contains all of `required_columns`.
  TableReader(InputStream& input, const std::vector<std::string_view>& required_columns);

  [[nodiscard]] Column find_column(std::string_view name) const;
  [[nodiscard]] const std::vector<std::string>& column_names() const { return column_names_; }

  // Returns false at the end of the input. Invalidates the previous row's cells.
  bool read_row();

  [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }
  [[nodiscard]] std::string_view get_text(Column column) const { return column ? cells_[*column] : std::string_view(); }

  // Returns nullopt for an empty cell. A decimal comma is accepted if the separator is ';'.
  std::optional<double> get_number(Column column, double min_value = 0, double max_value = unbounded);

  // Returns nullopt for an empty cell. Accepts true, yes, y and 1, or false, no, n and 0.
  [[nodiscard]] std::optional<bool> get_bool(Column column) const;

  // Returns an error with the current row's line number, and the name and value of `column`.
  [[nodiscard]] InputError make_error(Column column, std::string_view problem) const;

 private:
  void split_row(std::string_view line, bool allow_multiline);
  std::string_view read_quoted_cell(std::string_view rest, bool allow_multiline);
  void check_decimal_separator(Column column, char decimal_separator);
  [[nodiscard]] std::vector<std::string> find_missing_columns(
      const std::vector<std::string_view>& required_columns) const;

  InputStream& input_;
  char separator_ = ',';
  char decimal_separator_ = 0;                // 0 until one is seen
  std::optional<InputError> deferred_error_;  // thrown at the end if decimal_separator_ is still ambiguous
  std::int64_t line_number_ = 0;              // first line of the current row
  std::vector<std::string> column_names_;
  std::vector<std::string_view> cells_;
  std::string unquoted_;  // backing storage for cells_ if the row has quotes
};

// Returns one newline-terminated row. A cell that a spreadsheet would evaluate as a formula gets a leading apostrophe.
std::string format_csv_row(const std::vector<std::string>& cells);

}  // namespace snugjob
