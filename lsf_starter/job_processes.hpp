// Finds, measures and stops the processes of one job through /proc, without a cgroup or any privilege.
#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/units.hpp"
#include "os/file.hpp"

namespace snugjob::starter {

// A job consists of its root process, their descendants, and the later members of their process groups. The calling
// process and its descendants are excluded.
class JobProcesses {
 public:
  explicit JobProcesses(pid_t root);

  [[nodiscard]] bool has_root_exited() const;

  // Finds new processes, and returns a lower bound on the job's anonymous memory. The policy stays safe with one,
  // because the rest is missing from the host's available memory.
  Bytes measure_memory();

  // Sends SIGSTOP to every process that is not stopped. If the calling process dies, the kernel resumes them.
  void pause();

  // Resumes the processes that pause() has stopped.
  void resume();

 private:
  enum class Role { member, monitor, other };

  struct Status {
    pid_t pid = 0;
    char state = 0;
    pid_t parent = 0;
    pid_t group = 0;
    bool may_share_parent_memory = false;  // forked, and has not called exec
    std::int64_t start_ticks = 0;
  };

  struct Member {
    pid_t pid = 0;
    Bytes inherited_memory;  // an upper bound on the copy-on-write pages that it shares with its parent
    bool is_paused = false;
  };

  static std::optional<Status> read_status(pid_t pid);
  [[nodiscard]] Role classify_process(const Status& status) const;
  void scan_processes();
  void resume_group_on_exit(pid_t group);

  Status root_;
  std::unordered_map<pid_t, Role> roles_;  // of every process on the host
  std::vector<Member> members_;            // parents before their children
  std::string last_created_pid_;
  std::chrono::steady_clock::time_point scan_time_;
  std::map<pid_t, std::array<FileDescriptor, 2>> pipes_by_group_;
};

}  // namespace snugjob::starter
