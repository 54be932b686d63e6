#include "accounting/sacct/json.hpp"

#include <algorithm>
#include <format>

#include "accounting/sacct/job_usage.hpp"
#include "base/strings.hpp"
#include "formats/json_stream.hpp"

namespace snugjob {
namespace {

// `path` is a dot-separated list of keys. Returns null for a missing member, because the schema differs between Slurm
// releases.
const Json::Value& get_sacct_member(const Json::Value& root, std::string_view path) {
  const Json::Value* value = &root;
  while (!path.empty()) {
    const auto [key, rest] = split_once(path, '.');
    value = value->isObject() ? value->find(key.data(), key.data() + key.size()) : nullptr;
    if (value == nullptr) return Json::Value::nullSingleton();
    path = rest;
  }
  return *value;
}

std::string get_sacct_string(const Json::Value& root, std::string_view path) {
  const Json::Value& value = get_sacct_member(root, path);
  return value.isString() ? value.asString() : "";
}

// Since Slurm 23.02, many numbers are wrapped as {"set": true, "infinite": false, "number": 1}.
std::optional<std::int64_t> get_sacct_integer(const Json::Value& root, std::string_view path) {
  const Json::Value& value = get_sacct_member(root, path);
  const Json::Value& number = get_sacct_member(value, "set") == true ? get_sacct_member(value, "number") : value;
  if (!number.isInt64() || number.asInt64() < 0 || number.asInt64() > unbounded) return {};
  return number.asInt64();
}

double get_sacct_double(const Json::Value& root, std::string_view path) {
  return static_cast<double>(get_sacct_integer(root, path).value_or(0));
}

template <typename Amount = std::int64_t>
std::optional<Amount> get_sacct_tres(const Json::Value& root, std::string_view path, std::string_view type) {
  for (const Json::Value& entry : get_sacct_member(root, path)) {
    const auto count = get_sacct_integer(entry, "count");
    if (count > 0 && get_sacct_string(entry, "type") == type) return Amount{*count};
  }
  return {};
}

// AccountingStorageTRES may track "gpu", its types such as "gpu:a100", or both.
std::int64_t get_sacct_gpu_count(const Json::Value& job) {
  std::int64_t untyped_count = 0, typed_count = 0;
  for (const Json::Value& entry : get_sacct_member(job, "tres.allocated")) {
    if (get_sacct_string(entry, "type") != "gres") continue;
    const std::string name = get_sacct_string(entry, "name");
    const std::int64_t count = get_sacct_integer(entry, "count").value_or(0);
    if (name == "gpu") untyped_count = count;
    if (name.starts_with("gpu:")) typed_count = std::min(typed_count + count, unbounded);
  }
  return std::max(untyped_count, typed_count);
}

// `state` is a string in Slurm 22.05. Later it is a list of the state and its flags, such as PENDING and REQUEUED.
std::optional<Outcome> parse_sacct_outcome(const Json::Value& state) {
  if (state.isString()) return parse_outcome(state.asString());
  for (const Json::Value& name : state) {
    if (const auto outcome = parse_outcome(get_sacct_string(name, ""))) return outcome;
  }
  return {};
}

// Uses the format of sacct's JobID column: "12", "12_3" (array task) or "12+1" (heterogeneous component).
std::string format_sacct_job_id(const Json::Value& job) {
  const auto array_id = get_sacct_integer(job, "array.job_id"), task_id = get_sacct_integer(job, "array.task_id");
  if (array_id > 0 && task_id) return std::format("{}_{}", *array_id, *task_id);
  const auto leader_id = get_sacct_integer(job, "het.job_id"), offset = get_sacct_integer(job, "het.job_offset");
  if (leader_id > 0 && offset) return std::format("{}+{}", *leader_id, *offset);
  return std::to_string(get_sacct_integer(job, "job_id").value_or(0));
}

// In a step, "tres.requested" holds the measured usage (TRESUsageIn*), not the request.
SacctStep parse_sacct_json_step(const Json::Value& step) {
  const auto get_memory_mib = [&](std::string_view path) {
    return static_cast<double>(get_sacct_tres(step, path, "mem").value_or(0)) / (1024 * 1024);
  };
  const std::string id = get_sacct_string(step, "step.id");
  const auto outcome = parse_sacct_outcome(get_sacct_member(step, "state"));
  return {.spans_job = id.ends_with("batch") || id.ends_with("extern") || id.ends_with("interactive"),
          .out_of_memory = outcome == Outcome::out_of_memory,
          .finished = outcome.has_value(),
          .start = get_sacct_double(step, "time.start"),
          .end = get_sacct_double(step, "time.end"),
          .node_count = std::max<std::int64_t>(1, get_sacct_integer(step, "nodes.count").value_or(1)),
          .task_count = std::max<std::int64_t>(1, get_sacct_integer(step, "tasks.count").value_or(1)),
          .max_task_mib = get_memory_mib("tres.requested.max"),
          .total_task_mib = get_memory_mib("tres.requested.total")};
}

SacctRecord parse_sacct_json_record(const Json::Value& job) {
  SacctRecord record{.job = {.id = format_sacct_job_id(job),
                             .raw_id = std::to_string(get_sacct_integer(job, "job_id").value_or(0)),
                             .identity = {get_sacct_string(job, "user"), get_sacct_string(job, "name"),
                                          get_sacct_string(job, "comment.job")},
                             .account = get_sacct_string(job, "account"),
                             .partition = get_sacct_string(job, "partition"),
                             .submit_time = get_sacct_double(job, "time.submission"),
                             .start_time = get_sacct_double(job, "time.start"),
                             .end_time = get_sacct_double(job, "time.end"),
                             .node_count = get_sacct_tres(job, "tres.allocated", "node").value_or(1),
                             .gpu_count = get_sacct_gpu_count(job),
                             .requested_cpus = get_sacct_tres<Cpus>(job, "tres.requested", "cpu"),
                             .requested_memory = get_sacct_tres<MiB>(job, "tres.requested", "mem")},
                     .outcome = parse_sacct_outcome(get_sacct_member(job, "state.current")),
                     .allocated_memory = get_sacct_tres<MiB>(job, "tres.allocated", "mem"),
                     .run_seconds = get_sacct_double(job, "time.elapsed"),
                     .admin_comment = get_sacct_string(job, "comment.administrator")};
  for (const char* key : {"sluid", "original_sluid"}) add_sluid(record.job, get_sacct_string(job, key));
  // Slurm 22.05 prints the 32-bit sentinels NO_VAL and INFINITE as plain numbers.
  constexpr std::int64_t no_value = 0xfffffffe;
  if (record.job.start_time >= no_value) record.job.start_time = 0;
  if (const auto limit = get_sacct_integer(job, "time.limit"); limit > 0 && limit < no_value) {
    record.job.requested_time = minutes(*limit);
  } else if (limit == no_value + 1 || get_sacct_member(job, "time.limit.infinite") == true) {
    record.job.requested_time = Seconds{unbounded};
  }
  // CPU time is summed over the steps, because the job's own time.total is 0 in Slurm 22.05.
  for (const Json::Value& step : get_sacct_member(job, "steps")) {
    record.steps.push_back(parse_sacct_json_step(step));
    record.cpu_seconds +=
        get_sacct_double(step, "time.total.seconds") + get_sacct_double(step, "time.total.microseconds") / 1e6;
  }
  return record;
}

}  // namespace

void read_sacct_json(InputStream& input, JobSink& sink) {
  for_each_json_item(input, "jobs", [&](const Json::Value& job, std::int64_t line) {
    if (!get_sacct_integer(job, "job_id")) return sink.skip(skip_reason::unreadable, line);
    SacctRecord record = parse_sacct_json_record(job);
    record.line = line;
    accept_sacct_record(record, sink);
  });
}

}  // namespace snugjob
