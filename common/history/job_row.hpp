// Converts between a FinishedJob and a row of the `jobs` table.
#pragma once

#include <string_view>

#include "core/job/finished_job.hpp"
#include "formats/sqlite.hpp"

namespace snugjob {

inline constexpr std::string_view create_jobs_table_sql = R"(
  CREATE TABLE jobs (
    row INTEGER PRIMARY KEY, fingerprint INTEGER NOT NULL, id TEXT, user TEXT, name TEXT, comment TEXT, class TEXT,
    attributes TEXT, input_bytes INTEGER, account TEXT, partition TEXT, submit_s REAL, start_s REAL NOT NULL,
    end_s REAL, outcome INTEGER, nodes INTEGER, asked_cpus INTEGER, asked_mib INTEGER, asked_s INTEGER,
    given_cpus INTEGER, given_mib INTEGER, reason TEXT, killed_by_lowering INTEGER, mean_cpus REAL, cpu_profile TEXT,
    peak_mib INTEGER, at_ceiling INTEGER, UNIQUE (start_s, fingerprint)))";

inline constexpr std::string_view insert_job_sql =
    "INSERT OR IGNORE INTO jobs VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)";

// Hashes `id` with the user and the job name, because schedulers reuse job ids.
std::int64_t compute_job_fingerprint(std::string_view id, const JobIdentity& identity);

// `insert` must be prepared from insert_job_sql.
void write_job_row(Statement& insert, std::int64_t row_id, const FinishedJob& job);

// `select` must be on a row of "SELECT * FROM jobs". Reuses the allocations of `job`.
void read_job_row(const Statement& select, FinishedJob& job);

}  // namespace snugjob
