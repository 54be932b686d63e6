// Groups the rows of a sacct table into jobs. A job's row is followed by the rows of its steps.
#pragma once

#include <optional>

#include "accounting/sacct/columns.hpp"
#include "accounting/sacct/job_usage.hpp"

namespace snugjob {

class SacctRecordBuilder {
 public:
  SacctRecordBuilder(const SacctColumns& columns, JobSink& sink) : columns_(columns), sink_(sink) {}

  void add_row(const SacctColumns::Cells& cells, std::int64_t line);

  // Skips a row of `field_count` fields that cannot be aligned. If `text` may be a step of the current job, also
  // discards that job, whose peak would be too low.
  void add_unreadable_row(std::string_view text, std::size_t field_count, std::int64_t line);

  // Passes the current job to the sink.
  void flush_job();

 private:
  void discard_job(std::int64_t line, std::string_view cause);

  const SacctColumns& columns_;
  JobSink& sink_;
  std::optional<SacctRecord> record_;
};

}  // namespace snugjob
