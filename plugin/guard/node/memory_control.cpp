#include "guard/node/memory_control.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <ctime>
#include <format>
#include <tuple>

#include "base/strings.hpp"
#include "os/file.hpp"

namespace snugjob::guard {
namespace {

// memory.force_empty reclaims for as long as the job keeps reading files, and only a signal stops it. SIGURG is
// ignored by default, and Slurm does not use it.
void force_empty(const Path& job, std::chrono::milliseconds timeout) {
  struct sigaction action{};
  action.sa_handler = [](int) {};
  action.sa_flags = SA_RESTART;
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGURG;
  event._sigev_un._tid = ::gettid();
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGURG);
  timer_t timer{};
  if (::sigaction(SIGURG, &action, nullptr) != 0 || ::timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) return;
  ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  const timespec period{timeout.count() / 1000, timeout.count() % 1000 * 1'000'000};
  const itimerspec schedule{period, period};
  if (::timer_settime(timer, 0, &schedule, nullptr) == 0)
    std::ignore = write_kernel_file(job / "memory.force_empty", "0");
  ::timer_delete(timer);
}

// The write fails with EAGAIN if less than `amount` could be reclaimed, and with ENOENT before Linux 5.19.
void request_reclaim(const Path& job, Bytes amount) {
  std::ignore = write_kernel_file(job / "memory.reclaim", std::to_string(amount.value));
}

}  // namespace

void remove_swap_limit(const CgroupTree& tree, const Path& job) {
  if (!tree.is_v2()) std::ignore = write_kernel_file(job / "memory.memsw.limit_in_bytes", "-1");
}

void copy_limits_to_extern_step(const CgroupTree& tree, const Path& job) {
  const Path level = tree.is_v2() ? "user" : "";
  // In write order, and of both cgroup versions: a file that does not exist is skipped.
  for (const char* name : {"memory.memsw.limit_in_bytes", "memory.limit_in_bytes", "memory.soft_limit_in_bytes",
                           "memory.swap.max", "memory.max", "memory.high"}) {
    const std::string limit(trim(read_kernel_file(job / "step_batch" / level / name)));
    const Path target = job / "step_extern" / level / name;
    if (!limit.empty() && file_exists(target) && !write_kernel_file(target, limit))
      throw make_file_error(target, "set the limit to " + limit);
  }
}

void drop_page_cache(const CgroupTree& tree, const Path& job, Bytes amount) {
  tree.is_v2() ? request_reclaim(job, amount) : force_empty(job, std::chrono::milliseconds(100));
}

void swap_out_job(const CgroupTree& tree, const Path& job) {
  const Bytes free_swap = tree.read_free_swap();
  if (free_swap == Bytes{0}) return;
  // On v1 the limit covers memory and swap together, so moving pages to swap never reaches it.
  if (!tree.is_v2()) return force_empty(job, std::chrono::seconds(10));

  std::vector<std::pair<Path, std::string>> swap_limits;
  std::vector<Path> limited_cgroups{job};
  for (const Path& step : list_subdirectories(job, "step_")) limited_cgroups.push_back(step / "user");
  for (const Path& cgroup : limited_cgroups) {
    const Path file = cgroup / "memory.swap.max";
    swap_limits.emplace_back(file, trim(read_kernel_file(file)));
    std::ignore = write_kernel_file(file, "max");
  }
  const MemoryReading reading = tree.read_memory(job);
  request_reclaim(job, reading.cache + std::min(reading.resident, free_swap));
  // A limit below the current use only prevents further swapping.
  for (const auto& [file, limit] : swap_limits) std::ignore = write_kernel_file(file, limit);
}

void raise_own_oom_score() { std::ignore = write_kernel_file("/proc/self/oom_score_adj", "1000"); }

}  // namespace snugjob::guard
