// Reads the fixtures of release 0.1.0, and compares current output with them. Files are read without the product's
// parsers, so that a change to a parser cannot hide the same change to a writer.
#pragma once

#include <json/value.h>

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace snugjob::testing {

std::string get_fixture_path(std::string_view name);
std::string read_whole_file(const std::string& path);
std::string read_fixture(std::string_view name);
std::vector<std::string> split_into_lines(const std::string& text);
std::string replace_matches(const std::string& text, const char* pattern, const std::string& replacement);
Json::Value parse_json_text(const std::string& text);

// One line for each result row, with "|" between columns.
std::string run_sql(const std::string& database_path, const std::string& sql);

using EntrySet = std::set<std::string>;

// The entries of `released` that `current` lacks, one on each line. A later release may add entries.
std::string format_missing_entries(const EntrySet& released, const EntrySet& current);

// The path and type of each key, with array indexes removed, and the values of enumerations such as "fit".
EntrySet list_json_keys(const Json::Value& document);

// The path and value of each leaf. For a path in `type_only_paths`, its type is listed in place of its contents.
EntrySet list_json_values(const Json::Value& document, const EntrySet& type_only_paths = {});

// Maps each "name{labels}" in Prometheus's text format to its value.
std::map<std::string, double> parse_metric_samples(const std::string& text);

// Each "name{labels}" and each "# TYPE" line.
EntrySet list_metric_series(const std::string& text);

}  // namespace snugjob::testing
