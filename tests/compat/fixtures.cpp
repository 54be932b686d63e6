#include "fixtures.hpp"

#include <json/reader.h>
#include <sqlite3.h>

#include <format>
#include <fstream>
#include <memory>
#include <regex>
#include <sstream>
#include <stdexcept>

#include "support/test_directory.hpp"

namespace snugjob::testing {
namespace {

std::string_view get_json_type_name(const Json::Value& value) {
  if (value.isObject()) return "object";
  if (value.isArray()) return "array";
  if (value.isString()) return "string";
  if (value.isBool()) return "boolean";
  return value.isNull() ? "null" : "number";
}

void add_json_keys(const Json::Value& value, const std::string& path, EntrySet& entries) {
  static const EntrySet enumeration_keys{"engine", "fit", "limit", "predictor", "severity"};
  static const EntrySet prediction_keys{"advised", "killed_job_ids"};  // null or empty, depending on the prediction
  const std::string key = path.substr(path.rfind('.') + 1);
  entries.insert(path);
  if (value.isNull() || prediction_keys.contains(key)) return;
  entries.insert(std::format("{}: {}", path, get_json_type_name(value)));
  if (enumeration_keys.contains(key)) entries.insert(std::format("{} = {}", path, value.asString()));
  for (auto child = value.begin(); child != value.end(); ++child)
    add_json_keys(*child, value.isArray() ? path + "[]" : std::format("{}.{}", path, child.name()), entries);
}

void add_json_values(const Json::Value& value, const std::string& path, const EntrySet& type_only_paths,
                     EntrySet& entries) {
  entries.insert(std::format("{}: {}", path, get_json_type_name(value)));
  if (type_only_paths.contains(path)) return;
  // 12 digits, because the last bits of a sum depend on the order of its terms.
  if (value.isNumeric()) entries.insert(std::format("{} = {:.12g}", path, value.asDouble()));
  if (value.isString() || value.isBool()) entries.insert(std::format("{} = {}", path, value.asString()));
  for (auto child = value.begin(); child != value.end(); ++child)
    add_json_values(*child, std::format("{}.{}", path, child.key().asString()), type_only_paths, entries);
}

int append_sql_row(void* output, int column_count, char** values, char** /*names*/) {
  std::string& text = *static_cast<std::string*>(output);
  for (int index = 0; index < column_count; ++index)
    text.append(values[index] != nullptr ? values[index] : "NULL").append(index + 1 < column_count ? "|" : "\n");
  return 0;
}

}  // namespace

std::string get_fixture_path(std::string_view name) {
  return get_source_path(std::format("tests/compat/0.1.0/{}", name));
}

std::string read_whole_file(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error(path + ": cannot open");
  return (std::ostringstream() << file.rdbuf()).str();
}

std::string read_fixture(std::string_view name) { return read_whole_file(get_fixture_path(name)); }

std::vector<std::string> split_into_lines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string replace_matches(const std::string& text, const char* pattern, const std::string& replacement) {
  return std::regex_replace(text, std::regex(pattern), replacement);
}

Json::Value parse_json_text(const std::string& text) {
  Json::Value document;
  std::istringstream(text) >> document;
  return document;
}

std::string run_sql(const std::string& database_path, const std::string& sql) {
  sqlite3* handle = nullptr;
  const int open_status = sqlite3_open_v2(database_path.c_str(), &handle, SQLITE_OPEN_READWRITE, nullptr);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> database(handle, sqlite3_close);
  std::string rows;
  if (open_status != SQLITE_OK || sqlite3_exec(handle, sql.c_str(), append_sql_row, &rows, nullptr) != SQLITE_OK)
    throw std::runtime_error(std::format("{}: {}: {}", database_path, sql, sqlite3_errmsg(handle)));
  return rows;
}

std::string format_missing_entries(const EntrySet& released, const EntrySet& current) {
  if (released.empty()) throw std::invalid_argument("released is empty, so the comparison cannot fail");
  std::string text;
  for (const std::string& entry : released) {
    if (!current.contains(entry)) text += entry + "\n";
  }
  return text;
}

EntrySet list_json_keys(const Json::Value& document) {
  EntrySet entries;
  add_json_keys(document, "", entries);
  return entries;
}

EntrySet list_json_values(const Json::Value& document, const EntrySet& type_only_paths) {
  EntrySet entries;
  add_json_values(document, "", type_only_paths, entries);
  return entries;
}

std::map<std::string, double> parse_metric_samples(const std::string& text) {
  std::map<std::string, double> samples;
  for (const std::string& line : split_into_lines(text)) {
    const std::size_t separator = line.rfind(' ');
    if (!line.starts_with('#')) samples[line.substr(0, separator)] = std::stod(line.substr(separator));
  }
  return samples;
}

EntrySet list_metric_series(const std::string& text) {
  EntrySet entries;
  for (const auto& [series, value] : parse_metric_samples(text)) entries.insert(series);
  for (const std::string& line : split_into_lines(text)) {
    if (line.starts_with("# TYPE ")) entries.insert(line);
  }
  return entries;
}

}  // namespace snugjob::testing
