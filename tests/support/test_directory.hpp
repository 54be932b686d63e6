// Temporary directories for tests, and paths into the source and build trees.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "os/process.hpp"

namespace snugjob::testing {

std::string get_source_path(std::string_view relative_path);  // such as "tests/data/sacct.txt"
std::string get_build_path(std::string_view relative_path);   // such as "bin/snugjob"

// A temporary directory. The destructor removes it recursively.
class TestDirectory {
 public:
  TestDirectory();
  TestDirectory(const TestDirectory&) = delete;
  TestDirectory& operator=(const TestDirectory&) = delete;
  ~TestDirectory();

  [[nodiscard]] std::string get_path(std::string_view name = "") const;

  // Creates missing parent directories, and returns the file's path.
  std::string write_file(std::string_view name, std::string_view content);

  // Runs the built CLI with this directory's snugjob.json, which initially sets only state_dir, to a subdirectory.
  [[nodiscard]] ProcessResult run_snugjob(std::vector<std::string> arguments, std::string input = "") const;

 private:
  std::string directory_;
};

}  // namespace snugjob::testing
