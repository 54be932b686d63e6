#include "formats/sqlite.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/strings.hpp"

namespace snugjob {
namespace {

// SQLite binds a null pointer as SQL NULL, and data() of an empty view may be null.
const char* get_non_null_data(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

// True if `status` reports a failure of the environment, which does not imply that the database is corrupt.
bool is_system_error(int status) {
  constexpr std::array system_codes{SQLITE_IOERR,    SQLITE_FULL, SQLITE_BUSY,     SQLITE_LOCKED, SQLITE_PROTOCOL,
                                    SQLITE_CANTOPEN, SQLITE_PERM, SQLITE_READONLY, SQLITE_NOMEM,  SQLITE_NOLFS};
  return std::ranges::contains(system_codes, status & 0xFF);  // the low byte is the primary result code
}

}  // namespace

Database::Database(std::string path, Access access) : path_(std::move(path)), handle_(nullptr, sqlite3_close_v2) {
  // Access::read opens read-write, to roll back the hot journal of a killed writer. SQLite falls back to read-only if
  // the file is write-protected.
  const int open_flags = access == Access::immutable
                             ? SQLITE_OPEN_READONLY
                             : SQLITE_OPEN_READWRITE | (access == Access::write ? SQLITE_OPEN_CREATE : 0);
  const std::string uri = "file:" + percent_encode(path_) + (access == Access::immutable ? "?immutable=1" : "");
  sqlite3* connection = nullptr;
  const int status =
      sqlite3_open_v2(uri.c_str(), &connection, open_flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(connection);
  check_status(status);
}

void Database::execute(const std::string& sql) {
  check_status(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

std::int64_t Database::get_change_count() const { return sqlite3_changes(handle()); }

void Database::check_status(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  if (is_system_error(status)) throw SystemError(path_, sqlite3_errmsg(handle()));
  throw InputError(path_, sqlite3_errmsg(handle()));
}

void disable_page_preallocation() { sqlite3_config(SQLITE_CONFIG_PAGECACHE, nullptr, 0, 0); }

Statement::Statement(const Database& database, std::string_view sql)
    : database_(&database), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  database.check_status(
      sqlite3_prepare_v2(database.handle(), sql.data(), static_cast<int>(sql.size()), &prepared, nullptr));
  handle_.reset(prepared);
}

bool Statement::step() {
  const int status = sqlite3_step(handle_.get());
  database_->check_status(status);
  return status == SQLITE_ROW;
}

bool Statement::is_null(int column) const { return sqlite3_column_type(handle_.get(), column) == SQLITE_NULL; }
std::int64_t Statement::get_integer(int column) const { return sqlite3_column_int64(handle_.get(), column); }
double Statement::get_double(int column) const { return sqlite3_column_double(handle_.get(), column); }

std::string_view Statement::get_bytes(int column) const {
  const auto* const start = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
  return {start, static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column))};
}

void Statement::reset() { sqlite3_reset(handle_.get()); }
void Statement::bind(int index, std::nullopt_t) { database_->check_status(sqlite3_bind_null(handle_.get(), index)); }
void Statement::bind(int index, std::int64_t value) {
  database_->check_status(sqlite3_bind_int64(handle_.get(), index, value));
}
void Statement::bind(int index, double value) {
  database_->check_status(sqlite3_bind_double(handle_.get(), index, value));
}

void Statement::bind(int index, std::string_view text) {
  database_->check_status(
      sqlite3_bind_text64(handle_.get(), index, get_non_null_data(text), text.size(), SQLITE_STATIC, SQLITE_UTF8));
}

void Statement::bind(int index, Blob blob) {
  database_->check_status(
      sqlite3_bind_blob64(handle_.get(), index, get_non_null_data(blob.bytes), blob.bytes.size(), SQLITE_STATIC));
}

Transaction::Transaction(Database& database) : database_(database) { database_.execute("BEGIN IMMEDIATE"); }

Transaction::~Transaction() {
  if (sqlite3_get_autocommit(database_.handle()) == 0)
    sqlite3_exec(database_.handle(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Transaction::commit() { database_.execute("COMMIT"); }

}  // namespace snugjob
