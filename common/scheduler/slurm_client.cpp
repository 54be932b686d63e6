#include "scheduler/slurm_client.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <format>
#include <map>
#include <random>
#include <ranges>
#include <set>

#include "accounting/sacct/table.hpp"
#include "base/run_or_warn.hpp"
#include "base/strings.hpp"
#include "os/clock.hpp"
#include "os/process.hpp"
#include "scheduler/live_catalog.hpp"
#include "scheduler/squeue.hpp"
#include "site/catalog_loader.hpp"
#include "slurm/values.hpp"

namespace snugjob {
namespace {

constexpr std::size_t max_slurm_ids_per_call = 200;
constexpr std::size_t max_id_bytes_per_call = 120'000;  // Linux limits one argument to 128 KiB
constexpr Seconds initial_lookback = days(7);

// slurmctld sends job records to slurmdbd asynchronously, so they can arrive late.
constexpr Seconds accounting_overlap = minutes(5);

// squeue and sacct do not escape fields, so the delimiter is random: a user cannot predict it and put it in a job name.
std::string make_random_delimiter() {
  constexpr std::string_view alphabet = "!#&*+=@^~";
  std::random_device random;
  std::string delimiter = "<";
  while (delimiter.size() < 20) delimiter += alphabet[random() % alphabet.size()];
  return delimiter + ">";
}

std::vector<std::vector<std::string>> split_into_batches(const std::vector<std::string>& ids) {
  std::vector<std::vector<std::string>> batches;
  std::size_t byte_count = 0;
  for (const std::string& id : ids) {
    byte_count += id.size() + 1;
    if (batches.empty() || batches.back().size() == max_slurm_ids_per_call || byte_count > max_id_bytes_per_call) {
      batches.emplace_back();
      byte_count = id.size() + 1;
    }
    batches.back().push_back(id);
  }
  return batches;
}

// Whether `message` means that the job started or finished after it was listed.
bool is_state_race_error(std::string_view message) {
  return message.contains("no longer pending") || message.contains("already finished") ||
         message.contains("Invalid job id");
}

using IdsByArguments = std::map<std::vector<std::string>, std::vector<std::string>>;

// Returns the ids of `batch` that a line of scontrol's stderr is about. The line is "MESSAGE for job ID" or, for some
// tasks of an array, "ID: MESSAGE". A line that names no job of `batch` is about all of them.
std::vector<std::string> find_failed_ids(std::string_view line, const std::vector<std::string>& batch) {
  constexpr std::string_view id_prefix = " for job ";
  const std::size_t position = line.rfind(id_prefix);
  const std::string_view named_id =
      position == std::string_view::npos ? split_once(line, ':').first : line.substr(position + id_prefix.size());
  if (std::ranges::contains(batch, named_id)) return {std::string(named_id)};
  std::vector<std::string> ids = batch;
  std::erase_if(ids, [&](const std::string& id) { return get_submission_id(id) != get_submission_id(named_id); });
  return ids.empty() ? batch : ids;
}

// Returns the error messages, which are empty if scontrol updated every job of `batch`.
std::vector<std::string> run_batch_update(const std::vector<std::string>& arguments,
                                          const std::vector<std::string>& batch) {
  Process scontrol{{"scontrol"}};
  scontrol.arguments.append_range(arguments);
  scontrol.arguments.insert(std::ranges::find(scontrol.arguments, "update") + 1, "JobId=" + join(batch, ","));
  const ProcessResult result = run_process(scontrol);
  if (result.status == 0) return {};
  std::vector<std::string> error_lines = split_tokens(result.errors, "\n");
  if (error_lines.empty()) return {std::format("exit status {}", result.status)};
  // Slurm 22.05 also lists the tasks of an array that it did update.
  std::erase_if(error_lines, [](const std::string& line) { return line.ends_with(": No error"); });
  return error_lines;
}

// Runs scontrol with each list of arguments for its jobs, and adds to `failures`. Returns the ids that failed for
// another reason than a change of state.
std::set<std::string> run_job_updates(const IdsByArguments& updates, ResizeFailures& failures) {
  std::set<std::string> refused_ids;
  for (const auto& [arguments, ids] : updates) {
    for (const std::vector<std::string>& batch : split_into_batches(ids)) {
      for (const std::string& line : run_batch_update(arguments, batch)) {
        const std::vector<std::string> failed_ids = find_failed_ids(line, batch);
        failures.job_ids.insert_range(failed_ids);
        if (is_state_race_error(line)) continue;
        failures.errors.push_back("scontrol: " + sanitize_text(line, 400));
        refused_ids.insert_range(failed_ids);
      }
    }
  }
  return refused_ids;
}

// Finds `name` in the "Name = value" lines of `scontrol show config`.
std::string_view find_config_value(std::string_view config_output, std::string_view name) {
  for (const std::string_view line : split(config_output, '\n')) {
    const auto [key, value] = split_once(line, '=');
    if (trim(key) == name) return trim(value);
  }
  return {};
}

// Parses JobAcctGatherFrequency: "30" or "task=30,energy=60". 0 disables sampling and maps to `unbounded`.
std::optional<Seconds> parse_task_sampling_interval(std::string_view frequency) {
  for (const std::string_view entry : split(frequency, ',')) {
    const auto seconds = parse_integer(entry.starts_with("task=") ? entry.substr(5) : entry);
    if (seconds) return Seconds{*seconds == 0 ? unbounded : *seconds};
  }
  return {};
}

// Reads the jobs that ended in [from, to].
void read_sacct_window(std::time_t from, std::time_t to, std::string_view columns, JobSink& sink,
                       const std::string& user_option = "--allusers") {
  const auto format_timestamp = [](std::time_t time) {
    return std::format("{:%FT%T}", std::chrono::sys_seconds(std::chrono::seconds(time)));
  };
  InputStream output(
      "sacct",
      capture_output({.arguments = {"sacct", user_option, "--duplicates", "--parsable2", "--noconvert",
                                    "--state=CD,F,TO,OOM,CA,NF,PR,RQ,DL", "--starttime=" + format_timestamp(from),
                                    "--endtime=" + format_timestamp(to), "--delimiter=" + make_random_delimiter(),
                                    std::format("--format={}", columns)},
                      .environment = {"TZ=UTC", "SLURM_TIME_FORMAT=%s"}}));
  read_sacct_table(output, sink);
}

constexpr auto finished_job_fields =
    std::to_array<std::string_view>({"JobID", "User", "JobName", "State", "AdminComment", "AllocTRES", "ReqTRES"});

ListedJob parse_finished_job(const std::array<std::string, finished_job_fields.size()>& cells) {
  const auto& [id, user, name, state, annotations, allocated, requested] = cells;
  const std::string& tres = allocated.empty() ? requested : allocated;
  const auto get_tres_count = [&](std::string_view resource) {
    return parse_integer(slurm::find_tres_value(tres, resource)).value_or(1);
  };
  ListedJob listed{.id = id,
                   .job = {.identity = {user, name}},
                   .state = JobState::finished,
                   .annotations = parse_annotations(annotations),
                   .outcome = parse_outcome(state)};
  listed.job.request = {.min_nodes = get_tres_count("node"), .task_count = get_tres_count("cpu")};
  if (const auto memory = parse_mebibytes(slurm::find_tres_value(tres, "mem"), UnitBase::binary))
    listed.job.request.memory = MemoryRequest{round_up_mib(*memory), Per::job};
  return listed;
}

}  // namespace

std::vector<ListedJob> SlurmClient::list_jobs(const std::optional<std::string>& id) {
  SqueueReader reader(make_random_delimiter());
  // The format is passed in the environment, where other users cannot read the delimiter. The caller's SQUEUE_* filters
  // are unset.
  Process squeue{.arguments = {"squeue", "--all", "--array", "--local", "--noheader", "--noconvert", "--states=all",
                               "--sort=-p,i"},
                 .environment = {"SQUEUE_FORMAT2=" + reader.build_format(), "SLURM_TIME_FORMAT=%s", "SQUEUE_FORMAT",
                                 "SQUEUE_PRIORITY", "SQUEUE_ACCOUNT", "SQUEUE_NAMES", "SQUEUE_LICENSES",
                                 "SQUEUE_PARTITION", "SQUEUE_QOS", "SQUEUE_USERS"}};
  squeue.on_output = [&](std::string_view chunk) { reader.feed(chunk); };
  if (id) squeue.arguments.push_back("--jobs=" + *id);
  try {
    capture_output(squeue);
  } catch (const Error& error) {
    if (!id || !std::string_view(error.what()).contains("Invalid job id specified")) throw;
  }
  return reader.finish();
}

std::vector<ListedJob> SlurmClient::resample_jobs(const std::vector<std::string>& ids) {
  // squeue compares every job with every id.
  constexpr std::size_t max_id_count = 1000;
  const auto submission_ids = ids | std::views::transform(get_submission_id) | std::ranges::to<std::set>();
  if (submission_ids.size() > max_id_count) return sample_jobs();
  return list_jobs(join({std::from_range, submission_ids}, ","));
}

std::vector<ListedJob> SlurmClient::list_finished_jobs(const std::string& id) {
  const std::string delimiter = make_random_delimiter();
  const std::string output = capture_output(
      {{"sacct", "--jobs=" + id, "--allusers", "--allocations", "--noheader", "--parsable", "--noconvert",
        "--delimiter=" + delimiter,
        std::format("--format={}", join({finished_job_fields.begin(), finished_job_fields.end()}, ","))}});
  std::vector<ListedJob> jobs;
  std::array<std::string, finished_job_fields.size()> cells;
  std::size_t cell_count = 0;
  for (std::size_t start = 0, end = 0; (end = output.find(delimiter, start)) != std::string::npos;
       start = end + delimiter.size()) {
    cells.at(cell_count++ % cells.size()) = trim(std::string_view(output).substr(start, end - start));
    if (cell_count % cells.size() == 0) jobs.push_back(parse_finished_job(cells));
  }
  return jobs;
}

// The stamp goes first, since it covers both amounts. The memory is set in the owner's name, because an operator's
// update would exempt the job from every QOS and association limit on memory. Slurm refuses MinCPUsNode unless the job
// is pending, and stops there; from 26.05 it would apply the memory alone to a running job, as a hard limit.
ResizeFailures SlurmClient::resize_jobs(const std::vector<ResizeRequest>& requests) {
  IdsByArguments stamp_updates;
  IdsByArguments memory_updates;
  for (const auto& [job, memory, annotations] : requests) {
    const auto* const key = memory.per == Per::cpu ? "MinMemoryCPU" : "MinMemoryNode";
    stamp_updates[{"update", "AdminComment=" + annotations}].push_back(job->id);
    memory_updates[{"--uid=" + job->job.identity.user, "update",
                    std::format("MinCPUsNode={}", job->min_cpus_per_node.value),
                    std::format("{}={}", key, memory.amount.value)}]
        .push_back(job->id);
  }
  ResizeFailures failures;
  const std::set<std::string> unstamped_ids = run_job_updates(stamp_updates, failures);
  for (auto& [arguments, ids] : memory_updates)
    std::erase_if(ids, [&](const std::string& id) { return unstamped_ids.contains(id); });
  run_job_updates(memory_updates, failures);
  return failures;
}

std::optional<LendingEvidence> SlurmClient::fetch_lending_evidence() {
  const auto slurm_conf = find_system_slurm_conf();
  return slurm_conf ? fetch_slurm_lending_evidence(*slurm_conf, slurm::FitContext::queue) : LendingEvidence{};
}

void SlurmClient::cancel_jobs(const std::vector<std::string>& ids) {
  for (const std::vector<std::string>& batch : split_into_batches(ids)) {
    Process scancel{{"scancel", "--state=PENDING"}};
    scancel.arguments.insert(scancel.arguments.end(), batch.begin(), batch.end());
    capture_output(scancel);
  }
}

std::optional<std::int64_t> SlurmClient::read_accounting(std::optional<std::int64_t> cursor, Seconds now,
                                                         JobSink& sink) {
  const std::string config_output = capture_output({{"scontrol", "show", "config"}});
  if (!find_config_value(config_output, "AccountingStorageType").contains("slurmdbd")) return {};
  if (const auto interval = parse_task_sampling_interval(find_config_value(config_output, "JobAcctGatherFrequency"))) {
    sink.sampling_interval = *interval;
  }
  const bool names_cgroups_by_sluid = find_config_value(config_output, "SLURM_VERSION") >= "26.05";
  const std::string columns = std::format("{}{}", sacct_format, names_cgroups_by_sluid ? ",SLUID,OriginalSLUID" : "");
  // One query per day bounds the memory use of slurmdbd and of this process.
  const Seconds since = cursor ? std::min(Seconds{*cursor}, now) - accounting_overlap : now - initial_lookback;
  for (Seconds from = since; from < now; from += days(1)) {
    read_sacct_window(from.value, std::min(from + days(1) - Seconds{1}, now).value, columns, sink);
  }
  return now.value;
}

void read_own_slurm_jobs(Seconds from, Seconds to, JobSink& sink) {
  read_sacct_window(from.value, to.value, sacct_format, sink, std::format("--uid={}", ::getuid()));
}

void read_recent_slurm_jobs(std::int64_t day_count, JobSink& sink) {
  constexpr std::int64_t max_day_count = 3660;
  if (day_count < 1 || day_count > max_day_count)
    throw InputError("--sacct", std::format("expected 1 to {} days, got {}", max_day_count, day_count));
  const Seconds now = get_current_time();
  if (!SlurmClient().read_accounting((now - days(day_count) + accounting_overlap).value, now, sink))
    throw SchedulerError("sacct", "the cluster has no accounting: AccountingStorageType is not slurmdbd");
}

std::string fetch_default_slurm_account(const std::string& user) {
  const ProcessResult result = run_process(
      {{"sacctmgr", "--noheader", "--parsable2", "show", "user", "Names=" + user, "format=DefaultAccount"}});
  return std::string(result.status == 0 ? trim(result.output) : "");
}

}  // namespace snugjob
