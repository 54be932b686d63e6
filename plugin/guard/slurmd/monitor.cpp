#include "guard/slurmd/monitor.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <mutex>
#include <thread>

#include "base/strings.hpp"
#include "core/annotations/guard_status.hpp"
#include "guard/node/arbiter.hpp"
#include "guard/node/signals.hpp"
#include "guard/slurm/controller.hpp"
#include "guard/slurm/log.hpp"
#include "os/file.hpp"
#include "plugstack/guard_line.hpp"

namespace snugjob::guard {
namespace {

using namespace std::chrono_literals;

constexpr Clock::duration min_poll_interval = 100ms;
constexpr Clock::duration poll_interval = 500ms;
constexpr Clock::duration max_status_interval = 5min;
constexpr Clock::duration job_check_interval = 60s;
constexpr Clock::duration job_check_interval_while_waiting = 2s;

// As slurmd finds it: from -N, else the NodeName whose NodeHostname is this host's.
std::string find_node_name() {
  const std::string command_line = read_kernel_file("/proc/self/cmdline");
  const auto arguments = split(command_line, '\0');
  for (std::size_t index = 1; index + 1 < arguments.size(); ++index) {
    const std::string_view argument = arguments[index];
    const std::size_t position = argument.find_first_not_of("bcDMsvZ", 1);  // the options that take no value
    if (!argument.starts_with('-') || position == std::string_view::npos || argument[position] != 'N') continue;
    return std::string(position + 1 < argument.size() ? argument.substr(position + 1) : arguments[index + 1]);
  }
  std::array<char, HOST_NAME_MAX + 1> buffer{};
  ::gethostname(buffer.data(), HOST_NAME_MAX);
  std::string short_name(split_once(buffer.data(), '.').first);
  const auto get_node_name = reinterpret_cast<char* (*)(const char*)>(::dlsym(RTLD_DEFAULT, "slurm_conf_get_nodename"));
  for (const char* host : {short_name.c_str(), static_cast<const char*>(buffer.data())}) {
    if (const char* const name = get_node_name != nullptr ? get_node_name(host) : nullptr) return name;
  }
  return short_name;
}

std::string get_library_path() {
  Dl_info library{};
  return ::dladdr(reinterpret_cast<void*>(&start_node_monitor), &library) != 0 ? library.dli_fname : "";
}

class NodeMonitor {
 public:
  [[noreturn]] void run() {
    run_and_log_errors([&] {
      start_arbiter_thread(get_node_arbiter());
      has_job_table_ = true;
    });
    for (;; std::this_thread::sleep_for(std::min(status_interval_, poll_interval))) {
      const Clock::time_point now = Clock::now();
      run_and_log_errors([&] { publish_status(now); });
      if (has_job_table_) run_and_log_errors([&] { remove_ended_jobs(now); });
    }
  }

 private:
  // Each slurmstepd reads plugstack.conf and loads the guard anew, so a later change decides whether a job has one.
  [[nodiscard]] GuardStatus probe_status() const {
    std::optional<GuardLine> line;
    try {
      line = find_guard_line(plugstack_path_);
    } catch (const Error&) {
      return {.obstacle = "unreadable plugstack.conf"};
    }
    const auto find_obstacle = [&]() -> std::string {
      if (!line) return "removed from plugstack.conf";
      if (line->path != line_path_ || get_file_version(library_path_) != library_version_)
        return "changed since slurmd started";
      if (!has_job_table_) return "no job table";
      return find_setting_that_prevents_lending(CgroupTree().is_v2()).value_or("");
    };
    return {.is_required = line && line->required, .obstacle = find_obstacle()};
  }

  // The controller is asked often at first, as slurmd may not have registered yet, and then every five minutes.
  void publish_status(Clock::time_point now) {
    GuardStatus status = probe_status();
    if (std::exchange(local_status_, status) != status) status_interval_ = min_poll_interval;
    if (now - status_time_ < status_interval_) return;
    status_time_ = now;
    status_interval_ = std::min(status_interval_ * 2, max_status_interval);

    const NodeRecord node = load_node(node_name_);
    if (has_job_table_) {
      JobTable& table = get_node_arbiter().table();
      const std::scoped_lock lock(table);
      table.get_node().schedulable = to_bytes(node.schedulable_memory);
      table.get_node().specialized_cpus = node.specialized_cpus;
    }
    status.slurmd_start_time = node.slurmd_start_time;
    const std::optional<GuardStatus> published = find_guard_status(node.comment);
    if (node.slurmd_start_time <= Seconds{0} || published == status) return;
    set_node_comment(node, set_guard_status(node.comment, status));
    if (published && published->obstacle.empty() && !status.obstacle.empty())
      submit_trial_job(std::string(withdrawal_job_name), node);
  }

  // Between its steps such a job has no process here, but it keeps its claim.
  void remove_ended_jobs(Clock::time_point now) {
    Arbiter& arbiter = get_node_arbiter();
    std::vector<std::uint32_t> idle_job_ids;
    {
      const std::scoped_lock lock(arbiter.table());
      const std::vector<JobEntry*> jobs = arbiter.table().list_jobs();
      const bool is_any_waiting = std::ranges::any_of(jobs, &JobEntry::is_waiting);
      if (now - job_check_time_ < (is_any_waiting ? job_check_interval_while_waiting : job_check_interval)) return;
      for (const JobEntry* const job : jobs) {
        if (job->batch_process == 0 && !has_processes(job->cgroup.to_path())) idle_job_ids.push_back(job->job_id);
      }
    }
    job_check_time_ = now;
    for (const std::uint32_t job_id : idle_job_ids) {
      if (const auto job = find_job(job_id, Retry::never); job && job->running) continue;
      const std::scoped_lock lock(arbiter.table());
      if (JobEntry* const entry = arbiter.table().find_job(job_id); entry != nullptr && entry->batch_process == 0)
        arbiter.remove_job(*entry);
      arbiter.table().get_arbiter_wakeup().notify();
    }
  }

  std::string node_name_ = find_node_name();
  std::string plugstack_path_ = get_plugstack_path();
  std::string line_path_ = find_guard_line(plugstack_path_).value_or(GuardLine{}).path;
  std::string library_path_ = get_library_path();
  std::string library_version_ = get_file_version(library_path_);
  bool has_job_table_ = false;
  GuardStatus local_status_;
  Clock::duration status_interval_ = min_poll_interval;
  Clock::time_point status_time_;
  Clock::time_point job_check_time_;
};

std::atomic<bool> is_monitor_running = false;

bool has_listening_socket() {
  constexpr int max_descriptor = 1024;
  for (int descriptor = 0; descriptor < max_descriptor; ++descriptor) {
    int is_listening = 0;
    socklen_t size = sizeof is_listening;
    if (::getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &is_listening, &size) == 0 && is_listening != 0)
      return true;
  }
  return false;
}

// slurmd loads its plugins before it forks to become a daemon, and opens its port only afterwards. Until then this
// thread takes no lock that the fork could copy.
void start_monitor_thread() {
  if (is_monitor_running) return;
  std::thread([] {
    block_all_signals();
    run_and_log_errors([] {
      do std::this_thread::sleep_for(min_poll_interval);
      while (!has_listening_socket());
      is_monitor_running = true;
      NodeMonitor().run();
    });
  }).detach();
}

}  // namespace

void start_node_monitor() {
  start_monitor_thread();
  ::pthread_atfork(nullptr, nullptr, [] { run_and_log_errors(start_monitor_thread); });
}

}  // namespace snugjob::guard
