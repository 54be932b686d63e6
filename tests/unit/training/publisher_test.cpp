#include "training/publisher.hpp"

#include <filesystem>

#include "os/file.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_FIXTURE_TEST_SUITE(model_secret, TestDirectory)

BOOST_AUTO_TEST_CASE(secret_is_kept_after_read_error_and_replaced_if_corrupt) {
  Config config;
  config.state_dir = get_path("state");
  const std::string path = get_path("state/model.secret");
  create_directory(config.state_dir, 0755);
  // read() fails with EISDIR even for root, while unlink() would succeed.
  std::filesystem::create_directory_symlink(config.state_dir, path);
  BOOST_CHECK_THROW(load_or_create_secret(config), SystemError);
  BOOST_TEST(std::filesystem::is_symlink(path));

  std::filesystem::remove(path);
  write_file("state/model.secret", "corrupt");
  load_or_create_secret(config);
  BOOST_TEST(ModelKey::read(path).has_value());
}

BOOST_AUTO_TEST_SUITE_END()
