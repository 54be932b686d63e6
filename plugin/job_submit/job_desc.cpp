#include "job_submit/job_desc.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "base/strings.hpp"
#include "core/annotations/statistics_envelope.hpp"
#include "core/decision/sizing.hpp"
#include "core/job/tres.hpp"
#include "slurm/sbatch/job_description.hpp"

namespace snugjob::plugin {
namespace {

// NO_VAL64 (unset) also has the MEM_PER_CPU bit set, so it is tested first.
std::optional<MemoryRequest> decode_memory(std::uint64_t field) {
  if (field >= NO_VAL64) return {};
  const auto amount = static_cast<std::int64_t>(std::min<std::uint64_t>(field & ~MEM_PER_CPU, unbounded));
  return MemoryRequest{MiB{amount}, (field & MEM_PER_CPU) != 0 ? Per::cpu : Per::node};
}

std::optional<Seconds> decode_time_limit(std::uint32_t field) {
  if (field == NO_VAL) return {};
  return field == INFINITE ? Seconds{unbounded} : minutes(field);
}

slurm::JobDescription to_job_description(const job_desc_msg_t& job) {
  const auto scratch = decode_number(job.pn_min_tmp_disk);
  return {.partition = to_std_string(job.partition),
          .min_nodes = decode_number(job.min_nodes),
          .max_nodes = decode_number(job.max_nodes),
          .num_tasks = decode_number(job.num_tasks),
          .ntasks_per_node = decode_number(job.ntasks_per_node),
          .ntasks_per_core = decode_number(job.ntasks_per_core),
          .ntasks_per_tres = decode_number(job.ntasks_per_tres),
          .cpus_per_task = decode_number(job.cpus_per_task),
          .pn_min_cpus = decode_number(job.pn_min_cpus),
          .sockets_per_node = decode_number(job.sockets_per_node),
          .cores_per_socket = decode_number(job.cores_per_socket),
          .threads_per_core = decode_number(job.threads_per_core),
          .pn_min_memory = decode_memory(job.pn_min_memory),
          .pn_min_tmp_disk = scratch ? std::optional(MiB{*scratch}) : std::nullopt,
          .time_limit = decode_time_limit(job.time_limit),
          .time_min = decode_time_limit(job.time_min),
          .tres_per_job = to_std_string(job.tres_per_job),
          .tres_per_node = to_std_string(job.tres_per_node),
          .tres_per_socket = to_std_string(job.tres_per_socket),
          .tres_per_task = to_std_string(job.tres_per_task),
          .cpus_per_tres = to_std_string(job.cpus_per_tres),
          .mem_per_tres = to_std_string(job.mem_per_tres),
          .features = to_std_string(job.features),
          .req_nodes = to_std_string(job.req_nodes),
          .exc_nodes = to_std_string(job.exc_nodes),
          .qos = to_std_string(job.qos),
          .reservation = to_std_string(job.reservation),
          .account = to_std_string(job.account),
          .licenses = to_std_string(job.licenses),
          .exclusive = job.shared == JOB_SHARED_NONE,
          .overcommit = decode_number(job.overcommit) > 0,
          .core_spec = job.core_spec != NO_VAL16,
          .has_deadline = job.deadline != 0 && job.deadline != NO_VAL,
          .has_other_layout = decode_number(job.ntasks_per_socket) > 0 || decode_number(job.plane_size) > 0,
          .has_min_cpus_option = job.submit_line != nullptr && std::strstr(job.submit_line, " --mincpus") != nullptr};
}

std::span<char*> get_environment(const job_desc_msg_t& job) {
  return {job.environment, job.environment != nullptr ? job.env_size : 0};
}

// Comparing the first two characters inline avoids a strncmp() call for almost every entry.
[[gnu::always_inline]] inline bool starts_with(const char* entry, std::string_view prefix) {
  return entry != nullptr && entry[0] == prefix[0] && entry[1] == prefix[1] &&
         std::strncmp(entry, prefix.data(), prefix.size()) == 0;
}

void free_slurm_memory(void* memory) { slurm_xfree(&memory); }

// Whether `entry` is one that the hook or the guard sets. In a submission it is inherited from another job, or forged.
bool is_reserved_variable(const char* entry) {
  return starts_with(entry, "SNUGJOB_") &&
         (starts_with(entry, "SNUGJOB_ASKED_") || starts_with(entry, "SNUGJOB_STAMP=") ||
          starts_with(entry, "SNUGJOB_LOAN="));
}

// Appends `entries`, and removes the existing `exported` and reserved variables. An empty environment stays empty,
// because Slurm rejects a batch job for it.
void set_environment_variables(job_desc_msg_t& job, const std::vector<std::string>& entries,
                               std::span<const std::string> exported) noexcept {
  const auto is_replaced = [&](const char* old) {
    bool is_match = is_reserved_variable(old);
    for (const std::string& name : exported)
      is_match =
          is_match || (old != nullptr && std::strncmp(old, name.data(), name.size()) == 0 && old[name.size()] == '=');
    return is_match;
  };
  const std::span<char*> old = get_environment(job);
  if (old.empty()) return;

  auto* const new_environment = static_cast<char**>(
      slurm_xcalloc(old.size() + entries.size() + 1, sizeof(char*), true, false, "snugjob", 0, __func__));
  job.env_size = 0;
  for (char* const entry : old) {
    if (is_replaced(entry)) {
      free_slurm_memory(entry);
    } else {
      new_environment[job.env_size++] = entry;
    }
  }
  for (const std::string& entry : entries) new_environment[job.env_size++] = slurm_xstrdup(entry.c_str());
  free_slurm_memory(static_cast<void*>(std::exchange(job.environment, new_environment)));
}

std::vector<std::string> make_environment_entries(const Decision& decision, const CpuPolicy& policy,
                                                  std::string_view stamp_text) {
  std::vector<std::string> entries;
  entries.reserve(3 + policy.export_as.size());
  entries.push_back(concatenate({stamp_variable, "=", stamp_text}));
  if (decision.stamp && decision.memory.requested)
    entries.push_back(concatenate({"SNUGJOB_ASKED_MEM_MIB=", std::to_string(decision.memory.requested->value)}));
  if (!decision.new_cpus_per_task) return entries;
  entries.push_back(concatenate({"SNUGJOB_ASKED_CPUS=", std::to_string(decision.cpus.requested->value)}));
  const bool sees_request = decision.stamp && lends_cpus(Scheduler::slurm, decision.limit_mode);
  const Cpus usable_cpus = sees_request ? decision.stamp->requested_cpus : *decision.new_cpus_per_task;
  for (const std::string& name : policy.export_as)
    entries.push_back(concatenate({name, "=", std::to_string(usable_cpus.value)}));
  return entries;
}

// Slurm allocates by min_cpus and pn_min_cpus, which clients derive from cpus_per_task, so both are scaled too.
void set_cpus_per_task(job_desc_msg_t& job, Cpus cpus) noexcept {
  const auto scale_field = [&](auto& field) {
    if (decode_number(field)) field = ceil_divide(field, job.cpus_per_task) * cpus.value;
  };
  scale_field(job.min_cpus);
  scale_field(job.pn_min_cpus);
  job.cpus_per_task = cpus.value;
}

// From Slurm 26.05, --mem-update makes Slurm itself cut the job's memory limit, below what the guard has lent.
bool has_memory_update(const auto& job) {
  if constexpr (requires { job.mem_update_delay; }) return decode_number(job.mem_update_delay) > 0;
  return false;
}

}  // namespace

Job convert_submission(const job_desc_msg_t& description) {
  Job job{.identity = {.name = to_std_string(description.name), .comment = to_std_string(description.comment)},
          .account = to_std_string(description.account),
          .script = description.script != nullptr ? description.script : "",
          .request = slurm::make_request(to_job_description(description)),
          .array_size = description.array_inx != nullptr ? slurm::count_array_tasks(description.array_inx) : 1,
          .interactive = description.script == nullptr,
          .heterogeneous = description.het_job_offset != NO_VAL,
          .has_licenses = description.licenses != nullptr,
          .has_deadline = description.deadline != 0 && description.deadline != NO_VAL};
  if (const auto requeue = decode_number(description.requeue)) job.requeue = *requeue != 0;
  // A scrontab entry is submitted once and then runs indefinitely, long after the prediction is stale.
  job.rewritable = (description.bitflags & CRON_JOB) == 0 && decode_number(description.overcommit) <= 0 &&
                   !has_memory_update(description);
  for (const char* const entry : get_environment(description)) {
    if (starts_with(entry, "SNUGJOB")) apply_environment_entry(entry, job);
    if (starts_with(entry, "SRUN_CPUS_PER_TASK=")) job.has_step_cpus_variable = true;
    if (description.tres_per_node != nullptr && starts_with(entry, "SLURM_GPUS_PER_NODE="))
      job.uses_gpus_per_node = true;
  }
  return job;
}

Job convert_update(const job_desc_msg_t& changes) {
  slurm::JobDescription description = to_job_description(changes);
  description.exclusive = false;  // OverSubscribe=NO sends the same value
  if (!description.num_tasks && !description.cpus_per_task) description.num_tasks = decode_number(changes.min_cpus);
  return {.request = slurm::make_request(description), .is_update = true};
}

void apply_to_job_desc(const Decision& decision, const CpuPolicy& policy, job_desc_msg_t& description) {
  const auto& cpus = decision.new_cpus_per_task;
  const auto& stamp = decision.stamp;
  const std::string stamp_text = stamp ? set_stamp("", *stamp) : "none";
  const std::vector<std::string> variables = make_environment_entries(decision, policy, stamp_text);
  const std::string merged_comment =
      stamp && description.admin_comment != nullptr ? set_stamp(description.admin_comment, *stamp) : "";
  const std::string tres =
      cpus && description.tres_per_task != nullptr ? set_tres_cpu_count(description.tres_per_task, *cpus) : "";

  if (description.script != nullptr) {
    set_environment_variables(description, variables,
                              std::span(policy.export_as).first(cpus ? policy.export_as.size() : 0));
  }
  if (stamp) assign_slurm_string(description.admin_comment, merged_comment.empty() ? stamp_text : merged_comment);
  if (!tres.empty()) assign_slurm_string(description.tres_per_task, tres);
  if (cpus) set_cpus_per_task(description, *cpus);
  if (decision.new_min_cpus_per_node) description.pn_min_cpus = decision.new_min_cpus_per_node->value;
  if (decision.adds_cpus_to_task) description.min_cpus = description.cpus_per_task = description.pn_min_cpus;
  if (const auto& memory = decision.new_memory) {
    description.pn_min_memory =
        static_cast<std::uint64_t>(memory->amount.value) | (memory->per == Per::cpu ? MEM_PER_CPU : 0);
  }
}

void add_empty_job_statistics(job_desc_msg_t& description) {
  if (description.script == nullptr || description.admin_comment != nullptr) return;
  assign_slurm_string(description.admin_comment, std::string(empty_statistics));
}

void assign_slurm_string(char*& field, const std::string& text) noexcept {
  free_slurm_memory(std::exchange(field, slurm_xstrdup(text.c_str())));
}

}  // namespace snugjob::plugin
