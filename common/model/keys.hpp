// Encryption keys of the published model. The model is world-readable, but locating and decrypting a row requires its
// user's key. All keys derive from one secret, which only the publisher and the Slurm controller can read.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace snugjob {

class ModelKey {
 public:
  static ModelKey generate();

  // Returns nullopt if path is missing or this process lacks read permission. Throws InputError if the file is corrupt.
  static std::optional<ModelKey> read(const std::string& path);

  // Writes the key with mode 0400, unless path already holds it.
  void write(const std::string& path) const;

  [[nodiscard]] ModelKey derive_user_key(std::string_view user) const;
  [[nodiscard]] std::int64_t compute_row_id(std::uint64_t stats_key) const;

  [[nodiscard]] std::string encrypt(std::int64_t row_id, std::uint64_t publication_id,
                                    std::string_view plaintext) const;

  // Writes at most plaintext.size() bytes, and returns the number written.
  std::size_t decrypt(std::int64_t row_id, std::string_view ciphertext, std::span<char> plaintext) const;

  bool operator==(const ModelKey&) const = default;

 private:
  void apply_keystream(std::int64_t row_id, std::string_view publication_id, std::string_view input,
                       char* output) const;

  std::array<unsigned char, 16> row_id_key_{};
  std::array<unsigned char, 32> encryption_key_{};
};

// Detects accidental corruption only: anyone with write access to the files is trusted.
std::int64_t compute_checksum(std::string_view bytes, std::int64_t first_seed = 0, std::int64_t second_seed = 0);

std::uint64_t generate_random_id();

}  // namespace snugjob
