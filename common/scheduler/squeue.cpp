#include "scheduler/squeue.hpp"

#include <algorithm>
#include <array>
#include <format>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "slurm/sbatch/job_description.hpp"
#include "slurm/values.hpp"

namespace snugjob {
namespace {

// Linux limits one argument to 128 KiB, which the task list of a sparse array can exceed.
constexpr std::size_t max_array_id_length = 100'000;

// Up to Slurm 26.05, `squeue --array` omits the last of six or more evenly spaced tasks, as in --array=1-19:2.
constexpr std::size_t min_incomplete_range_count = 5;

// A Slurm release that lacks a field (ExcNodes and Exclusive are recent) prints a warning and an empty value.
constexpr auto squeue_fields = std::to_array<std::string_view>({
    "JobArrayId",   "JobId",       "ArrayTaskId",  "HetJobId",      "State",           "Reason",        "UserName",
    "Account",      "Name",        "Comment",      "admin_comment", "SubmitTime",      "StartTime",     "EndTime",
    "NodeList",     "BatchFlag",   "Requeue",      "Licenses",      "Deadline",        "Partition",     "QOS",
    "Reservation",  "NumNodes",    "MaxNodes",     "NumTasks",      "NumCPUs",         "NTPerNode",     "NTPerCore",
    "CoreSpec",     "CPUsPerTask", "MinCPUs",      "Sockets",       "Cores",           "Threads",       "MinMemory",
    "MinTmpDisk",   "TimeLimit",   "MinTime",      "OverSubscribe", "Exclusive",       "Feature",       "ReqNodes",
    "ExcNodes",     "tres-alloc",  "tres-per-job", "tres-per-node", "tres-per-socket", "tres-per-task", "cpus-per-tres",
    "mem-per-tres",
});

// Resolves a field name to its index at compile time, so that a misspelt name fails to compile.
struct SqueueField {
  consteval SqueueField(const char* name) {
    while (squeue_fields.at(index) != name) ++index;
  }
  std::size_t index = 0;
};

struct SqueueRow {
  std::array<std::string_view, squeue_fields.size()> cells;

  [[nodiscard]] std::string_view get_view(SqueueField field) const {
    const std::string_view cell = trim(cells.at(field.index));
    return cell == "(null)" || cell == "N/A" ? std::string_view() : cell;
  }
  [[nodiscard]] std::string get_text(SqueueField field) const { return std::string(get_view(field)); }
  [[nodiscard]] double get_timestamp(SqueueField field) const {
    return slurm::parse_timestamp(get_view(field)).value_or(0);
  }

  // squeue prints an unset count as 0, as non-numeric text, or as the 16-bit or 32-bit NO_VAL or INFINITE.
  [[nodiscard]] std::optional<std::int64_t> get_count(SqueueField field) const {
    const auto number = parse_integer(get_view(field));
    return number > 0 && number < 0xfffffffe && number != 0xfffe && number != 0xffff ? number : std::nullopt;
  }

  // For a pending job NumNodes is only an estimate; the node count in tres-alloc is the requested minimum.
  [[nodiscard]] std::int64_t get_min_nodes() const {
    return parse_integer(slurm::find_tres_value(get_view("tres-alloc"), "node")).value_or(1);
  }
};

MiB parse_squeue_size(std::string_view text) {
  return round_up_mib(parse_mebibytes(text, UnitBase::binary).value_or(0));
}

// MinMemory does not show whether it is per node or per CPU, so this infers it from the total in tres-alloc.
std::optional<MemoryRequest> parse_listed_memory(const SqueueRow& row, const std::optional<Stamp>& stamp) {
  const std::string_view tres = row.get_view("tres-alloc");
  const MiB amount = parse_squeue_size(row.get_view("MinMemory"));
  const std::int64_t node_count = row.get_min_nodes();
  if (amount == MiB{0}) return {};
  if (parse_squeue_size(slurm::find_tres_value(tres, "mem")) > amount * node_count)
    return MemoryRequest{amount, Per::cpu};
  const bool has_one_cpu_per_node = parse_integer(slurm::find_tres_value(tres, "cpu")) == node_count;
  return MemoryRequest{
      amount, has_one_cpu_per_node && stamp && stamp->requested_memory ? stamp->requested_memory->per : Per::node};
}

// MaxNodes repeats NumNodes for a job without a maximum, so it is trusted only if the two differ. The exception is a
// job stamped for lending, which the hook selects only for single-node jobs.
std::optional<std::int64_t> parse_listed_max_nodes(const SqueueRow& row, const std::optional<Stamp>& stamp) {
  const auto max_nodes = row.get_count("MaxNodes");
  const bool is_known_single = stamp && stamp->limit_mode == LimitMode::lend && max_nodes == 1;
  return max_nodes != row.get_count("NumNodes") || is_known_single ? max_nodes : std::nullopt;
}

Request parse_listed_request(const SqueueRow& row, const std::optional<Stamp>& stamp) {
  // For a job without a task count, NumTasks equals the node count.
  const auto task_count = row.get_count("NumTasks") > row.get_min_nodes() ? row.get_count("NumTasks") : std::nullopt;
  const MiB scratch = parse_squeue_size(row.get_view("MinTmpDisk"));
  return slurm::make_request({
      .partition = row.get_text("Partition"),
      .min_nodes = row.get_min_nodes(),
      .max_nodes = parse_listed_max_nodes(row, stamp),
      .num_tasks = task_count,
      .ntasks_per_node = row.get_count("NTPerNode"),
      .ntasks_per_core = row.get_count("NTPerCore"),
      .cpus_per_task = row.get_count("CPUsPerTask"),
      .pn_min_cpus = row.get_count("MinCPUs"),
      .sockets_per_node = row.get_count("Sockets"),
      .cores_per_socket = row.get_count("Cores"),
      .threads_per_core = row.get_count("Threads"),
      .pn_min_memory = parse_listed_memory(row, stamp),
      .pn_min_tmp_disk = scratch > MiB{0} ? std::optional(scratch) : std::nullopt,
      .time_limit = slurm::parse_time_limit(row.get_view("TimeLimit")),
      .time_min = slurm::parse_time_limit(row.get_view("MinTime")),
      .tres_per_job = row.get_text("tres-per-job"),
      .tres_per_node = row.get_text("tres-per-node"),
      .tres_per_socket = row.get_text("tres-per-socket"),
      .tres_per_task = row.get_text("tres-per-task"),
      .cpus_per_tres = row.get_text("cpus-per-tres"),
      .mem_per_tres = row.get_text("mem-per-tres"),
      .features = row.get_text("Feature"),
      .req_nodes = row.get_text("ReqNodes"),
      .exc_nodes = row.get_text("ExcNodes"),
      .qos = row.get_text("QOS"),
      .reservation = row.get_text("Reservation"),
      .account = row.get_text("Account"),
      .licenses = row.get_text("Licenses"),
      // In releases that have the Exclusive field, OverSubscribe is NO for every ordinary job.
      .exclusive = row.get_view("Exclusive").empty() ? row.get_view("OverSubscribe") == "NO"
                                                     : row.get_view("Exclusive") == "NODE",
      .overcommit = row.get_count("NumCPUs") <
                    saturating_multiply(task_count.value_or(0), row.get_count("CPUsPerTask").value_or(1)),
      .core_spec = row.get_count("CoreSpec").has_value(),
      .has_other_layout = true,
  });
}

ListedJob parse_listed_job(const SqueueRow& row) {
  ListedJob listed{.id = row.get_text("JobArrayId"),
                   .raw_id = row.get_text("JobId"),
                   .annotations = parse_annotations(row.get_text("admin_comment")),
                   .nodes = row.get_text("NodeList"),
                   .submit_time = row.get_timestamp("SubmitTime"),
                   .min_cpus_per_node = {row.get_count("MinCPUs").value_or(1)}};
  listed.job = {.identity = {row.get_text("UserName"), row.get_text("Name"), row.get_text("Comment")},
                .account = row.get_text("Account"),
                .request = parse_listed_request(row, listed.annotations.stamp),
                .requeue = row.get_count("Requeue").has_value(),
                .interactive = !row.get_count("BatchFlag"),
                .heterogeneous = row.get_count("HetJobId").has_value(),
                .has_licenses = !row.get_view("Licenses").empty(),
                .has_deadline = row.get_timestamp("Deadline") > 0};
  listed.job.request.user = listed.job.identity.user;

  const std::string_view state = row.get_view("State");
  if (state == "PENDING" || state.starts_with("REQUEUE") || state == "SPECIAL_EXIT" || state == "RESV_DEL_HOLD") {
    listed.pending_reason = row.get_text("Reason");
    return listed;
  }
  listed.outcome = parse_outcome(state);
  listed.state = listed.outcome || state == "COMPLETING" ? JobState::finished : JobState::running;
  if (!listed.nodes.empty()) listed.start_time = row.get_timestamp("StartTime");
  if (listed.outcome) listed.end_time = row.get_timestamp("EndTime");
  return listed;
}

}  // namespace

std::string SqueueReader::build_format() const {
  std::vector<std::string> fields;
  fields.reserve(squeue_fields.size());
  for (const std::string_view name : squeue_fields) fields.push_back(std::format("{}:0{}", name, delimiter_));
  return join(fields, ",") + get_row_terminator();
}

void SqueueReader::feed(std::string_view chunk) {
  const std::string row_end = get_row_terminator() + "\n";
  buffer_ += chunk;
  std::size_t start = 0;
  for (std::size_t end = 0; (end = buffer_.find(row_end, start)) != std::string::npos; start = end + row_end.size()) {
    add_row(std::string_view(buffer_).substr(start, end - start));
  }
  buffer_.erase(0, start);
}

void SqueueReader::add_row(std::string_view text) {
  SqueueRow row;
  for (std::string_view& cell : row.cells) {
    const std::size_t end = text.find(delimiter_);
    if (end == std::string_view::npos) {
      throw SchedulerError("squeue", std::format("row has fewer than the {} requested fields", squeue_fields.size()));
    }
    cell = text.substr(0, end);
    text.remove_prefix(end + delimiter_.size());
  }
  const auto task_id = parse_integer(row.get_view("ArrayTaskId"));
  if (!task_id || *task_id < 0) return jobs_.push_back(parse_listed_job(row));

  const auto [entry, is_new] = arrays_.try_emplace(row.get_text("JobId"), ArrayEntry{jobs_.size()});
  auto& [job_index, task_ranges] = entry->second;
  if (is_new) {
    jobs_.push_back(parse_listed_job(row));
  } else {
    ++jobs_[job_index].job.array_size;
  }
  if (is_new || task_ranges.back().second != *task_id - 1) task_ranges.emplace_back(*task_id, *task_id);
  task_ranges.back().second = *task_id;
}

std::vector<ListedJob> SqueueReader::finish() {
  if (!trim(buffer_).empty()) throw SchedulerError("squeue", "last row is truncated: " + sanitize_text(buffer_));
  std::unordered_map<std::string, std::size_t> record_counts;  // by array id
  for (const auto& [raw_id, entry] : arrays_) ++record_counts[get_submission_id(jobs_[entry.job_index].id)];
  for (const auto& [raw_id, entry] : arrays_) {
    ListedJob& listed = jobs_[entry.job_index];
    if (listed.job.array_size == 1) continue;
    std::vector<std::string> ranges;
    for (const auto& [first, last] : entry.task_ranges) {
      ranges.push_back(first == last ? std::to_string(first) : std::format("{}-{}", first, last));
    }
    const std::string array_id = get_submission_id(listed.id);
    listed.id = std::format("{}_[{}]", array_id, join(ranges, ","));
    // scontrol takes no step in a range, and an update of only some tasks makes slurmctld split the record into one per
    // task. The array's own id covers them all if the array has no other record.
    if (record_counts[array_id] > 1) {
      listed.safe_to_resize = listed.id.size() <= max_array_id_length;
    } else if (ranges.size() >= min_incomplete_range_count) {
      listed.id = array_id;
    }
  }
  return std::move(jobs_);
}

}  // namespace snugjob
