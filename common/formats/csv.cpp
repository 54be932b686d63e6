#include "formats/csv.hpp"

#include <algorithm>
#include <format>

#include "base/strings.hpp"
#include "formats/input_checks.hpp"

namespace snugjob {
namespace {

std::string escape_csv_cell(const std::string& text) {
  const bool is_formula =
      !text.empty() && std::string_view("=+-@\t\r").contains({text.data(), 1}) && !parse_double(text);
  if (!is_formula && text.find_first_of(",\"\r\n") == std::string::npos && trim(text) == text) return text;
  std::string quoted = is_formula ? "\"'" : "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

// True for a number such as "20.480", where the point may be a decimal point or a thousands separator.
bool may_have_thousands_separator(std::string_view number) {
  const auto [integer_part, fraction] = split_once(number, '.');
  return fraction.size() == 3 && integer_part.size() <= 3 && parse_integer(integer_part) > 0;
}

}  // namespace

TableReader::TableReader(InputStream& input, const std::vector<std::string_view>& required_columns) : input_(input) {
  std::vector<std::string> best_missing_columns(required_columns.begin(), required_columns.end());
  std::int64_t best_line_number = 1;
  for (auto line = input.read_line(); line && input.line_number() <= max_title_lines; line = input.read_line()) {
    check_line_endings(input.name(), *line);
    line_number_ = input.line_number();
    for (const char separator : {',', ';', '\t', '|'}) {
      separator_ = separator;
      split_row(*line, false);
      std::vector<std::string> missing_columns = find_missing_columns(required_columns);
      if (missing_columns.empty()) {
        column_names_.assign(cells_.begin(), cells_.end());
        return;
      }
      if (missing_columns.size() >= best_missing_columns.size()) continue;
      best_missing_columns = std::move(missing_columns);
      best_line_number = line_number_;
    }
  }
  throw InputError(input.name(), best_line_number, "the header has no column " + join(best_missing_columns, ", "));
}

std::vector<std::string> TableReader::find_missing_columns(
    const std::vector<std::string_view>& required_columns) const {
  std::vector<std::string> present_columns;
  std::ranges::transform(cells_, std::back_inserter(present_columns), normalize_key);
  std::vector<std::string> missing_columns;
  for (const std::string_view name : required_columns) {
    if (!std::ranges::contains(present_columns, normalize_key(name))) missing_columns.emplace_back(name);
  }
  return missing_columns;
}

TableReader::Column TableReader::find_column(std::string_view name) const {
  Column found;
  for (std::size_t index = 0; index < column_names_.size(); ++index) {
    if (normalize_key(column_names_[index]) != normalize_key(name)) continue;
    if (found) throw InputError(input_.name(), line_number_, std::format("two columns are named {}", name));
    found = index;
  }
  return found;
}

bool TableReader::read_row() {
  const auto is_empty = [](std::string_view cell) { return cell.empty(); };
  while (const auto line = input_.read_line()) {
    if (line->starts_with("```")) continue;
    line_number_ = input_.line_number();
    split_row(*line, true);
    if (std::ranges::all_of(cells_, is_empty)) continue;
    // A trailing separator, in the header or in a row, does not add a column.
    while (cells_.size() > column_names_.size() && cells_.back().empty()) cells_.pop_back();
    if (cells_.size() + 1 == column_names_.size() && column_names_.back().empty()) cells_.emplace_back();
    if (cells_.size() == column_names_.size()) return true;
    const auto cell_count = static_cast<std::int64_t>(cells_.size());
    throw InputError(
        input_.name(), line_number_,
        std::format("the row has {}, but the header has {}", format_count(cell_count, "cell"), column_names_.size()));
  }
  if (deferred_error_) throw InputError(*deferred_error_);
  return false;
}

// `allow_multiline` is false while searching for the header, because a title line may contain an unbalanced quote.
void TableReader::split_row(std::string_view line, bool allow_multiline) {
  const bool has_quotes = line.contains('"');
  std::vector<std::size_t> cell_ends;
  cells_.clear();
  unquoted_.clear();
  for (bool has_more_cells = true; has_more_cells;) {
    if (cells_.size() > max_columns)
      throw input_.make_error(std::format("row exceeds the limit of {} columns", max_columns));
    const std::size_t first = has_quotes ? line.find_first_not_of(' ') : std::string_view::npos;
    if (first != std::string_view::npos && line[first] == '"')
      line = read_quoted_cell(line.substr(first + 1), allow_multiline);
    const std::size_t end = line.find(separator_);
    cells_.push_back(trim(line.substr(0, end)));
    if (has_quotes) cell_ends.push_back(unquoted_.append(cells_.back()).size());
    has_more_cells = end != std::string_view::npos;
    line.remove_prefix(has_more_cells ? end + 1 : 0);
  }
  for (std::size_t index = 0, start = 0; index < cell_ends.size(); start = cell_ends[index++]) {
    cells_[index] = std::string_view(unquoted_).substr(start, cell_ends[index] - start);
  }
}

// Appends the text before the closing quote to unquoted_, and returns the rest of that line.
std::string_view TableReader::read_quoted_cell(std::string_view rest, bool allow_multiline) {
  while (true) {
    const std::size_t quote = rest.find('"');
    unquoted_ += rest.substr(0, quote);
    if (quote != std::string_view::npos) {
      rest.remove_prefix(quote + 1);
      if (!rest.starts_with('"')) return rest;
      unquoted_ += '"';
      rest.remove_prefix(1);
      continue;
    }
    if (!allow_multiline) return {};
    const auto line = unquoted_.size() < InputStream::max_line_length ? input_.read_line() : std::nullopt;
    if (!line) throw InputError(input_.name(), line_number_, "unterminated quoted cell");
    unquoted_ += '\n';
    rest = *line;
  }
}

// Locales that separate cells with ';' often use '.' as the thousands separator, so a point is accepted as the decimal
// separator only if at least one number in the table is unambiguous.
void TableReader::check_decimal_separator(Column column, char decimal_separator) {
  if (decimal_separator_ != 0 && decimal_separator_ != decimal_separator) {
    throw make_error(
        column,
        std::format("has the decimal separator '{}', but earlier numbers have '{}'; remove thousands separators",
                    decimal_separator, decimal_separator_));
  }
  if (!may_have_thousands_separator(trim(get_text(column)))) {
    deferred_error_.reset();
  } else if (decimal_separator_ == 0) {
    deferred_error_ = make_error(column, "may have a thousands separator; remove it, or use a decimal comma");
  }
  decimal_separator_ = decimal_separator;
}

std::optional<double> TableReader::get_number(Column column, double min_value, double max_value) {
  std::string_view cell = trim(get_text(column));
  if (cell.empty()) return {};
  std::string normalized_cell;
  if (const std::size_t position = separator_ == ';' ? cell.find_first_of(".,") : std::string_view::npos;
      position != std::string_view::npos) {
    check_decimal_separator(column, cell[position]);
    cell = normalized_cell.assign(cell).replace(position, 1, ".");
  }
  const auto value = parse_double(cell);
  if (!value) throw make_error(column, "is not a plain number such as 1234.5");
  if (*value < min_value || *value > max_value)
    throw make_error(column, std::format("is not between {:.16g} and {:.16g}", min_value, max_value));
  return value;
}

std::optional<bool> TableReader::get_bool(Column column) const {
  const std::string token = to_lowercase(trim(get_text(column)));
  if (token.empty()) return {};
  if (token == "true" || token == "yes" || token == "y" || parse_double(token) == 1) return true;
  if (token == "false" || token == "no" || token == "n" || parse_double(token) == 0) return false;
  throw make_error(column, "is neither true nor false");
}

InputError TableReader::make_error(Column column, std::string_view problem) const {
  const std::string name = column ? sanitize_text(column_names_[*column]) : "a missing column";
  return {input_.name(), line_number_, std::format("{}: \"{}\" {}", name, sanitize_text(get_text(column)), problem)};
}

std::string format_csv_row(const std::vector<std::string>& cells) {
  std::vector<std::string> escaped_cells;
  std::ranges::transform(cells, std::back_inserter(escaped_cells), escape_csv_cell);
  return join(escaped_cells, ",") + '\n';
}

}  // namespace snugjob
