// What the built binaries require of a host, and which Slurm headers the build accepts.
#include <format>
#include <set>

#include "os/file.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_FIXTURE_TEST_SUITE(toolchain, TestDirectory)

std::string read_cache_variable(const std::string& name) {
  for (const std::string& line : split_tokens(read_file(get_build_path("CMakeCache.txt")), "\n")) {
    if (line.starts_with(name + ":")) return std::string(split_once(line, '=').second);
  }
  return "";
}

// For a binary, the C++ runtime's symbol versions that it requires. For the runtime, also those that it defines.
std::set<std::string> list_runtime_versions(const std::string& path) {
  std::set<std::string> versions;
  for (const std::string& token : split_tokens(capture_output({{"objdump", "--private-headers", path}}))) {
    if (token.starts_with("GLIBCXX_") || token.starts_with("CXXABI_") || token.starts_with("GCC_"))
      versions.insert(token);
  }
  return versions;
}

boost::test_tools::assertion_result has_system_runtime(boost::unit_test::test_unit_id /*test*/) {
  boost::test_tools::assertion_result result(!read_cache_variable("SNUGJOB_SYSTEM_LIBSTDCXX").empty());
  result.message() << "SNUGJOB_SYSTEM_LIBSTDCXX is empty, so the binaries use the compiler's runtime";
  return result;
}

// On Debian 12 the highest versions are GLIBCXX_3.4.30, CXXABI_1.3.13 and GCC_12.0.0.
BOOST_AUTO_TEST_CASE(binaries_require_only_symbol_versions_of_the_system_runtime,
                     *boost::unit_test::precondition(has_system_runtime)) {
  std::set<std::string> defined = list_runtime_versions(read_cache_variable("SNUGJOB_SYSTEM_LIBSTDCXX"));
  defined.merge(list_runtime_versions(read_cache_variable("SNUGJOB_SYSTEM_LIBGCC")));
  BOOST_TEST(list_runtime_versions(get_build_path("bin/snugjob")).contains("GLIBCXX_3.4"));
  for (const std::string& binary : expand_glob(get_build_path("{bin/*snugjob*,lib/*.so}"))) {
    for (const std::string& version : list_runtime_versions(binary))
      BOOST_TEST(defined.contains(version), binary << " requires " << version);
  }
}

BOOST_AUTO_TEST_CASE(loader_and_guard_require_no_cxx_runtime) {
  for (const std::string& plugin : expand_glob(get_build_path("lib/{job_submit_snugjob,snugjob_guard}.so")))
    BOOST_TEST(list_runtime_versions(plugin).empty(), plugin);
}

BOOST_AUTO_TEST_CASE(esub_ignores_libraries_in_ld_library_path) {
  for (const char* name : {"libstdc++.so.6", "libgcc_s.so.1", "libjsoncpp.so.25", "libm.so.6", "libc.so.6"})
    write_file(std::format("lib/{}", name), "not a library");
  const ProcessResult result =
      run_process({.arguments = {get_build_path("bin/esub.snugjob")},
                   .environment = {"LD_LIBRARY_PATH=" + get_path("lib"),
                                   "LSB_SUB_PARM_FILE=" + write_file("parameters", "LSB_SUB_QUEUE=\"normal\"\n"),
                                   "SNUGJOB_CONFIG=" + write_file("off.json", R"({"enabled": false})")}});
  BOOST_TEST(result.status == 0);
  BOOST_TEST(result.errors == "");
}

BOOST_AUTO_TEST_CASE(slurm_series_newer_than_the_last_checked_stops_the_build) {
  const auto configure_with_version = [&](std::string_view number) {
    write_file("slurm/slurm_version.h", std::format("#define SLURM_VERSION_NUMBER {}\n", number));
    return run_process({{read_cache_variable("CMAKE_COMMAND"), "-DSLURM_INCLUDE_DIR=" + get_path(), "-P",
                         get_source_path("etc/cmake/slurm_version.cmake")}});
  };
  BOOST_TEST(configure_with_version("0x1a0b09").status == 0);
  const ProcessResult result = configure_with_version("0x1b0500");
  BOOST_TEST(result.status == 1);
  BOOST_TEST(contains_text(result.errors, "Slurm 27.05 is newer than 26.11"));
}

BOOST_AUTO_TEST_SUITE_END()
