#include "accounting/trace_csv.hpp"

#include <cmath>

#include "formats/csv.hpp"

namespace snugjob {
namespace {

// Rounds `number` up. Exports write either 0 or an empty cell for a value that was not measured.
template <typename Amount>
std::optional<Amount> to_optional_amount(std::optional<double> number) {
  if (!number || *number == 0) return {};
  return Amount{static_cast<std::int64_t>(std::ceil(*number))};
}

}  // namespace

void read_trace(InputStream& input, JobSink& sink) {
  TableReader table(input,
                    {"job_id", "submit_s", "start_s", "end_s", "user", "name", "req_mem_mib", "peak_mem_mib", "state"});
  const auto id = table.find_column("job_id"), state = table.find_column("state");
  const auto submit = table.find_column("submit_s"), start = table.find_column("start_s"),
             end = table.find_column("end_s");
  const auto user = table.find_column("user"), account = table.find_column("account"), name = table.find_column("name");
  const auto requested_cpus = table.find_column("req_cpus"), requested_memory = table.find_column("req_mem_mib");
  const auto requested_time = table.find_column("req_time_s"), input_bytes = table.find_column("input_bytes");
  const auto mean_cpus = table.find_column("used_cpus"), peak = table.find_column("peak_mem_mib");

  FinishedJob job;
  while (table.read_row()) {
    const auto start_time = table.get_number(start, -unbounded), end_time = table.get_number(end, -unbounded);
    // A job without a state is not known to have completed, so it counts as failed.
    const auto outcome = table.get_text(state).empty() ? Outcome::failed : parse_outcome(table.get_text(state));
    if (!start_time || !end_time) {
      sink.skip(start_time ? skip_reason::unfinished : skip_reason::never_started, input.line_number());
      continue;
    }
    const bool is_totals_row =
        table.get_text(state).empty() && table.get_text(user).empty() && table.get_text(name).empty();
    if (!outcome || is_totals_row) {
      sink.skip("in no known state", input.line_number());
      continue;
    }
    job.id = table.get_text(id);
    job.identity.user = table.get_text(user);
    job.identity.name = table.get_text(name);
    job.identity.hints.input_bytes = to_optional_amount<std::int64_t>(table.get_number(input_bytes));
    job.account = table.get_text(account);
    job.submit_time = table.get_number(submit, -unbounded).value_or(*start_time);
    job.start_time = *start_time;
    job.end_time = *end_time;
    job.outcome = *outcome;
    job.requested_cpus = to_optional_amount<Cpus>(table.get_number(requested_cpus));
    job.requested_memory = to_optional_amount<MiB>(table.get_number(requested_memory));
    job.requested_time = to_optional_amount<Seconds>(table.get_number(requested_time));
    job.mean_cpus = table.get_number(mean_cpus);
    job.peak_memory = to_optional_amount<MiB>(table.get_number(peak));
    sink.accept(job, input.line_number());
  }
}

}  // namespace snugjob
