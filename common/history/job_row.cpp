#include "history/job_row.hpp"

#include <algorithm>
#include <format>

#include "base/strings.hpp"

namespace snugjob {
namespace {

template <typename Unit>
std::optional<std::int64_t> to_optional_integer(const std::optional<Quantity<Unit>>& amount) {
  return amount ? std::optional(amount->value) : std::nullopt;
}

// Reads the columns of a row in order.
class RowCursor {
 public:
  RowCursor(const Statement& select, int column) : select_(select), column_(column) {}

  std::string_view read_text() { return select_.get_bytes(column_++); }
  std::int64_t read_integer() { return select_.get_integer(column_++); }
  double read_real() { return select_.get_double(column_++); }

  template <typename Amount>
  void read_optional(std::optional<Amount>& amount) {
    amount.reset();
    if (select_.is_null(column_)) {
      ++column_;
    } else if constexpr (std::is_floating_point_v<Amount>) {
      amount = read_real();
    } else {
      amount = Amount{read_integer()};
    }
  }

 private:
  const Statement& select_;
  int column_;
};

// The cpu_profile column holds the guard's measurements: the mean memory, if known, and then the CPU profile. Release
// 0.1.0 reads the former as an idle interval.
constexpr std::string_view mean_memory_prefix = "mean_mib=";

std::string format_usage_profile(const FinishedJob& job) {
  std::vector<std::string> tokens;
  if (job.mean_memory) tokens.push_back(std::format("{}{}", mean_memory_prefix, job.mean_memory->value));
  for (const double cpus : job.cpu_profile) tokens.push_back(std::format("{}", cpus));
  return join(tokens, " ");
}

void parse_usage_profile(std::string_view text, FinishedJob& job) {
  job.mean_memory.reset();
  job.cpu_profile.clear();
  for (const std::string& token : split_tokens(text)) {
    if (!token.starts_with(mean_memory_prefix)) {
      job.cpu_profile.push_back(parse_double(token).value_or(0));
    } else if (const auto mib = parse_integer(token.substr(mean_memory_prefix.size()))) {
      job.mean_memory = MiB{*mib};
    }
  }
}

}  // namespace

std::int64_t compute_job_fingerprint(std::string_view id, const JobIdentity& identity) {
  // slurmdbd replaces '"' by '`' in a job name and truncates a long one. Normalise the name, so that sacct and squeue
  // give the same fingerprint.
  std::string name = identity.name.substr(0, 200);
  std::ranges::replace(name, '"', '`');
  std::uint64_t hash = hash_fnv1a(id);
  for (const std::string_view text : {std::string_view(identity.user), std::string_view(name)})
    hash = hash_fnv1a(text, hash_fnv1a("\n", hash));
  return static_cast<std::int64_t>(hash);
}

void write_job_row(Statement& insert, std::int64_t row_id, const FinishedJob& job) {
  const JobIdentity& identity = job.identity;
  const std::string profile = format_usage_profile(job);
  insert
      .bind_all(row_id, compute_job_fingerprint(job.id, identity), job.id, identity.user, identity.name,
                identity.comment, identity.hints.job_class, identity.hints.attributes, identity.hints.input_bytes,
                job.account, job.partition, job.submit_time, job.start_time, job.end_time,
                static_cast<std::int64_t>(job.outcome), job.node_count, to_optional_integer(job.requested_cpus),
                to_optional_integer(job.requested_memory), to_optional_integer(job.requested_time),
                to_optional_integer(job.granted_cpus), to_optional_integer(job.granted_memory),
                job.reason ? to_string(*job.reason) : "", std::int64_t{job.killed_by_lowering}, job.mean_cpus, profile,
                to_optional_integer(job.peak_memory), std::int64_t{job.peak_at_limit})
      .step();
}

void read_job_row(const Statement& select, FinishedJob& job) {
  JobIdentity& identity = job.identity;
  RowCursor row(select, 2);
  for (std::string* text : {&job.id, &identity.user, &identity.name, &identity.comment, &identity.hints.job_class,
                            &identity.hints.attributes}) {
    *text = row.read_text();
  }
  row.read_optional(identity.hints.input_bytes);
  job.account = row.read_text();
  job.partition = row.read_text();
  for (double* timestamp : {&job.submit_time, &job.start_time, &job.end_time}) *timestamp = row.read_real();
  job.outcome = static_cast<Outcome>(row.read_integer());
  job.node_count = row.read_integer();
  row.read_optional(job.requested_cpus);
  row.read_optional(job.requested_memory);
  row.read_optional(job.requested_time);
  row.read_optional(job.granted_cpus);
  row.read_optional(job.granted_memory);
  job.reason = parse_reason(row.read_text());
  job.killed_by_lowering = row.read_integer() != 0;
  row.read_optional(job.mean_cpus);
  parse_usage_profile(row.read_text(), job);
  row.read_optional(job.peak_memory);
  job.peak_at_limit = row.read_integer() != 0;
}

}  // namespace snugjob
