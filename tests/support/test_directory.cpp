#include "support/test_directory.hpp"

#include <cstdlib>
#include <filesystem>
#include <format>
#include <fstream>

#include "os/file.hpp"

namespace snugjob::testing {

std::string get_source_path(std::string_view relative_path) { return std::format("{}/{}", SOURCE_DIR, relative_path); }
std::string get_build_path(std::string_view relative_path) { return std::format("{}/{}", BUILD_DIR, relative_path); }

TestDirectory::TestDirectory() : directory_(std::filesystem::temp_directory_path() / "snugjob-test-XXXXXX") {
  if (::mkdtemp(directory_.data()) == nullptr) throw make_file_error(directory_, "create");
  write_file("snugjob.json", R"({"state_dir": "state"})");
}

TestDirectory::~TestDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(directory_, ignored);
}

std::string TestDirectory::get_path(std::string_view name) const {
  return name.empty() ? directory_ : std::format("{}/{}", directory_, name);
}

std::string TestDirectory::write_file(std::string_view name, std::string_view content) {
  std::filesystem::create_directories(std::filesystem::path(get_path(name)).parent_path());
  std::ofstream(get_path(name), std::ios::binary) << content;
  return get_path(name);
}

ProcessResult TestDirectory::run_snugjob(std::vector<std::string> arguments, std::string input) const {
  arguments.insert(arguments.begin(), get_build_path("bin/snugjob"));
  return run_process({.arguments = std::move(arguments),
                      .environment = {"SNUGJOB_CONFIG=" + get_path("snugjob.json")},
                      .input = std::move(input)});
}

}  // namespace snugjob::testing
