// The released encryption of model.sqlite, implemented independently of the product.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace snugjob::testing {

class ModelCodec {
 public:
  explicit ModelCodec(const std::string& state_directory);

  // The body of each row by its id, as stored.
  [[nodiscard]] const std::map<std::int64_t, std::string>& rows() const { return rows_; }

  // With the key of `user`, or with the secret if `user` is empty.
  [[nodiscard]] std::string decrypt_row(std::int64_t row_id, const std::string& user = "") const;

  // Replaces the row in the file, encrypted with the secret and with a valid checksum.
  void replace_row(std::int64_t row_id, const std::string& plaintext);

 private:
  [[nodiscard]] std::string apply_cipher(std::int64_t row_id, const std::string& user, std::string text) const;

  std::string model_path_;
  std::string secret_;
  std::map<std::int64_t, std::string> rows_;
};

std::string encode_hex(const std::string& bytes);
std::string encode_int64(std::int64_t value);
std::int64_t decode_int64(const std::string& bytes, std::size_t offset = 0);

}  // namespace snugjob::testing
