#include "accounting/sacct/rows.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <format>

#include "base/strings.hpp"
#include "slurm/values.hpp"

namespace snugjob {
namespace {

// Slurm's MaxStepCount defaults to 40,000.
constexpr std::size_t max_step_count = 1'000'000;

// Returns `cell` in sacct's standard format if it has another that leaves no doubt about the day, and otherwise "".
std::string to_standard_timestamp(const std::string& cell) {
  for (const char* format : {"%Y/%m/%d %T", "%d.%m.%Y %T", "%d %b %Y %T", "%b %d %Y %T", "%a %b %d %T %Y"}) {
    std::tm time{};
    const char* const end = ::strptime(cell.c_str(), format, &time);
    if (end != cell.c_str() + cell.size()) continue;
    return std::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", 1900 + time.tm_year, 1 + time.tm_mon, time.tm_mday,
                       time.tm_hour, time.tm_min, time.tm_sec);
  }
  return {};
}

// SLURM_TIME_FORMAT=%s is accepted from 2010 to 2286. Other formats of digits alone, such as %Y%m%d%H%M%S or
// %m%d%H%M%S, give numbers outside that range.
std::optional<double> parse_sacct_timestamp(std::string_view cell) {
  const auto timestamp = slurm::parse_timestamp(cell);
  if (!cell.contains(':')) return timestamp >= 1'262'304'000 && timestamp < 1e10 ? timestamp : std::nullopt;
  return timestamp ? timestamp : slurm::parse_timestamp(to_standard_timestamp(std::string(cell)));
}

// Parses the cells of one row. An empty cell is 0, and the first unparsable cell is kept in invalid_cell_.
class SacctRowParser {
 public:
  using enum SacctField;

  SacctRowParser(const SacctColumns& columns, const SacctColumns::Cells& cells) : columns_(columns), cells_(cells) {}

  [[nodiscard]] std::string_view invalid_cell() const { return invalid_cell_; }
  [[nodiscard]] std::string_view get_text(SacctField field) const { return trim(columns_.get_cell(cells_, field)); }

  SacctStep parse_step(std::string_view step_name) {
    SacctStep step{.spans_job = step_name.empty() || !is_digit(step_name.front()),
                   .out_of_memory = parse_outcome(get_text(state)) == Outcome::out_of_memory,
                   .finished = get_text(state) != "RUNNING",
                   .node_count = std::max<std::int64_t>(1, parse_count(get_text(nodes))),
                   .task_count = std::max<std::int64_t>(1, parse_count(get_text(tasks))),
                   .max_task_mib = parse_size_mib(get_text(max_rss), mib_per_byte)};
    // Without NTasks, an srun step is known to have one task per node only if it has one CPU per node.
    if (!step.spans_job && get_text(tasks).empty()) {
      const std::string_view cpus = get_cell_or_tres(allocated_cpus, "cpu");
      step.is_task_count_known = parse_count(cpus.empty() ? get_text(requested_cpus) : cpus) == step.node_count;
    }
    if (step.task_count > 1)
      step.total_task_mib = parse_size_mib(slurm::find_tres_value(get_text(total_usage), "mem"), mib_per_byte);
    std::tie(step.start, step.end) = parse_time_range();
    return step;
  }

  void parse_job(SacctRecord& record) {
    FinishedJob& job = record.job;
    job.id = get_text(id);
    if (get_text(raw_id) != job.id) job.raw_id = get_text(raw_id);
    add_sluid(job, get_text(sluid));
    add_sluid(job, get_text(original_sluid));
    job.identity.user = get_text(user);
    job.identity.name = get_text(name);
    job.identity.comment = get_text(comment);
    job.account = get_text(account);
    job.partition = get_text(partition);
    job.submit_time = parse_timestamp_field(submit);
    std::tie(job.start_time, job.end_time) = parse_time_range();
    job.node_count = std::max<std::int64_t>(1, parse_count(get_cell_or_tres(nodes, "node")));
    job.gpu_count = parse_gpu_count();
    const std::string_view cpus = get_cell_or_tres(requested_cpus, "cpu");
    job.requested_cpus = to_optional_if_positive(Cpus{parse_count(cpus.empty() ? get_text(allocated_cpus) : cpus)});
    job.requested_memory = parse_total_memory(job);
    job.requested_time = parse_time_limit_field();
    record.outcome = parse_outcome(get_text(state));
    record.allocated_memory = to_optional_if_positive(
        round_up_mib(parse_size_mib(slurm::find_tres_value(get_text(allocated_tres), "mem"), 1)));
    record.cpu_seconds = parse_duration_field(cpu_time);
    record.run_seconds = parse_elapsed_seconds();
    record.admin_comment = get_text(admin_comment);
    if (!get_text(max_rss).empty()) record.steps.push_back(parse_step(""));
  }

 private:
  static constexpr double mib_per_byte = 1.0 / (1024 * 1024);

  template <typename Amount>
  static std::optional<Amount> to_optional_if_positive(Amount amount) {
    return amount.value > 0 ? std::optional(amount) : std::nullopt;
  }

  double check_parsed_value(std::string_view cell, std::optional<double> value) {
    if (!value && invalid_cell_.empty()) invalid_cell_ = cell;
    return value.value_or(0);
  }

  double parse_size_mib(std::string_view cell, double default_unit_mib) {
    return cell.empty() ? 0 : check_parsed_value(cell, parse_mebibytes(cell, UnitBase::binary, default_unit_mib));
  }

  // Without --noconvert, 2048 nodes are written as 2K.
  std::int64_t parse_count(std::string_view cell) {
    const auto integer = parse_integer(cell);
    return integer ? std::clamp<std::int64_t>(*integer, 0, unbounded)
                   : round_up_mib(parse_size_mib(cell, mib_per_byte) / mib_per_byte).value;
  }

  // sacct prints INVALID for a duration that a clock change has made negative.
  double parse_duration_field(SacctField field) {
    const std::string_view cell = get_text(field);
    return cell.empty() || cell == "INVALID" ? 0 : check_parsed_value(cell, slurm::parse_duration(cell));
  }

  double parse_timestamp_field(SacctField field) {
    const std::string_view cell = get_text(field);
    return cell.empty() || cell == "Unknown" || cell == "None" ? 0
                                                               : check_parsed_value(cell, parse_sacct_timestamp(cell));
  }

  double parse_elapsed_seconds() {
    return columns_.has_field(elapsed_seconds) ? static_cast<double>(parse_count(get_text(elapsed_seconds)))
                                               : parse_duration_field(elapsed);
  }

  // Returns (start, end). When daylight saving time ends, the local end time can precede the start time; the end is
  // then computed from the elapsed time.
  std::pair<double, double> parse_time_range() {
    const double start_time = parse_timestamp_field(start), end_time = parse_timestamp_field(end);
    if (!columns_.has_field(start) && end_time > 0) return {end_time - parse_elapsed_seconds(), end_time};
    const bool ends_before_start = end_time > 0 && end_time < start_time && parse_elapsed_seconds() > 0;
    return {start_time,
            !columns_.has_field(end) || ends_before_start ? start_time + parse_elapsed_seconds() : end_time};
  }

  [[nodiscard]] std::string_view get_cell_or_tres(SacctField field, std::string_view resource) const {
    if (!get_text(field).empty()) return get_text(field);
    const std::string_view requested = slurm::find_tres_value(get_text(requested_tres), resource);
    return requested.empty() ? slurm::find_tres_value(get_text(allocated_tres), resource) : requested;
  }

  // AccountingStorageTRES may track "gres/gpu", its types such as "gres/gpu:a100", or both.
  std::int64_t parse_gpu_count() {
    const std::string_view tres = get_text(get_text(allocated_tres).empty() ? requested_tres : allocated_tres);
    if (!tres.contains("gres/gpu")) return 0;
    std::int64_t typed_count = 0;
    for (const std::string_view entry : split(tres, ',')) {
      if (entry.starts_with("gres/gpu:"))
        typed_count = std::min(typed_count + parse_count(split_once(entry, '=').second), unbounded);
    }
    return std::max(typed_count, parse_count(slurm::find_tres_value(tres, "gres/gpu")));
  }

  // Before Slurm 21.08, ReqMem has the suffix 'c' (per CPU) or 'n' (per node); later it is the job's total. 0 means the
  // whole node, and gives nullopt.
  std::optional<MiB> parse_total_memory(const FinishedJob& job) {
    std::string_view cell = get_cell_or_tres(requested_memory, "mem");
    const char suffix = cell.empty() ? ' ' : cell.back();
    if (suffix == 'c' || suffix == 'n' || suffix == '?') cell.remove_suffix(1);
    const std::int64_t factor = suffix == 'c'   ? job.requested_cpus.value_or(Cpus{0}).value
                                : suffix == 'n' ? job.node_count
                                                : 1;
    return to_optional_if_positive(round_up_mib(parse_size_mib(cell, 1) * static_cast<double>(factor)));
  }

  [[nodiscard]] std::optional<Seconds> parse_time_limit_field() const {
    if (get_text(time_limit_minutes) == "UNLIMITED" || get_text(time_limit) == "UNLIMITED") return Seconds{unbounded};
    if (const auto integer = parse_integer(get_text(time_limit_minutes)); integer > 0) return minutes(*integer);
    return to_optional_if_positive(Seconds{std::llround(slurm::parse_duration(get_text(time_limit)).value_or(0))});
  }

  const SacctColumns& columns_;
  const SacctColumns::Cells& cells_;
  std::string_view invalid_cell_;
};

}  // namespace

void SacctRecordBuilder::add_row(const SacctColumns::Cells& cells, std::int64_t line) {
  SacctRowParser row(columns_, cells);
  const auto [job_id, step_name] = split_once(row.get_text(SacctField::id), '.');
  if (step_name.empty()) {
    flush_job();
    row.parse_job(record_.emplace(SacctRecord{.line = line}));
    if (row.get_text(SacctField::start).contains(':') || row.get_text(SacctField::end).contains(':'))
      sink_.has_local_times = true;
  } else if (record_ && record_->job.id == job_id) {
    record_->steps.push_back(row.parse_step(step_name));
    if (record_->steps.size() > max_step_count)
      return discard_job(line, std::format("job has more than {} steps", max_step_count));
  } else {
    sink_.skip("a step without its job", line);
  }
  if (row.invalid_cell().empty()) return;
  discard_job(line,
              std::format("\"{}\" is not a time or an amount in sacct's format; SLURM_TIME_FORMAT must be unset or %s",
                          sanitize_text(row.invalid_cell(), 40)));
}

void SacctRecordBuilder::discard_job(std::int64_t line, std::string_view cause) {
  record_.reset();
  sink_.skip(skip_reason::unreadable, line, cause);
}

void SacctRecordBuilder::add_unreadable_row(std::string_view text, std::size_t field_count, std::int64_t line) {
  std::string cause = std::format("row has {}, header has {}",
                                  format_count(static_cast<std::int64_t>(field_count), "field"), columns_.size());
  if (field_count > columns_.size()) cause += ": cannot tell which field contains the delimiter";
  if (field_count == columns_.size()) cause += ": JobID does not start with a digit";
  sink_.skip(skip_reason::unreadable, line, cause);
  if (record_ && text.contains(record_->job.id + ".")) record_.reset();
}

void SacctRecordBuilder::flush_job() {
  if (record_) accept_sacct_record(*record_, sink_);
  record_.reset();
}

}  // namespace snugjob
