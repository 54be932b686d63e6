// The store of finished jobs: one SQLite file in state_dir, readable only by its owner.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "core/job/finished_job.hpp"
#include "formats/sqlite.hpp"
#include "os/file.hpp"

namespace snugjob {

class History {
 public:
  using JobVisitor = std::function<void(const FinishedJob&)>;

  // With Access::write, creates the store if it is missing, and blocks until it holds the exclusive writer lock, which
  // the destructor releases.
  explicit History(const std::string& state_dir, Database::Access access = Database::Access::write);

  // Calls `visit` for each job with a row id above `after_row`, in insertion order, and returns the last row id. Row
  // ids are never reused.
  std::int64_t for_each_job(std::int64_t after_row, const JobVisitor& visit) const;

  // These return nullopt if there is no such job. Times are rounded outwards to whole seconds.
  [[nodiscard]] std::optional<Seconds> find_first_start_time() const;
  [[nodiscard]] std::optional<Seconds> find_last_end_time(Seconds max_end_time) const;

  [[nodiscard]] std::int64_t get_last_row_id() const { return get_metadata("last_row").value_or(0); }

  // A random id of this store, which lets callers detect that a saved row id belongs to another store.
  [[nodiscard]] std::int64_t get_store_id() const { return get_metadata("identity").value_or(0); }

  // Named integers that persist between runs, in the `facts` table.
  [[nodiscard]] std::optional<std::int64_t> get_metadata(std::string_view name) const;
  void set_metadata(std::string_view name, std::int64_t value);

 private:
  friend class HistoryUpdate;

  void ensure_schema(bool may_create);

  FileDescriptor lock_;
  Database database_;
};

// An atomic set of changes to the history. Rolled back unless commit() is called.
class HistoryUpdate {
 public:
  struct Counts {
    std::int64_t added = 0;
    std::int64_t duplicates = 0;  // already in the history
    std::int64_t expired = 0;     // past the retention period: rejected by add() or deleted by commit()
  };

  // `retention` is relative to the newest job's start, not to `now`, so an old trace does not expire on import.
  HistoryUpdate(History& history, Seconds retention, Seconds now);

  // Returns true if `job` is new. An attempt is identified by its start time, id, user and name.
  bool add(const FinishedJob& job);
  [[nodiscard]] bool would_add(const FinishedJob& job);

  // Saves and loads a copy of a queued job's annotations. The copy for "8_[1-9]" applies to every task of array 8 that
  // has no copy of its own.
  void save_annotations(std::string_view id, const JobIdentity& identity, std::string_view annotations);
  std::string load_annotations(std::string_view id, const JobIdentity& identity);

  // False after an error, such as a full disk, has rolled back the transaction.
  [[nodiscard]] bool is_active() const { return is_active_; }

  Counts commit();

 private:
  // A half-open range [first, second) of start times.
  using TimeRange = std::pair<double, double>;

  [[nodiscard]] std::array<TimeRange, 2> compute_expired_ranges() const;
  [[nodiscard]] bool has_expired(const FinishedJob& job) const;

  History& history_;
  Transaction transaction_;
  Seconds retention_;
  Seconds now_;
  std::array<TimeRange, 2> expired_ranges_;
  std::int64_t last_row_id_;
  bool has_annotations_;
  bool is_active_ = true;
  Counts counts_;
  Statement insert_job_;
  Statement insert_shape_;
  Statement find_job_;
  Statement upsert_annotations_;
  Statement select_annotations_;
};

}  // namespace snugjob
