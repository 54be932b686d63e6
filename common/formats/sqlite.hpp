// RAII wrappers for SQLite connections, statements and transactions.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace snugjob {

class Database {
 public:
  enum class Access {
    read,
    immutable,  // the file is never modified in place, so no locks are taken
    write,      // creates the file if it is missing
  };

  // Not thread-safe: opened with SQLITE_OPEN_NOMUTEX.
  Database(std::string path, Access access);

  void execute(const std::string& sql);
  [[nodiscard]] std::int64_t get_change_count() const;
  [[nodiscard]] sqlite3* handle() const { return handle_.get(); }
  [[nodiscard]] const std::string& path() const { return path_; }

  // Throws SystemError if `status` is an I/O, permission, memory or locking error, and InputError for any other error.
  void check_status(int status) const;

 private:
  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

// Speeds up a short-lived process that reads only a few pages. Call it before any other SQLite function.
void disable_page_preallocation();

struct Blob {
  std::string_view bytes;
};

class Statement {
 public:
  Statement(const Database& database, std::string_view sql);

  // Resets the statement and binds `values`. Text and blobs are not copied, and must outlive the last step().
  template <typename... Values>
  Statement& bind_all(const Values&... values) {
    reset();
    [[maybe_unused]] int index = 0;
    (bind(++index, values), ...);
    return *this;
  }

  // Returns true if a result row is available.
  bool step();

  [[nodiscard]] bool is_null(int column) const;
  [[nodiscard]] std::int64_t get_integer(int column) const;
  [[nodiscard]] double get_double(int column) const;
  [[nodiscard]] std::string_view get_bytes(int column) const;  // text or blob; valid until the next step()

  void reset();
  void bind(int index, std::nullopt_t);
  void bind(int index, std::int64_t value);
  void bind(int index, double value);
  void bind(int index, std::string_view text);
  void bind(int index, Blob blob);

  template <typename Value>
  void bind(int index, const std::optional<Value>& value) {
    value ? bind(index, *value) : bind(index, std::nullopt);
  }

 private:
  const Database* database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
};

// The destructor rolls back unless commit() was called.
class Transaction {
 public:
  explicit Transaction(Database& database);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  Database& database_;
};

}  // namespace snugjob
