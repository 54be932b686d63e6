#include "accounting/lsb_acct.hpp"

#include <algorithm>
#include <format>
#include <set>
#include <span>

#include "accounting/apply_annotations.hpp"
#include "base/strings.hpp"
#include "core/annotations/stamp.hpp"
#include "lsf/options_to_job.hpp"

namespace snugjob {
namespace {

constexpr std::string_view job_finish_tag = "\"JOB_FINISH\"";

// Field indices in a JOB_FINISH record, up to its two length-prefixed host lists.
namespace acct_head {
constexpr std::size_t end = 2, id = 3, slots = 6, submit = 7, start = 10, user = 11, queue = 12, requirement = 13,
                      host_lists = 22;
}

// Field indices after the host lists. volclava has no timeEvent field, so from array_index on they are 1 lower.
namespace acct_tail {
constexpr std::size_t status = 0, name = 2, command = 3, user_time = 4, system_time = 5, max_process_rss = 6,
                      project = 24, wait_status = 25, array_index = 29, max_total_memory = 30, exit_info = 38,
                      description = 52;
}

// Typed access to the fields of one record. String fields still include their quotes.
class AcctFields {
 public:
  explicit AcctFields(std::span<const std::string_view> fields) : fields_(fields) {}

  [[nodiscard]] std::span<const std::string_view> fields() const { return fields_; }
  [[nodiscard]] bool is_text(std::size_t field_index) const {
    return field_index < fields_.size() && fields_[field_index].starts_with('"');
  }
  [[nodiscard]] std::optional<double> get_number(std::size_t field_index) const {
    return field_index < fields_.size() ? parse_double(fields_[field_index]) : std::nullopt;
  }

  // LSF writes -1 for unknown usage, which is clamped to 0.
  [[nodiscard]] double get_amount(std::size_t field_index) const {
    return std::clamp<double>(get_number(field_index).value_or(0), 0, unbounded);
  }
  [[nodiscard]] std::int64_t get_count(std::size_t field_index) const {
    return static_cast<std::int64_t>(get_amount(field_index));
  }

  [[nodiscard]] std::string get_text(std::size_t field_index) const {
    std::string result;
    const std::string_view quoted = is_text(field_index) ? fields_[field_index] : "";
    for (std::size_t position = 1; position + 1 < quoted.size(); position += quoted[position] == '"' ? 2 : 1)
      result += quoted[position];
    return result;
  }

  // Removes a length field and that many fields from the front, and returns the latter.
  AcctFields pop_list() {
    const auto rest = fields_.subspan(std::min<std::size_t>(1, fields_.size()));
    const std::size_t size = get_number(0) ? std::min<std::size_t>(get_count(0), rest.size()) : rest.size();
    fields_ = rest.subspan(size);
    return AcctFields(rest.first(size));
  }

 private:
  std::span<const std::string_view> fields_;
};

// A quote inside a string is doubled, so a space is a separator only after an even number of quotes.
void split_acct_record(std::string_view record, std::vector<std::string_view>& fields) {
  fields.clear();
  bool quoted = false;
  for (std::size_t start = 0, position = 0; position <= record.size(); ++position) {
    if (position < record.size() && record[position] == '"') quoted = !quoted;
    if (position < record.size() && (quoted || !is_space(record[position]))) continue;
    if (position > start) fields.push_back(record.substr(start, position - start));
    start = position + 1;
  }
}

// The codes are the TERM_* constants of lsbatch.h. volclava has no exitInfo field.
Outcome parse_acct_outcome(const AcctFields& tail, bool has_exit_info) {
  constexpr std::int64_t done_status_bit = 64;
  if ((tail.get_count(acct_tail::status) & done_status_bit) != 0) return Outcome::completed;
  const auto is_one_of = [&](std::initializer_list<std::int64_t> codes) {
    return has_exit_info && std::ranges::count(codes, tail.get_count(acct_tail::exit_info)) > 0;
  };
  if (is_one_of({16, 20})) return Outcome::out_of_memory;  // the memory or swap limit
  if (is_one_of({5, 6, 12})) return Outcome::timed_out;    // the run limit, deadline or CPU limit
  if (is_one_of({1, 10, 11})) return Outcome::requeued;    // preemption or brequeue
  return is_one_of({8, 9, 14, 15}) ? Outcome::cancelled : Outcome::failed;
}

// The kernel's OOM killer sends SIGKILL, which a shell reports as exit status 137. 17 is TERM_EXTERNAL_SIGNAL.
KillSource parse_kill_source(const AcctFields& tail, bool has_exit_info, Outcome outcome) {
  const std::int64_t wait_status = tail.get_count(acct_tail::wait_status);
  const bool was_signalled =
      wait_status == 9 || wait_status == 137 << 8 || (has_exit_info && tail.get_count(acct_tail::exit_info) == 17);
  return outcome == Outcome::failed && was_signalled ? KillSource::external_signal : KillSource::user_limit;
}

// `hosts` has one entry per slot, or entries of the form "16*host".
std::int64_t count_distinct_hosts(const AcctFields& hosts) {
  std::set<std::string_view> names;
  for (const std::string_view host : hosts.fields())
    names.insert(host.substr(host.find_last_of("*\"", host.size() - 2) + 1));
  return std::max<std::int64_t>(1, std::ssize(names));
}

// The index of the job description differs between LSF releases, so all fields from exit_info on are searched for a
// stamp.
std::string find_acct_description(const AcctFields& tail) {
  for (std::size_t field_index = acct_tail::exit_info; field_index < tail.fields().size(); ++field_index) {
    if (tail.fields()[field_index].contains("snugjob:") && find_stamp(tail.get_text(field_index)))
      return tail.get_text(field_index);
  }
  return tail.is_text(acct_tail::description - 1) ? tail.get_text(acct_tail::description) : "";
}

void add_acct_request(const lsf::JobOptions& options, const lsf::ClusterSettings& settings, FinishedJob& job) {
  Job submitted = lsf::to_job(options, settings, Catalog());
  Request& request = submitted.request;
  job.identity = std::move(submitted.identity);
  request.min_nodes = job.node_count;
  if (request.memory && !submitted.heterogeneous) job.requested_memory = get_total_memory(request);
}

// max_total_memory is sampled and misses short jobs, and max_process_rss covers only one process. Both underestimate
// the peak, so the larger is used.
void add_acct_usage(const AcctFields& tail, std::size_t shift, FinishedJob& job) {
  const double peak_kib =
      std::max(tail.get_amount(acct_tail::max_process_rss), tail.get_amount(acct_tail::max_total_memory - shift));
  if (peak_kib > 0) job.peak_memory = round_up_mib(peak_kib / 1024);
  const double cpu_seconds = tail.get_amount(acct_tail::user_time) + tail.get_amount(acct_tail::system_time);
  if (cpu_seconds > 0 && job.end_time > job.start_time) job.mean_cpus = cpu_seconds / (job.end_time - job.start_time);
}

void accept_acct_record(std::span<const std::string_view> fields, std::int64_t line, JobSink& sink) {
  const AcctFields head(fields);
  AcctFields tail(fields.subspan(std::min(acct_head::host_lists, fields.size())));
  tail.pop_list();
  const AcctFields hosts = tail.pop_list();
  const std::size_t shift = tail.is_text(acct_tail::array_index - 1) ? 0 : 1;
  if (!head.get_number(acct_head::start) || !tail.is_text(acct_tail::project) ||
      !tail.get_number(acct_tail::max_total_memory - shift + 1)) {
    return sink.skip(skip_reason::unreadable, line);
  }
  if (head.get_amount(acct_head::start) == 0) return sink.skip(skip_reason::never_started, line);

  const std::int64_t array_index = tail.get_count(acct_tail::array_index - shift);
  FinishedJob job{.id = std::string(fields[acct_head::id]) + (array_index > 0 ? std::format("[{}]", array_index) : ""),
                  .account = tail.get_text(acct_tail::project),
                  .partition = head.get_text(acct_head::queue),
                  .submit_time = head.get_amount(acct_head::submit),
                  .start_time = head.get_amount(acct_head::start),
                  .end_time = head.get_amount(acct_head::end),
                  .outcome = parse_acct_outcome(tail, shift == 0),
                  .node_count = count_distinct_hosts(hosts),
                  .requested_cpus = Cpus{std::max<std::int64_t>(1, head.get_count(acct_head::slots))}};
  const lsf::JobOptions options{.name = tail.get_text(acct_tail::name),
                                .description = find_acct_description(tail),
                                .requirement = head.get_text(acct_head::requirement),
                                .min_tasks = std::string(fields[acct_head::slots]),
                                .command = tail.get_text(acct_tail::command)};
  add_acct_request(options, sink.lsf_settings, job);
  job.identity.user = head.get_text(acct_head::user);
  add_acct_usage(tail, shift, job);
  accept_annotated_job(job, parse_annotations(options.description), sink, line,
                       parse_kill_source(tail, shift == 0, job.outcome));
}

}  // namespace

bool is_lsb_acct_record(std::string_view line) {
  line = trim(line);
  return (line.starts_with("\"JOB_") || line.starts_with("\"EVENT_")) && line.contains("\" \"");
}

void read_lsb_acct(InputStream& input, JobSink& sink) {
  std::string record;
  std::int64_t first_line = 0;
  bool in_string = false;
  std::vector<std::string_view> fields;
  const auto flush_record = [&] {
    split_acct_record(record, fields);
    if (!fields.empty() && fields.front() == job_finish_tag) {
      accept_acct_record(fields, first_line, sink);
    } else if (!fields.empty() && !is_lsb_acct_record(record)) {
      sink.skip(skip_reason::unreadable, first_line);
    }
    record.clear();
    in_string = false;
  };
  while (const auto line = input.read_line()) {
    // A string may contain newlines but no unescaped quote, so a line that starts with "JOB_FINISH" inside a string
    // means that the previous record was truncated.
    if (!in_string || line->starts_with(job_finish_tag) || record.size() > InputStream::max_line_length) flush_record();
    if (record.empty()) first_line = input.line_number();
    record.append(*line).append("\n");
    if (std::ranges::count(*line, '"') % 2 != 0) in_string = !in_string;
  }
  flush_record();
}

}  // namespace snugjob
