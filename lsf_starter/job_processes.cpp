#include "lsf_starter/job_processes.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <format>
#include <ranges>

#include "base/strings.hpp"
#include "cgroup/kernel_file.hpp"

namespace snugjob::starter {
namespace {

std::string read_process_file(pid_t pid, std::string_view name) {
  return read_kernel_file(std::format("/proc/{}/{}", pid, name));
}

// In statm, the second field is the resident pages, and the third those of files and shared memory.
Bytes read_anonymous_memory(pid_t pid) {
  const std::vector<std::string> fields = split_tokens(read_process_file(pid, "statm"));
  if (fields.size() < 3) return {};
  const std::int64_t page_count = parse_integer(fields[1]).value_or(0) - parse_integer(fields[2]).value_or(0);
  return Bytes{::getpagesize()} * std::max<std::int64_t>(0, page_count);
}

}  // namespace

JobProcesses::JobProcesses(pid_t root) {
  const auto status = read_status(root);
  if (!status) throw SystemError(std::format("/proc/{}/stat", root), "cannot read the status of the job's shell");
  root_ = *status;
}

// The fields are counted from the last ')', because the command name before it can contain any character.
std::optional<JobProcesses::Status> JobProcesses::read_status(pid_t pid) {
  constexpr std::int64_t forked_without_exec_flag = 0x40;  // PF_FORKNOEXEC
  const std::string text = read_process_file(pid, "stat");
  const std::vector<std::string> fields = split_tokens(std::string_view(text).substr(text.rfind(')') + 1));
  if (fields.size() < 20) return {};
  const auto get_number = [&](std::size_t index) { return parse_integer(fields[index]).value_or(0); };
  return Status{.pid = pid,
                .state = fields[0].front(),
                .parent = static_cast<pid_t>(get_number(1)),
                .group = static_cast<pid_t>(get_number(2)),
                .may_share_parent_memory = (get_number(6) & forked_without_exec_flag) != 0,
                .start_ticks = get_number(19)};
}

bool JobProcesses::has_root_exited() const {
  const auto status = read_status(root_.pid);
  return !status || status->state == 'Z' || status->start_ticks != root_.start_ticks;
}

JobProcesses::Role JobProcesses::classify_process(const Status& status) const {
  const auto get_role = [&](pid_t pid) {
    const auto entry = roles_.find(pid);
    return entry != roles_.end() ? entry->second : Role::other;
  };
  if (status.pid == ::getpid() || get_role(status.parent) == Role::monitor) return Role::monitor;
  const bool is_in_job_group = status.group == root_.group
                                   ? status.start_ticks >= root_.start_ticks && status.pid != root_.parent
                                   : get_role(status.group) == Role::member;
  return is_in_job_group || get_role(status.parent) == Role::member ? Role::member : Role::other;
}

// Reads the status of only those processes that are new since the previous scan.
void JobProcesses::scan_processes() {
  std::unordered_map<pid_t, Role> roles;
  std::vector<Status> new_processes;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto pid = static_cast<pid_t>(parse_integer(entry.path().filename().native()).value_or(0));
    if (pid == 0 || roles.insert(roles_.extract(pid)).inserted) continue;
    if (const auto status = read_status(pid)) new_processes.push_back(*status);
  }
  roles_ = std::move(roles);
  std::erase_if(members_, [&](const Member& member) { return !roles_.contains(member.pid); });

  std::ranges::stable_sort(new_processes, {}, &Status::start_ticks);
  for (const Status& status : new_processes) {
    if (roles_.emplace(status.pid, classify_process(status)).first->second != Role::member) continue;
    Member& member = members_.emplace_back(status.pid);
    if (status.may_share_parent_memory)
      member.inherited_memory = std::min(read_anonymous_memory(status.pid), read_anonymous_memory(status.parent));
  }
}

Bytes JobProcesses::measure_memory() {
  // The last field of loadavg is the most recently allocated process id.
  const std::string load = read_kernel_file("/proc/loadavg");
  const std::string last_created_pid = load.substr(load.rfind(' ') + 1);
  const auto now = std::chrono::steady_clock::now();
  if (last_created_pid != last_created_pid_ || now - scan_time_ > std::chrono::seconds(1)) {
    last_created_pid_ = last_created_pid;
    scan_time_ = now;
    scan_processes();
  }
  Bytes total;
  for (Member& member : members_) {
    const Bytes memory = read_anonymous_memory(member.pid);
    member.inherited_memory = std::min(member.inherited_memory, memory);
    total += memory - member.inherited_memory;
  }
  return total;
}

// Closing either end of a pipe signals the owner of the other end, so `group` gets SIGCONT even after SIGKILL.
void JobProcesses::resume_group_on_exit(pid_t group) {
  std::array<int, 2> ends{};
  if (pipes_by_group_.contains(group) || ::pipe2(ends.data(), O_CLOEXEC) != 0) return;
  pipes_by_group_[group] = {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
  for (const int end : ends) {
    ::fcntl(end, F_SETOWN, -group);
    ::fcntl(end, F_SETSIG, SIGCONT);
    ::fcntl(end, F_SETFL, O_ASYNC);
  }
}

// Parents stop first and resume last, so that a shell with job control sees no stopped child.
void JobProcesses::pause() {
  for (Member& member : members_) {
    const auto status = read_status(member.pid);
    if (!status || status->state == 'T' || status->state == 'Z') continue;
    resume_group_on_exit(status->group);
    member.is_paused = ::kill(member.pid, SIGSTOP) == 0;
  }
}

void JobProcesses::resume() {
  for (Member& member : members_ | std::views::reverse) {
    if (std::exchange(member.is_paused, false)) ::kill(member.pid, SIGCONT);
  }
  for (const FileDescriptor& end : pipes_by_group_ | std::views::values | std::views::join)
    ::fcntl(end.get(), F_SETFL, 0);
  pipes_by_group_.clear();
}

}  // namespace snugjob::starter
