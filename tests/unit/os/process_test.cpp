#include "os/process.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include "os/file.hpp"
#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(child_process)

BOOST_AUTO_TEST_CASE(timeout_applies_after_child_closes_stdout) {
  const Process process{.arguments = {"sh", "-c", "exec sleep 20 >&-"}, .timeout = Seconds{1}};
  BOOST_TEST(capture_error_message([&] { run_process(process); }) == "sh: timed out after 1 s");
}

BOOST_AUTO_TEST_CASE(status_and_stderr_are_collected_after_child_closes_stdout) {
  const ProcessResult result =
      run_process({.arguments = {"sh", "-c", "cat; exec >&-; sleep 0.1; echo late >&2; exit 3"}, .input = "input"});
  BOOST_TEST(result.status == 3);
  BOOST_TEST(result.output == "input");
  BOOST_TEST(result.errors == "late\n");
}

BOOST_AUTO_TEST_CASE(memfd_creation_failure_is_reported) {
  const auto find_second_free_descriptor = [] {
    const FileDescriptor first(::open("/dev/null", O_RDONLY | O_CLOEXEC));
    return FileDescriptor(::open("/dev/null", O_RDONLY | O_CLOEXEC)).get();
  };
  rlimit original{};
  BOOST_TEST_REQUIRE(::getrlimit(RLIMIT_NOFILE, &original) == 0);
  // Leaves descriptors for the stdout pipe only.
  const rlimit lowered{static_cast<rlim_t>(find_second_free_descriptor()) + 1, original.rlim_max};
  BOOST_TEST_REQUIRE(::setrlimit(RLIMIT_NOFILE, &lowered) == 0);
  const std::string message =
      capture_error_message([] { run_process({.arguments = {"true"}, .timeout = Seconds{1}}); });
  BOOST_TEST_REQUIRE(::setrlimit(RLIMIT_NOFILE, &original) == 0);
  BOOST_TEST(message == "memfd: cannot create: Too many open files");
}

BOOST_AUTO_TEST_SUITE_END()
