#include "guard/slurm/controller.hpp"

#include <dlfcn.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <concepts>
#include <ctime>
#include <filesystem>
#include <format>
#include <memory>
#include <span>
#include <thread>

#include "base/error.hpp"
#include "os/file.hpp"

// Defined by Slurm's daemons and commands. The public headers declare the type but not the variable.
extern "C" __attribute__((visibility("default"))) slurm_conf_t slurm_conf;
// slurm.h names this function, but does not declare it.
extern "C" __attribute__((visibility("default"))) void slurm_free_will_run_response_msg(void* reply);

namespace snugjob::guard {
namespace {

std::string to_std_string(const char* text) { return text == nullptr ? "" : text; }

bool is_permanent_error(int error) {
  return error >= ESLURM_INVALID_PARTITION_NAME && error < ESLURMD_KILL_TASK_FAILED && error != ESLURM_IN_STANDBY_MODE;
}

// `send_request` returns 0 or Slurm's error number.
template <typename Request>
void send_rpc(std::string_view action, Retry retry, const Request& send_request) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(10);
  while (const int error = send_request()) {
    if (retry == Retry::never || is_permanent_error(error) || std::chrono::steady_clock::now() > deadline) {
      throw SchedulerError(std::format("cannot {}: {}", action, slurm_strerror(error)));
    }
    std::this_thread::sleep_for(std::chrono::seconds(2));
  }
}

int get_error_number(int result) { return result == SLURM_SUCCESS || errno == 0 ? result : errno; }

// RPCs that take a job id string return the error code of an array task in a separate job_array_resp_msg_t.
template <typename Call>
int call_for_single_job(const Call& call) {
  job_array_resp_msg_t* reply = nullptr;
  int error = get_error_number(call(&reply));
  if (reply == nullptr) return error;
  if (reply->job_array_count > 0) error = static_cast<int>(reply->error_code[0]);
  slurm_free_job_array_resp(reply);
  return error;
}

// In newer Slurm releases, slurm_load_job() takes a step id structure instead of a job id.
int request_job_info(job_info_msg_t** reply, std::unsigned_integral auto id) {
  constexpr std::uint16_t flags = SHOW_ALL | SHOW_LOCAL;  // SHOW_LOCAL avoids a federation query
  if constexpr (requires { slurm_load_job(reply, id, flags); }) {
    return slurm_load_job(reply, id, flags);
  } else {
    return slurm_load_job(reply, {.job_id = id, .step_het_comp = NO_VAL, .step_id = NO_VAL}, flags);
  }
}

// Slurm 26.11 has no such fields, and takes the authenticated user.
void set_submitter([[maybe_unused]] auto& description) {
  if constexpr (requires { description.user_id; }) {
    description.user_id = ::geteuid();
    description.group_id = ::getegid();
  }
}

JobRecord to_job_record(const job_info_t& job) {
  const bool per_cpu = (job.pn_min_memory & MEM_PER_CPU) != 0;
  const auto state = job.job_state & JOB_STATE_BASE;
  return {.id_string = job.array_task_id == NO_VAL ? std::to_string(job.job_id)
                                                   : std::format("{}_{}", job.array_job_id, job.array_task_id),
          .admin_comment = to_std_string(job.admin_comment),
          .node = to_std_string(job.batch_host),
          .memory = {MiB{static_cast<std::int64_t>(job.pn_min_memory & ~MEM_PER_CPU)}, per_cpu ? Per::cpu : Per::node},
          .cpus = {job.num_cpus},
          .cpus_per_task = {job.cpus_per_task == NO_VAL16 ? 1 : job.cpus_per_task},
          .task_count = job.num_tasks > 0 && job.num_tasks < NO_VAL ? std::optional(job.num_tasks) : std::nullopt,
          // Slurm gives a job without a time limit one of 365 days when it is started by backfill.
          .time_limit = minutes(job.time_limit) < days(365) ? std::optional(minutes(job.time_limit)) : std::nullopt,
          .restart_count = job.restart_cnt,
          .single_node = job.num_nodes == 1,
          .requeueable = job.requeue != 0,
          .has_simple_requeue = job.het_job_id == 0 && job.burst_buffer == nullptr && job.cronspec == nullptr,
          .running = state == JOB_RUNNING || state == JOB_SUSPENDED,
          .suspended = state == JOB_SUSPENDED};
}

// The raw system call changes only this thread, whereas glibc's seteuid() would signal and change every thread.
bool set_thread_effective_uid(uid_t user) { return ::syscall(SYS_setresuid, -1, user, -1) == 0; }

bool has_plugin(const char* setting, std::string_view name) { return to_std_string(setting).contains(name); }

}  // namespace

std::optional<JobRecord> find_job(std::uint32_t id, Retry retry) {
  job_info_msg_t* reply = nullptr;
  send_rpc("read the job", retry, [&] {
    const int error = get_error_number(request_job_info(&reply, id));
    return error == ESLURM_INVALID_JOB_ID ? 0 : error;
  });
  if (reply == nullptr) return {};
  const std::unique_ptr<job_info_msg_t, void (*)(job_info_msg_t*)> owner(reply, slurm_free_job_info_msg);
  const std::span jobs(reply->job_array, reply->record_count);
  const auto job = std::ranges::find_if(jobs, [&](const job_info_t& record) { return record.job_id == id; });
  return job != jobs.end() ? std::optional(to_job_record(*job)) : std::nullopt;
}

JobRecord load_job(std::uint32_t id, Retry retry) {
  if (auto job = find_job(id, retry)) return *std::move(job);
  throw SchedulerError(std::format("slurm_load_job() returned no record for job {}", id));
}

void update_job(const JobRecord& job, JobUpdate update, Retry retry) {
  send_rpc("update the job", retry, [&] {
    std::string name = job.id_string;
    job_desc_msg_t description;
    slurm_init_job_desc_msg(&description);
    description.job_id_str = name.data();
    if (update.admin_comment) description.admin_comment = update.admin_comment->data();
    if (update.time_limit) description.time_limit = ceil_divide(update.time_limit->value, minutes(1).value);
    if (update.cpus_per_task) description.pn_min_cpus = description.cpus_per_task = update.cpus_per_task->value;
    if (update.cpus) description.min_cpus = update.cpus->value;
    if (update.requeueable) description.requeue = *update.requeueable ? 1 : 0;
    if (update.begin_delay) description.begin_time = std::time(nullptr) + update.begin_delay->value;
    if (const auto& memory = update.memory) {
      description.pn_min_memory =
          static_cast<std::uint64_t>(memory->amount.value) | (memory->per == Per::cpu ? MEM_PER_CPU : 0);
    }
    return call_for_single_job([&](auto reply) { return slurm_update_job2(&description, reply); });
  });
}

void update_job_as_user(const JobRecord& job, const JobUpdate& update, uid_t user) {
  if (!set_thread_effective_uid(user)) throw make_file_error("slurmstepd", std::format("switch to uid {}", user));
  const auto restore_uid = [](const uid_t* /*user*/) {
    if (!set_thread_effective_uid(0)) std::abort();
  };
  const std::unique_ptr<const uid_t, decltype(restore_uid)> scope(&user, restore_uid);
  update_job(job, update, Retry::for_ten_minutes);
}

void requeue_job(const JobRecord& job, JobUpdate update, Retry retry) {
  if (!job.requeueable) {
    update_job(job, {.requeueable = true}, retry);
    update.requeueable = false;
  }
  try {
    send_rpc("requeue the job", Retry::for_ten_minutes, [&] {
      std::string name = job.id_string;
      // Without JOB_RUNNING, a job that has just been cancelled would be requeued too.
      return call_for_single_job([&](auto reply) { return slurm_requeue2(name.data(), JOB_RUNNING, reply); });
    });
  } catch (const SchedulerError&) {
    if (!job.requeueable) update_job(job, {.requeueable = false}, retry);
    throw;
  }
  // Slurm delays a requeued job by two minutes, unless its begin time is in the future when this run has completed.
  update.begin_delay = Seconds{5};
  update_job(job, std::move(update), Retry::for_ten_minutes);
}

// slurmd and slurmstepd export the conversion for the task/cgroup plugin.
CpuSet convert_cores_to_cpus(std::string cores) {
  const auto convert = reinterpret_cast<int (*)(char*, char**)>(::dlsym(RTLD_DEFAULT, "xcpuinfo_abs_to_mac"));
  const auto free_text = reinterpret_cast<void (*)(char**)>(::dlsym(RTLD_DEFAULT, "slurm_xfree"));
  char* list = nullptr;
  if (cores.empty() || convert == nullptr || free_text == nullptr || convert(cores.data(), &list) != 0) return {};
  const CpuSet cpus = parse_cpu_list(to_std_string(list));
  free_text(&list);
  return cpus;
}

NodeRecord load_node(const std::string& name) {
  node_info_msg_t* reply = nullptr;
  send_rpc("read node " + name, Retry::never, [&] {
    std::string text = name;
    return get_error_number(slurm_load_node_single(&reply, text.data(), SHOW_ALL));
  });
  const std::unique_ptr<node_info_msg_t, void (*)(node_info_msg_t*)> owner(reply, slurm_free_node_info_msg);
  if (reply->record_count == 0) throw SchedulerError("slurmctld knows no node " + name);
  const node_info_t& node = *reply->node_array;
  // cpu_spec_list holds Slurm's own CPU numbers, in which the threads of a core are adjacent.
  const CpuSet specialized = parse_cpu_list(to_std_string(node.cpu_spec_list));
  CpuSet cores;
  for (std::size_t cpu = 0; cpu < specialized.size(); ++cpu) {
    if (specialized[cpu]) cores.set(cpu / std::max<std::size_t>(1, node.threads));
  }
  return {.name = name,
          .comment = to_std_string(node.comment),
          .slurmd_start_time = {node.slurmd_start_time},
          .schedulable_memory = {static_cast<std::int64_t>(node.real_memory - node.mem_spec_limit)},
          .specialized_cpus = convert_cores_to_cpus(format_cpu_list(cores))};
}

void set_node_comment(const NodeRecord& node, std::string comment) {
  send_rpc("update node " + node.name, Retry::never, [&] {
    std::string name = node.name;
    update_node_msg_t update;
    slurm_init_update_node_msg(&update);
    update.node_names = name.data();
    update.comment = comment.data();
    return get_error_number(slurm_update_node(&update));
  });
}

void submit_trial_job(std::string job_name, const NodeRecord& node) {
  std::string node_name = node.name;
  job_desc_msg_t description;
  slurm_init_job_desc_msg(&description);
  description.name = job_name.data();
  description.alloc_node = node_name.data();
  set_submitter(description);
  will_run_response_msg_t* reply = nullptr;
  if (slurm_job_will_run2(&description, &reply) == SLURM_SUCCESS) slurm_free_will_run_response_msg(reply);
}

bool is_contain_spank_enabled() {
#ifdef CONF_FLAG_CONTAIN_SPANK
  return (slurm_conf.conf_flags & CONF_FLAG_CONTAIN_SPANK) != 0;
#else
  return false;
#endif
}

std::optional<std::string> find_setting_that_prevents_lending(bool is_cgroup_v2) {
  if (is_contain_spank_enabled()) return "SlurmdParameters=contain_spank";
  if (slurm_conf.vsize_factor != 0) return "VSizeFactor";
  if (slurm_conf.job_acct_oom_kill) return "JobAcctGatherParams=OverMemoryKill";
  if (!has_plugin(slurm_conf.task_plugin, "cgroup")) return "TaskPlugin without task/cgroup";
  if (!is_cgroup_v2 && !has_plugin(slurm_conf.proctrack_type, "cgroup"))
    return "ProctrackType without proctrack/cgroup";
  return {};
}

std::string get_plugstack_path() {
  const std::filesystem::path directory = std::filesystem::path(to_std_string(slurm_conf.slurm_conf)).parent_path();
  return directory / (slurm_conf.plugstack != nullptr ? slurm_conf.plugstack : "plugstack.conf");
}

}  // namespace snugjob::guard
