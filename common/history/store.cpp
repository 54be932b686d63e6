#include "history/store.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <filesystem>
#include <format>

#include "base/strings.hpp"
#include "history/job_row.hpp"
#include "state/state_directory.hpp"

namespace snugjob {

namespace {

constexpr std::int64_t history_version = 1;

// Allows an accounting export to be imported up to 30 days after its jobs left the queue.
constexpr Seconds annotation_retention = days(30);

// An epoch timestamp in 1989. Smaller values are relative to the start of a trace.
constexpr Seconds min_epoch_timestamp{600'000'000};

FileDescriptor open_private_file(const StateDirectory& state, const std::string& path) {
  FileDescriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!file) throw make_file_error(path, "open");
  change_owner(path, state.read_owner());
  return file;
}

FileDescriptor acquire_writer_lock(const std::string& state_dir) {
  const StateDirectory state(state_dir);
  state.create();
  FileDescriptor lock = open_private_file(state, state.get_history_lock_path());
  while (::flock(lock.get(), LOCK_EX) != 0) {
    if (errno != EINTR) throw make_file_error(state_dir, "lock");
  }
  open_private_file(state, state.get_history_path());
  return lock;
}

std::string_view strip_task_range(std::string_view id) { return id.substr(0, id.find("_[")); }

std::optional<std::int64_t> fetch_integer(Statement& query) {
  return query.step() && !query.is_null(0) ? std::optional(query.get_integer(0)) : std::nullopt;
}

std::optional<std::int64_t> query_integer(const Database& database, std::string_view sql) {
  Statement query(database, sql);
  return fetch_integer(query);
}

}  // namespace

History::History(const std::string& state_dir, Database::Access access)
    : lock_(access == Database::Access::write ? acquire_writer_lock(state_dir) : FileDescriptor()),
      database_(StateDirectory(state_dir).get_history_path(), access) {
  database_.execute("PRAGMA busy_timeout = 60000; PRAGMA cache_size = -32768");
  ensure_schema(access == Database::Access::write);
  // Holds a row for each job with several tasks or with GPUs. Release 0.1.0 requires the exact columns of `jobs`, and
  // ignores this table.
  if (access == Database::Access::write)
    database_.execute("CREATE TABLE IF NOT EXISTS shapes (row INTEGER PRIMARY KEY, tasks INTEGER, gpus INTEGER)");
}

void History::ensure_schema(bool may_create) {
  const std::int64_t version = query_integer(database_, "PRAGMA user_version").value_or(0);
  if (version == history_version) return;
  if (version > history_version) {
    throw InputError(database_.path(),
                     std::format("the history has format version {}, and this release supports only version {}",
                                 version, history_version));
  }
  if (!may_create) throw InputError(database_.path(), "the history is empty; run snugjob import or snugjob sync");
  database_.execute("PRAGMA page_size = 16384");
  Transaction transaction(database_);
  database_.execute(std::format(R"({};
      CREATE TABLE notes (job TEXT, owner INTEGER, notes TEXT, seen_s INTEGER, PRIMARY KEY (job, owner)) WITHOUT ROWID;
      CREATE INDEX notes_by_age ON notes (seen_s);
      CREATE TABLE facts (name TEXT PRIMARY KEY, value INTEGER);
      INSERT INTO facts VALUES ('identity', random());
      PRAGMA user_version = {})",
                                create_jobs_table_sql, history_version));
  transaction.commit();
}

std::int64_t History::for_each_job(std::int64_t after_row, const JobVisitor& visit) const {
  Statement select(database_, "SELECT * FROM jobs WHERE row > ? ORDER BY row");
  select.bind_all(after_row);
  std::optional<Statement> select_shape;
  if (query_integer(database_, "SELECT 1 FROM sqlite_master WHERE name = 'shapes'"))
    select_shape.emplace(database_, "SELECT tasks, gpus FROM shapes WHERE row = ?");
  FinishedJob job;
  while (select.step()) {
    after_row = select.get_integer(0);
    read_job_row(select, job);
    const bool has_shape = select_shape && select_shape->bind_all(after_row).step();
    job.task_count = has_shape ? select_shape->get_integer(0) : 1;
    job.gpu_count = has_shape ? select_shape->get_integer(1) : 0;
    visit(job);
  }
  return after_row;
}

std::optional<Seconds> History::find_first_start_time() const {
  Statement select(database_, "SELECT min(start_s) FROM jobs");
  if (!select.step() || select.is_null(0)) return {};
  return Seconds{std::llround(std::floor(select.get_double(0)))};
}

std::optional<Seconds> History::find_last_end_time(Seconds max_end_time) const {
  Statement select(database_, "SELECT max(end_s) FROM jobs WHERE end_s <= ?");
  if (!select.bind_all(max_end_time.value).step() || select.is_null(0)) return {};
  return Seconds{std::llround(std::ceil(select.get_double(0)))};
}

std::optional<std::int64_t> History::get_metadata(std::string_view name) const {
  return fetch_integer(Statement(database_, "SELECT value FROM facts WHERE name = ?").bind_all(name));
}

void History::set_metadata(std::string_view name, std::int64_t value) {
  if (get_metadata(name) != value)
    Statement(database_, "REPLACE INTO facts VALUES (?, ?)").bind_all(name, value).step();
}

HistoryUpdate::HistoryUpdate(History& history, Seconds retention, Seconds now)
    : history_(history),
      transaction_(history.database_),
      retention_(retention),
      now_(now),
      expired_ranges_(compute_expired_ranges()),
      last_row_id_(history.get_last_row_id()),
      has_annotations_(query_integer(history.database_, "SELECT 1 FROM notes").has_value()),
      insert_job_(history.database_, insert_job_sql),
      insert_shape_(history.database_, "REPLACE INTO shapes VALUES (?, ?, ?)"),
      find_job_(history.database_, "SELECT 1 FROM jobs WHERE start_s = ? AND fingerprint = ?"),
      // For unchanged annotations, seen_s is refreshed at most once a day, which is enough to prevent expiry.
      upsert_annotations_(history.database_,
                          "INSERT INTO notes VALUES (?1, ?2, ?3, ?4) ON CONFLICT (job, owner) "
                          "DO UPDATE SET notes = ?3, seen_s = ?4 WHERE notes != ?3 OR seen_s < ?4 - 86400"),
      select_annotations_(history.database_,
                          "SELECT notes FROM notes WHERE job IN (?, ?) AND owner = ? ORDER BY job DESC") {}

// Trace-relative and epoch timestamps expire independently, each relative to its own newest job. A start time after
// now_ is a data error, and is ignored when finding the newest job.
std::array<HistoryUpdate::TimeRange, 2> HistoryUpdate::compute_expired_ranges() const {
  Statement select_newest(history_.database_, "SELECT max(start_s) FROM jobs WHERE start_s >= ? AND start_s < ?");
  const auto compute_expired_range = [&](Seconds from, Seconds to) {
    const Seconds latest{fetch_integer(select_newest.bind_all(from.value, to.value)).value_or(from.value)};
    return TimeRange{from.to_double(), (latest - retention_).to_double()};
  };
  return {compute_expired_range(Seconds{-unbounded}, min_epoch_timestamp),
          compute_expired_range(min_epoch_timestamp, now_)};
}

bool HistoryUpdate::has_expired(const FinishedJob& job) const {
  return std::ranges::any_of(expired_ranges_, [&](const TimeRange& range) {
    return job.start_time >= range.first && job.start_time < range.second;
  });
}

bool HistoryUpdate::add(const FinishedJob& job) {
  if (has_expired(job)) {
    ++counts_.expired;
    return false;
  }
  is_active_ = false;
  write_job_row(insert_job_, last_row_id_ + 1, job);
  const bool is_new = history_.database_.get_change_count() > 0;
  if (is_new && (job.task_count > 1 || job.gpu_count > 0))
    insert_shape_.bind_all(last_row_id_ + 1, job.task_count, job.gpu_count).step();
  is_active_ = true;
  ++(is_new ? counts_.added : counts_.duplicates);
  if (is_new) ++last_row_id_;
  return is_new;
}

bool HistoryUpdate::would_add(const FinishedJob& job) {
  const bool is_duplicate = find_job_.bind_all(job.start_time, compute_job_fingerprint(job.id, job.identity)).step();
  find_job_.reset();
  return !is_duplicate && !has_expired(job);
}

void HistoryUpdate::save_annotations(std::string_view id, const JobIdentity& identity, std::string_view annotations) {
  upsert_annotations_.bind_all(strip_task_range(id), compute_job_fingerprint("", identity), annotations, now_.value)
      .step();
  has_annotations_ = true;
}

std::string HistoryUpdate::load_annotations(std::string_view id, const JobIdentity& identity) {
  if (!has_annotations_) return {};
  const std::string array_id = get_submission_id(id);
  std::string annotations(
      select_annotations_.bind_all(strip_task_range(id), array_id, compute_job_fingerprint("", identity)).step()
          ? select_annotations_.get_bytes(0)
          : "");
  select_annotations_.reset();
  return annotations;
}

HistoryUpdate::Counts HistoryUpdate::commit() {
  Database& database = history_.database_;
  for (const auto& [from, to] : compute_expired_ranges()) {
    Statement(database, "DELETE FROM shapes WHERE row IN (SELECT row FROM jobs WHERE start_s >= ? AND start_s < ?)")
        .bind_all(from, to)
        .step();
    Statement(database, "DELETE FROM jobs WHERE start_s >= ? AND start_s < ?").bind_all(from, to).step();
    counts_.expired += database.get_change_count();
  }
  Statement(database, "DELETE FROM notes WHERE seen_s < ?").bind_all((now_ - annotation_retention).value).step();
  history_.set_metadata("last_row", last_row_id_);
  transaction_.commit();
  return counts_;
}

}  // namespace snugjob
