#include "decision_log/log_files.hpp"

#include <sys/stat.h>

#include "os/file.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_FIXTURE_TEST_SUITE(log_files, TestDirectory)

BOOST_AUTO_TEST_CASE(log_file_has_mode_0600_and_bounded_size) {
  const std::string file = get_path("bounded");
  for (int line = 0; line < 100; ++line) append_lines(open_log_file(file, 100), "123456789\n", file);
  BOOST_TEST(read_file(file).size() + read_file(file + ".old").size() == 200U);
  struct stat status{};
  BOOST_TEST((::stat(file.c_str(), &status) == 0 && (status.st_mode & 0777) == 0600));
}

BOOST_AUTO_TEST_SUITE_END()
