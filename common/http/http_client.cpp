#include "http/http_client.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <format>
#include <memory>
#include <thread>

#include "base/error.hpp"
#include "base/strings.hpp"

namespace snugjob {
namespace {

struct HttpResponse {
  std::size_t max_response_bytes = 0;
  std::string body;
  CURLcode code = CURLE_OK;
  long status = 0;
  curl_off_t retry_after_seconds = 0;
  std::array<char, CURL_ERROR_SIZE> error_buffer{};

  [[nodiscard]] bool is_success() const { return code == CURLE_OK && status / 100 == 2; }

  [[nodiscard]] bool is_transient_error() const {
    if (code == CURLE_OK) return status == 408 || status == 429 || status / 100 == 5;
    return std::ranges::contains(
        std::vector{CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_CONNECT, CURLE_OPERATION_TIMEDOUT, CURLE_GOT_NOTHING,
                    CURLE_PARTIAL_FILE, CURLE_SEND_ERROR, CURLE_RECV_ERROR},
        code);
  }

  [[nodiscard]] std::string format_error() const {
    if (code == CURLE_WRITE_ERROR) return std::format("the response is longer than {} bytes", max_response_bytes);
    if (code != CURLE_OK) return error_buffer.front() != '\0' ? error_buffer.data() : curl_easy_strerror(code);
    return std::format("HTTP status {}{}{}", status, body.empty() ? "" : ": ", sanitize_text(trim(body), 200));
  }
};

// CURLOPT_WRITEFUNCTION callback. Returning less than `length` aborts the transfer with CURLE_WRITE_ERROR.
std::size_t append_body(char* data, std::size_t /*item_size*/, std::size_t length, void* user_data) noexcept {
  auto& response = *static_cast<HttpResponse*>(user_data);
  if (length > response.max_response_bytes - response.body.size()) return 0;
  response.body.append(data, length);
  return length;
}

bool has_scheme(std::string_view url, std::string_view scheme) {
  return equals_ignore_case(url.substr(0, scheme.size()), scheme);
}

void restrict_protocols(CURL* curl, bool https_only) {
#if CURL_AT_LEAST_VERSION(7, 85, 0)
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, https_only ? "https" : "http,https");
#else
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS, long{https_only ? CURLPROTO_HTTPS : CURLPROTO_HTTP | CURLPROTO_HTTPS});
#endif
}

HttpResponse perform_get(const std::string& url, const HttpOptions& options) {
  HttpResponse response{.max_response_bytes = options.max_response_bytes};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(nullptr, curl_slist_free_all);
  for (const std::string& header : options.headers) headers.reset(curl_slist_append(headers.release(), header.c_str()));
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(), curl_easy_cleanup);
  CURL* const curl = handle.get();
  if (curl == nullptr) throw SystemError("curl_easy_init() failed");

  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  restrict_protocols(curl, has_scheme(url, "https://"));
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 5L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 10L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(options.timeout.count()));
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");  // all encodings that libcurl supports
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "snugjob");
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  if (!options.ca_file.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, options.ca_file.c_str());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &response);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, response.error_buffer.data());
  response.code = curl_easy_perform(curl);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
#if CURL_AT_LEAST_VERSION(7, 66, 0)
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &response.retry_after_seconds);
#endif
  return response;
}

}  // namespace

bool is_url(std::string_view text) { return has_scheme(text, "http://") || has_scheme(text, "https://"); }

std::string redact_url(std::string_view url) {
  std::string redacted(split_once(url, '?').first);
  const std::size_t host_start = redacted.find("//") + 2;
  if (const std::size_t at_sign = redacted.rfind('@', redacted.find('/', host_start));
      at_sign != std::string::npos && at_sign >= host_start) {
    redacted.erase(host_start, at_sign + 1 - host_start);
  }
  return redacted;
}

std::string fetch_url(const std::string& url, const HttpOptions& options) {
  auto retry_delay = options.initial_retry_delay;
  for (int attempt = 1;; ++attempt, retry_delay *= 2) {
    HttpResponse response = perform_get(url, options);
    if (response.is_success()) return std::move(response.body);
    if (!response.is_transient_error() || attempt >= options.attempts)
      throw SystemError(redact_url(url), response.format_error());
    const std::chrono::seconds retry_after(response.retry_after_seconds);
    if (retry_after > std::chrono::ceil<std::chrono::seconds>(options.timeout)) {
      throw SystemError(redact_url(url), std::format("{}; Retry-After is {} s, which exceeds the timeout",
                                                     response.format_error(), retry_after.count()));
    }
    std::this_thread::sleep_for(std::max<std::chrono::milliseconds>(retry_delay, retry_after));
  }
}

}  // namespace snugjob
