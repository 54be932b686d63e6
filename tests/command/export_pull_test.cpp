// Tests `snugjob export` on one host and `snugjob pull` on another.
#include <format>
#include <thread>

#include "state/suspensions.hpp"
#include "support/fake_host.hpp"
#include "support/fake_http_server.hpp"

using namespace snugjob;
using namespace snugjob::testing;

struct TwoHostFixture {
  TwoHostFixture() {
    collector.write_file("snugjob.json", R"({"state_dir": "state", "distribution": {"file": "bundle"}})");
    collector.import_runs("150");
    puller.write_file("state/model.secret", read_file(collector.get_path("state/model.secret")));
  }

  [[nodiscard]] std::string export_bundle() const {
    BOOST_TEST_REQUIRE(collector.run_on_host({"export"}).status == 0);
    return read_file(collector.get_path("bundle"));
  }

  ProcessResult pull_bundle(std::string_view body, std::string_view status = "200 OK") {
    const FakeHttpServer server({make_http_response(status, body)});
    puller.write_file("snugjob.json",
                      std::format(R"({{"state_dir": "state", "distribution": {{"url": "{}"}}}})", server.url));
    return puller.run_on_host({"pull"});
  }

  [[nodiscard]] bool has_same_file(const std::string& file) const {
    return read_file(collector.get_path("state/" + file)) == read_file(puller.get_path("state/" + file));
  }

  FakeHost collector;
  FakeHost puller;
};

BOOST_FIXTURE_TEST_SUITE(distribution, TwoHostFixture)

BOOST_AUTO_TEST_CASE(bundle_transfers_model_and_suspensions_without_keys) {
  write_suspensions(collector.get_path("state"), {{.reason = "too many kills"}});
  const std::string bundle = export_bundle();
  BOOST_TEST(contains_text(pull_bundle(bundle).output, "now holds"));
  BOOST_TEST(contains_text(pull_bundle(bundle).output, "already held"));
  const std::string key = "keys/" + get_current_user_name() + ".key";
  BOOST_TEST((has_same_file("model.sqlite") && has_same_file("suspensions.json") && has_same_file(key)));
  for (const std::string& secret : {key, std::string("model.secret")})
    BOOST_TEST(!bundle.contains(read_file(collector.get_path("state/" + secret)).substr(0, 16)));

  write_suspensions(collector.get_path("state"), {});
  BOOST_TEST(pull_bundle(export_bundle()).status == 0);
  BOOST_TEST(read_suspensions(puller.get_path("state")).empty());
}

BOOST_AUTO_TEST_CASE(invalid_response_keeps_last_valid_model) {
  const std::string older_bundle = export_bundle();
  std::this_thread::sleep_for(std::chrono::seconds(1));  // creation_time has a resolution of 1 s
  collector.import_runs("150");
  const std::string valid_bundle = export_bundle();
  BOOST_TEST_REQUIRE(pull_bundle(valid_bundle).status == 0);

  std::string flipped = valid_bundle;
  flipped[valid_bundle.size() / 2] ^= 1;
  BOOST_TEST(contains_text(pull_bundle(flipped).errors, "MAC verification failed"));
  BOOST_TEST(
      contains_text(pull_bundle(valid_bundle.substr(0, valid_bundle.size() - 1)).errors, "MAC verification failed"));
  BOOST_TEST(contains_text(pull_bundle("snugjob-model 2" + valid_bundle.substr(15)).errors, "format version 2"));
  BOOST_TEST(contains_text(pull_bundle("<html>").errors, "not a file that `snugjob export` wrote"));
  BOOST_TEST(contains_text(pull_bundle("", "404 Not Found").errors, "404"));
  BOOST_TEST(contains_text(pull_bundle(older_bundle).errors, "older than this host's"));
  BOOST_TEST(contains_text(pull_bundle(TwoHostFixture().export_bundle()).errors, "different model.secret"));
  BOOST_TEST(has_same_file("model.sqlite"));
}

BOOST_AUTO_TEST_CASE(missing_secret_error_says_to_copy_it) {
  std::filesystem::remove(puller.get_path("state/model.secret"));
  BOOST_TEST(contains_text(pull_bundle(export_bundle()).errors, "copy it once"));
}

BOOST_AUTO_TEST_SUITE_END()
