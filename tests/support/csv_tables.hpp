// Builds small AWS instance listings, and parses the commands' CSV output.
#pragma once

#include <format>
#include <map>

#include "formats/csv.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"

namespace snugjob::testing {

inline std::string make_aws_type(std::string_view name, int cpus, int mebibytes, std::string_view extra_members = "") {
  return std::format(
      R"({{"InstanceType": "{}", "VCpuInfo": {{"DefaultVCpus": {}}}, "MemoryInfo": {{"SizeInMiB": {}}}{}}})", name,
      cpus, mebibytes, extra_members);
}

inline std::string make_aws_listing(const std::vector<std::string>& types) {
  return R"({"InstanceTypes": [)" + join(types, ",\n") + "]}";
}

// Asserts that the exit status is 0, and returns stdout.
inline std::string require_success(const ProcessResult& result) {
  BOOST_TEST_REQUIRE(result.status == 0, result.errors);
  return result.output;
}

// Returns the cells of `column`, keyed by instance_type.
inline std::map<std::string, std::string> read_column(std::string csv, std::string_view column) {
  InputStream input("output", std::move(csv));
  std::map<std::string, std::string> cells;
  for (TableReader table(input, {"instance_type", column}); table.read_row();) {
    cells.emplace(table.get_text(table.find_column("instance_type")), table.get_text(table.find_column(column)));
  }
  return cells;
}

}  // namespace snugjob::testing
