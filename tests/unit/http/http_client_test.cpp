#include "http/http_client.hpp"

#include "support/checks.hpp"
#include "support/fake_http_server.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

std::string get_http_error(const std::string& url, HttpOptions options = {}) {
  options.initial_retry_delay = {};
  return capture_error_message([&] { fetch_url(url, options); });
}

}  // namespace

BOOST_AUTO_TEST_SUITE(http)

BOOST_AUTO_TEST_CASE(transient_errors_are_retried) {
  const FakeHttpServer server({make_http_response("503 Busy"), "", make_http_response("200 OK", "fine")});
  BOOST_TEST(fetch_url(server.url, {.initial_retry_delay = {}}) == "fine");
}

BOOST_AUTO_TEST_CASE(client_error_is_not_retried_and_url_is_redacted) {
  const FakeHttpServer server({make_http_response("403 Forbidden", "expired"), make_http_response("200 OK")});
  BOOST_TEST(get_http_error("http://me:secret@" + server.host + "/?token=secret") ==
             server.url + ": HTTP status 403: expired");
}

BOOST_AUTO_TEST_CASE(response_size_limit_and_timeout_are_enforced) {
  const FakeHttpServer server({make_http_response("200 OK", std::string(101, 'x'))});
  BOOST_TEST(contains_text(get_http_error(server.url, {.max_response_bytes = 100}), "longer than 100 bytes"));
  BOOST_TEST(contains_text(get_http_error(server.url, {.timeout = std::chrono::milliseconds(20)}), "timed out"));
}

BOOST_AUTO_TEST_CASE(redirect_to_file_url_is_rejected) {
  TestDirectory directory;
  const FakeHttpServer server(
      {make_http_response("302 Found\r\nLocation: file://" + directory.write_file("private", "text"))});
  BOOST_TEST(contains_text(get_http_error(server.url), "\"file\""));
}

BOOST_AUTO_TEST_CASE(retry_after_delays_the_retry_or_ends_it_if_above_the_timeout) {
  const FakeHttpServer server({make_http_response("429 Slow\r\nRetry-After: 1"), make_http_response("200 OK", "fine"),
                               make_http_response("503 Busy\r\nRetry-After: 3600"), make_http_response("200 OK")});
  const auto start = std::chrono::steady_clock::now();
  BOOST_TEST(fetch_url(server.url, {.initial_retry_delay = {}}) == "fine");
  BOOST_TEST((std::chrono::steady_clock::now() - start >= std::chrono::seconds(1)));
  BOOST_TEST(contains_text(get_http_error(server.url), "Retry-After is 3600 s"));
}

BOOST_AUTO_TEST_SUITE_END()
