#include "model_codec.hpp"

#include <sodium.h>

#include <cstring>
#include <format>
#include <stdexcept>

#include "fixtures.hpp"

namespace snugjob::testing {
namespace {

// A key is a SipHash key for row ids and then a ChaCha20 key.
constexpr std::size_t codec_key_bytes = 48;
constexpr std::size_t cipher_key_offset = 16;
// A body is the publication's random number and then the ciphertext.
constexpr std::size_t publication_bytes = 8;

unsigned char* get_byte_pointer(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::string decode_hex(const std::string& digits) {
  std::string bytes;
  for (std::size_t index = 0; index < digits.size(); index += 2)
    bytes += static_cast<char>(std::stoi(digits.substr(index, 2), nullptr, 16));
  return bytes;
}

}  // namespace

std::string encode_hex(const std::string& bytes) {
  std::string digits;
  for (const char byte : bytes) digits += std::format("{:02x}", static_cast<unsigned char>(byte));
  return digits;
}

std::string encode_int64(std::int64_t value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }

std::int64_t decode_int64(const std::string& bytes, std::size_t offset) {
  std::int64_t value = 0;
  if (bytes.size() < offset + sizeof value)
    throw std::out_of_range(std::format("no 64-bit integer at offset {} of {} bytes", offset, bytes.size()));
  std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

ModelCodec::ModelCodec(const std::string& state_directory)
    : model_path_(state_directory + "/model.sqlite"),
      secret_(read_whole_file(state_directory + "/model.secret").substr(0, codec_key_bytes)) {
  if (sodium_init() < 0) throw std::runtime_error("sodium_init() failed");
  for (const std::string& line : split_into_lines(run_sql(model_path_, "SELECT id, hex(body) FROM rows")))
    rows_[std::stoll(line)] = decode_hex(line.substr(line.find('|') + 1));
}

std::string ModelCodec::apply_cipher(std::int64_t row_id, const std::string& user, std::string text) const {
  std::string secret = secret_;
  std::string key = secret_;
  if (std::string name = user; !name.empty()) {
    crypto_generichash(get_byte_pointer(key), key.size(), get_byte_pointer(name), name.size(), get_byte_pointer(secret),
                       secret.size());
  }
  std::string nonce = encode_int64(decode_int64(rows_.at(row_id)) ^ row_id);
  crypto_stream_chacha20_xor(get_byte_pointer(text), get_byte_pointer(text), text.size(), get_byte_pointer(nonce),
                             get_byte_pointer(key) + cipher_key_offset);
  return text;
}

std::string ModelCodec::decrypt_row(std::int64_t row_id, const std::string& user) const {
  return apply_cipher(row_id, user, rows_.at(row_id).substr(publication_bytes));
}

void ModelCodec::replace_row(std::int64_t row_id, const std::string& plaintext) {
  std::string& body = rows_.at(row_id);
  body = body.substr(0, publication_bytes) + apply_cipher(row_id, "", plaintext);
  std::string checksum_key = encode_int64(row_id) + encode_int64(rows_.upper_bound(row_id)->first);
  std::string checksum(crypto_shorthash_BYTES, '\0');
  crypto_shorthash(get_byte_pointer(checksum), get_byte_pointer(body), body.size(), get_byte_pointer(checksum_key));
  run_sql(model_path_, std::format("UPDATE rows SET body = x'{}', check_value = {} WHERE id = {}", encode_hex(body),
                                   decode_int64(checksum), row_id));
}

}  // namespace snugjob::testing
