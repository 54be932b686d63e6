// The published model's file format: one SQLite table of encrypted rows, never modified in place.
//
// SQLite does not detect a flipped bit, and one in a B-tree page can hide a row. Each row therefore stores the next
// row's id and a checksum of id, next and body, so a reader can verify both a row's content and a row's absence.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"
#include "formats/sqlite.hpp"
#include "model/keys.hpp"

namespace snugjob {

inline constexpr std::int64_t model_format_version = 1;

inline constexpr std::int64_t header_row_id = 0;
inline constexpr std::int64_t uid_table_row_id = 1;   // encrypted with the secret
inline constexpr std::int64_t checkpoint_row_id = 2;  // encrypted with the secret; read only by the publisher
inline constexpr std::int64_t first_stats_row_id = 16;
inline constexpr std::int64_t end_row_id = std::numeric_limits<std::int64_t>::max();

struct ModelHeader {
  std::int64_t creation_time = 0;       // seconds since the epoch
  std::int64_t secret_fingerprint = 0;  // identifies the secret that the rows were encrypted with
};

std::int64_t compute_secret_fingerprint(const ModelKey& secret);

// Lets the submit hook resolve a uid without calling NSS. The key is the user name.
using UidTable = std::map<std::string, uid_t>;

// The plaintext of row uid_table_row_id: one "UID NAME" line per user.
std::string format_uid_table(const UidTable& uid_table);
UidTable parse_uid_table(std::string_view text);

// Throws InputError for a missing or invalid model and SystemError for an I/O error, naming the file. Not thread-safe.
class ModelTable {
 public:
  explicit ModelTable(const std::string& state_dir);

  [[nodiscard]] const std::string& path() const { return database_.path(); }
  [[nodiscard]] const ModelHeader& header() const { return header_; }

  // Returns the row's body, which is valid until the next call, or nullopt if row_id does not exist.
  std::optional<std::string_view> find_row(std::int64_t row_id);

  // Same contract as Predictor::read_bytes().
  bool read_stats(const ModelKey& user_key, std::uint64_t stats_key, std::span<char> buffer);

  // row_id is uid_table_row_id or checkpoint_row_id.
  std::string read_decrypted_row(std::int64_t row_id, const ModelKey& secret);

  // Visits and verifies all rows, in id order.
  void for_each_row(const std::function<void(std::int64_t row_id, std::string_view body)>& visit);

 private:
  Database database_;
  Statement lookup_query_;
  ModelHeader header_;
};

// Throws InputError if header.creation_time is more than max_age ago.
void check_model_age(const ModelHeader& header, const std::string& state_dir, Seconds max_age);

using EncryptedRows = std::vector<std::pair<std::int64_t, std::string>>;

// Atomically replaces the model file with `rows`, plus the rows of `previous` that they do not replace.
void write_model_rows(const std::string& state_dir, EncryptedRows rows, ModelTable* previous);

}  // namespace snugjob
