// A loopback HTTP server with canned responses.
#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <format>
#include <thread>
#include <vector>

#include "os/file.hpp"

namespace snugjob::testing {

inline std::string make_http_response(std::string_view status, std::string_view body = "") {
  return std::format("HTTP/1.1 {}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}", status, body.size(), body);
}

// Sends the next of `responses` to each connection, and stops accepting after the last one.
class FakeHttpServer {
 public:
  explicit FakeHttpServer(std::vector<std::string> responses)
      : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    ::setenv("no_proxy", "*", 1);
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    auto* const generic_address = reinterpret_cast<sockaddr*>(&address);
    if (::bind(socket_.get(), generic_address, length) != 0 || ::listen(socket_.get(), 8) != 0 ||
        ::getsockname(socket_.get(), generic_address, &length) != 0)
      throw make_file_error("127.0.0.1", "listen");
    host = std::format("127.0.0.1:{}", ntohs(address.sin_port));
    url = "http://" + host + "/";
    thread_ = std::jthread([this, responses = std::move(responses)] {
      for (const std::string& response : responses) {
        const FileDescriptor client(::accept(socket_.get(), nullptr, nullptr));
        std::array<char, 4096> request{};
        if (::read(client.get(), request.data(), request.size()) <= 0) return;
        ::send(client.get(), response.data(), response.size(), MSG_NOSIGNAL);
      }
    });
  }
  ~FakeHttpServer() { ::shutdown(socket_.get(), SHUT_RDWR); }

  std::string host;
  std::string url;

 private:
  FileDescriptor socket_;
  std::jthread thread_;
};

}  // namespace snugjob::testing
