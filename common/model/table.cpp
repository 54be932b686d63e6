#include "model/table.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <format>

#include "base/bytes.hpp"
#include "base/strings.hpp"
#include "os/file.hpp"
#include "state/state_directory.hpp"

namespace snugjob {
namespace {

InputError make_corrupt_model_error(const std::string& path, std::string_view detail) {
  return {path, std::format("the model is corrupt: {}", detail)};
}

bool step_model_query(Statement& statement, const std::string& path) {
  try {
    return statement.step();
  } catch (const InputError&) {
    throw make_corrupt_model_error(path, "a database page is malformed");
  }
}

Database open_model(const std::string& path) {
  if (!file_exists(path))
    throw InputError(path, "the model is missing; `snugjob import` or `snugjob sync` publishes one");
  if (::access(path.c_str(), R_OK) != 0) throw make_file_error(path, "read the model");
  return {path, Database::Access::immutable};
}

Statement prepare_model_query(const Database& database) {
  std::int64_t format_version = 0;
  try {
    Statement version_query(database, "PRAGMA user_version");
    format_version = version_query.step() ? version_query.get_integer(0) : 0;
    if (format_version <= model_format_version) {
      return {database, "SELECT id, next, body, check_value FROM rows WHERE id <= ? ORDER BY id DESC LIMIT 1"};
    }
  } catch (const InputError&) {
    throw make_corrupt_model_error(database.path(), "the file is truncated or is not a model database");
  }
  throw InputError(database.path(), std::format("the model has the newer format version {}; this release reads {}",
                                                format_version, model_format_version));
}

std::string_view get_verified_body(const Statement& statement, const std::string& path) {
  const std::string_view body = statement.get_bytes(2);
  if (compute_checksum(body, statement.get_integer(0), statement.get_integer(1)) != statement.get_integer(3)) {
    throw make_corrupt_model_error(path, std::format("checksum mismatch in row id {}", statement.get_integer(0)));
  }
  return body;
}

// Takes all rows in id order, and buffers each until the next id is known. Writes only rows that differ from the file:
// added and replaced rows, and the predecessor of an added row, whose `next` column changes.
class RowChainWriter {
 public:
  explicit RowChainWriter(const Database& database)
      : write_statement_(database, "REPLACE INTO rows VALUES (?, ?, ?, ?)") {}

  enum class RowState { kept, replaced, added };

  void append(std::int64_t row_id, std::string_view body, RowState state) {
    if (buffered_row_id_ >= 0 && (buffered_state_ != RowState::kept || state == RowState::added))
      write_statement_
          .bind_all(buffered_row_id_, row_id, compute_checksum(buffered_body_, buffered_row_id_, row_id),
                    Blob{buffered_body_})
          .step();
    buffered_row_id_ = row_id;
    buffered_state_ = state;
    buffered_body_ = body;
  }

 private:
  Statement write_statement_;
  std::int64_t buffered_row_id_ = -1;
  RowState buffered_state_ = RowState::kept;
  std::string buffered_body_;
};

// Updating a copy of `previous` is much faster than rewriting every row. Its rows are still read, to detect corruption.
void write_temporary_model(const std::string& path, const EncryptedRows& rows, ModelTable* previous) {
  using enum RowChainWriter::RowState;
  std::error_code error;
  if (previous != nullptr && !std::filesystem::copy_file(previous->path(), path, error))
    throw SystemError(path, "cannot write: " + error.message());
  Database database(path, Database::Access::write);
  database.execute(std::format(
      "PRAGMA page_size = 8192; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA user_version = {};"
      "CREATE TABLE IF NOT EXISTS rows (id INTEGER PRIMARY KEY, next INTEGER, check_value INTEGER, body BLOB)",
      model_format_version));
  Transaction transaction(database);
  RowChainWriter chain(database);
  auto new_row = rows.begin();
  const auto merge_row = [&](std::int64_t row_id, std::string_view body) {
    for (; new_row != rows.end() && new_row->first < row_id; ++new_row)
      chain.append(new_row->first, new_row->second, added);
    if (new_row == rows.end() || new_row->first != row_id) return chain.append(row_id, body, kept);
    chain.append(row_id, (new_row++)->second, replaced);
  };
  if (previous != nullptr) previous->for_each_row(merge_row);
  merge_row(end_row_id, {});
  transaction.commit();
}

}  // namespace

std::int64_t compute_secret_fingerprint(const ModelKey& secret) { return secret.compute_row_id(0); }

ModelTable::ModelTable(const std::string& state_dir)
    : database_(open_model(StateDirectory(state_dir).get_model_path())), lookup_query_(prepare_model_query(database_)) {
  const auto header = read_object_bytes<ModelHeader>(find_row(header_row_id).value_or(""));
  if (!header) throw make_corrupt_model_error(database_.path(), "the header row is missing or has the wrong size");
  header_ = *header;
}

std::optional<std::string_view> ModelTable::find_row(std::int64_t row_id) {
  const std::string& path = database_.path();
  if (!step_model_query(lookup_query_.bind_all(row_id), path))
    throw make_corrupt_model_error(path, std::format("no row has an id at or below {}", row_id));
  const std::string_view body = get_verified_body(lookup_query_, path);
  if (lookup_query_.get_integer(0) > row_id || lookup_query_.get_integer(1) <= row_id) {
    throw make_corrupt_model_error(path, std::format("lookup of row id {} found row id {}, whose next id is {}", row_id,
                                                     lookup_query_.get_integer(0), lookup_query_.get_integer(1)));
  }
  if (lookup_query_.get_integer(0) != row_id) return {};
  return body;
}

bool ModelTable::read_stats(const ModelKey& user_key, std::uint64_t stats_key, std::span<char> buffer) {
  const std::int64_t row_id = user_key.compute_row_id(stats_key);
  const auto ciphertext = find_row(row_id);
  return ciphertext && user_key.decrypt(row_id, *ciphertext, buffer) > 0;
}

std::string ModelTable::read_decrypted_row(std::int64_t row_id, const ModelKey& secret) {
  if (header_.secret_fingerprint != compute_secret_fingerprint(secret))
    throw InputError(database_.path(), "the model was encrypted with another secret");
  const std::string_view ciphertext = find_row(row_id).value_or("");
  std::string plaintext(ciphertext.size(), '\0');
  plaintext.resize(secret.decrypt(row_id, ciphertext, plaintext));
  return plaintext;
}

void ModelTable::for_each_row(const std::function<void(std::int64_t, std::string_view)>& visit) {
  Statement statement(database_, "SELECT id, next, body, check_value FROM rows ORDER BY id");
  for (std::int64_t expected_row_id = header_row_id; expected_row_id != end_row_id;
       expected_row_id = statement.get_integer(1)) {
    if (!step_model_query(statement, database_.path()))
      throw make_corrupt_model_error(database_.path(),
                                     std::format("expected row id {}, found the end of the table", expected_row_id));
    if (statement.get_integer(0) != expected_row_id)
      throw make_corrupt_model_error(
          database_.path(), std::format("expected row id {}, found {}", expected_row_id, statement.get_integer(0)));
    visit(expected_row_id, get_verified_body(statement, database_.path()));
  }
}

void check_model_age(const ModelHeader& header, const std::string& state_dir, Seconds max_age) {
  if (std::time(nullptr) - header.creation_time <= max_age.value) return;
  throw InputError(StateDirectory(state_dir).get_model_path(),
                   std::format("the model is too old (over {} days); is `snugjob sync` running?",
                               max_age.to_double() / days(1).to_double()));
}

void write_model_rows(const std::string& state_dir, EncryptedRows rows, ModelTable* previous) {
  std::ranges::sort(rows, [](const auto& a, const auto& b) { return a.first < b.first; });
  // Publishers hold the history lock, so a fixed name is safe. The next publisher removes a file left by a crash.
  const std::string temporary_path = StateDirectory(state_dir).get_model_path() + ".draft";
  ::unlink(temporary_path.c_str());
  try {
    write_temporary_model(temporary_path, rows, previous);
    if (::chmod(temporary_path.c_str(), 0644) != 0) throw make_file_error(temporary_path, "write");
    replace_file(temporary_path, StateDirectory(state_dir).get_model_path());
  } catch (const Error&) {
    ::unlink(temporary_path.c_str());
    throw;
  }
}

std::string format_uid_table(const UidTable& uid_table) {
  std::string text;
  for (const auto& [name, uid] : uid_table) text += std::format("{} {}\n", uid, name);
  return text;
}

UidTable parse_uid_table(std::string_view text) {
  UidTable uid_table;
  for (const std::string_view line : split(text, '\n')) {
    const auto [uid_text, name] = split_once(line, ' ');
    if (const auto uid = parse_integer(uid_text)) uid_table.emplace(name, static_cast<uid_t>(*uid));
  }
  return uid_table;
}

}  // namespace snugjob
