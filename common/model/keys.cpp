#include "model/keys.hpp"

#include <sodium.h>
#include <unistd.h>

#include <bit>
#include <cstring>

#include "base/bytes.hpp"
#include "base/strings.hpp"
#include "model/table.hpp"
#include "os/file.hpp"

namespace snugjob {
namespace {

static_assert(std::endian::native == std::endian::little, "the model's bytes are little-endian");

struct KeyFile {
  ModelKey key;
  std::int64_t checksum;
};

const unsigned char* to_unsigned_bytes(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

std::uint64_t compute_siphash(std::string_view bytes, const unsigned char* key) {
  std::array<unsigned char, crypto_shorthash_BYTES> hash{};
  crypto_shorthash(hash.data(), to_unsigned_bytes(bytes), bytes.size(), key);
  return std::bit_cast<std::uint64_t>(hash);
}

void initialize_sodium() {
  if (sodium_init() < 0) throw SystemError("cannot initialize libsodium: sodium_init() failed");
}

}  // namespace

ModelKey ModelKey::generate() {
  initialize_sodium();
  ModelKey key;
  randombytes_buf(&key, sizeof key);
  return key;
}

std::optional<ModelKey> ModelKey::read(const std::string& path) {
  if (::access(path.c_str(), R_OK) != 0) return {};
  const auto file = read_object_bytes<KeyFile>(read_file(path));
  if (!file || file->checksum != compute_checksum(get_object_bytes(file->key)))
    throw InputError(path, "the model's key is corrupt: wrong size or checksum");
  initialize_sodium();
  return file->key;
}

void ModelKey::write(const std::string& path) const {
  const KeyFile file{*this, compute_checksum(get_object_bytes(*this))};
  if (!file_exists(path) || read_file(path) != get_object_bytes(file))
    write_file_atomically(path, get_object_bytes(file), 0400);
}

ModelKey ModelKey::derive_user_key(std::string_view user) const {
  ModelKey key;
  crypto_generichash(reinterpret_cast<unsigned char*>(&key), sizeof key, to_unsigned_bytes(user), user.size(),
                     to_unsigned_bytes(get_object_bytes(*this)), sizeof *this);
  return key;
}

std::int64_t ModelKey::compute_row_id(std::uint64_t stats_key) const {
  const auto id_range = static_cast<std::uint64_t>(end_row_id - first_stats_row_id);
  return first_stats_row_id +
         static_cast<std::int64_t>(compute_siphash(get_object_bytes(stats_key), row_id_key_.data()) % id_range);
}

// The nonce is publication_id XOR row_id. It does not repeat, as a row is written at most once per publication.
void ModelKey::apply_keystream(std::int64_t row_id, std::string_view publication_id, std::string_view input,
                               char* output) const {
  const std::uint64_t nonce =
      read_object_bytes<std::uint64_t>(publication_id).value_or(0) ^ static_cast<std::uint64_t>(row_id);
  crypto_stream_chacha20_xor(reinterpret_cast<unsigned char*>(output), to_unsigned_bytes(input), input.size(),
                             to_unsigned_bytes(get_object_bytes(nonce)), encryption_key_.data());
}

std::string ModelKey::encrypt(std::int64_t row_id, std::uint64_t publication_id, std::string_view plaintext) const {
  std::string ciphertext(get_object_bytes(publication_id));
  ciphertext.resize(sizeof publication_id + plaintext.size());
  apply_keystream(row_id, get_object_bytes(publication_id), plaintext, ciphertext.data() + sizeof publication_id);
  return ciphertext;
}

std::size_t ModelKey::decrypt(std::int64_t row_id, std::string_view ciphertext, std::span<char> plaintext) const {
  const std::string_view publication_id = ciphertext.substr(0, sizeof(std::uint64_t));
  const std::string_view payload = ciphertext.substr(publication_id.size(), plaintext.size());
  apply_keystream(row_id, publication_id, payload, plaintext.data());
  return payload.size();
}

std::int64_t compute_checksum(std::string_view bytes, std::int64_t first_seed, std::int64_t second_seed) {
  const std::array key{first_seed, second_seed};
  return static_cast<std::int64_t>(compute_siphash(bytes, to_unsigned_bytes(get_object_bytes(key))));
}

std::uint64_t generate_random_id() { return ModelKey::generate().compute_row_id(0); }

}  // namespace snugjob
