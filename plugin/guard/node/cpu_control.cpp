#include "guard/node/cpu_control.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/strings.hpp"
#include "os/file.hpp"

namespace snugjob::guard {
namespace {

// An unchanged job has the default weight: 100 on v2, and 1024 on v1.
constexpr std::int64_t v1_shares_per_cpu = 10;

void write_setting(const Path& file, const std::string& value) {
  if (!write_kernel_file(file, value)) throw make_file_error(file, "write " + sanitize_text(value));
}

// A new v1 cpuset has no CPUs and no memory nodes.
void create_cpuset(const Path& cgroup) {
  snugjob::create_directory(cgroup, 0755);
  for (const char* name : {"cpuset.cpus", "cpuset.mems"}) {
    if (trim(read_kernel_file(cgroup / name)).empty())
      write_setting(cgroup / name, read_kernel_file(cgroup.parent_path() / name));
  }
}

void collect_threads(const Path& cgroup, const char* file_name, std::size_t max_count, std::vector<pid_t>& threads) {
  for (const std::string& token : split_tokens(read_kernel_file(cgroup / file_name))) {
    if (threads.size() < max_count) threads.push_back(static_cast<pid_t>(parse_integer(token).value_or(0)));
  }
  for (const Path& child : list_subdirectories(cgroup)) collect_threads(child, file_name, max_count, threads);
}

}  // namespace

CpuControl::CpuControl(const CgroupTree& tree, std::uint32_t job_id, Path job_cgroup)
    : tree_(tree), job_id_(job_id), job_cgroup_(std::move(job_cgroup)) {}

Path CpuControl::get_own_cgroup(std::string_view controller) const {
  return tree_.get_mount(controller) / "snugjob" / std::to_string(job_id_);
}

void CpuControl::attach_task(pid_t task, const CpuSet& cpus, Cpus reserved) const {
  if (tree_.is_v2()) {
    write_setting(job_cgroup_ / "cpu.weight", std::to_string(reserved.value));
    if (!set_cpus(cpus)) throw make_file_error(job_cgroup_, "set cpuset.cpus to " + format_cpu_list(cpus));
    return;
  }
  const Path cpuset = get_own_cgroup("cpuset");
  create_cpuset(cpuset.parent_path());
  create_cpuset(cpuset);
  write_setting(cpuset / "cpuset.cpus", format_cpu_list(cpus));
  write_setting(cpuset / "cgroup.procs", std::to_string(task));

  const std::string shares = std::to_string(reserved.value * v1_shares_per_cpu);
  if (const auto step = tree_.find_step_cgroup(task, "cpu"))
    return write_setting(step->parent_path() / "cpu.shares", shares);
  const Path weighted = get_own_cgroup("cpu");
  snugjob::create_directory(weighted, 0755);
  write_setting(weighted.parent_path() / "cpu.shares", std::to_string(v1_shares_per_cpu));
  write_setting(weighted / "cpu.shares", shares);
  write_setting(weighted / "cgroup.procs", std::to_string(task));
}

bool CpuControl::set_cpus(const CpuSet& cpus) const {
  const std::string list = format_cpu_list(cpus);
  if (!tree_.is_v2()) return write_kernel_file(get_own_cgroup("cpuset") / "cpuset.cpus", list);
  // Slurm narrows the job and the new step at each step start. A step may end at any time.
  for (const Path& step : list_subdirectories(job_cgroup_, "step_"))
    std::ignore = write_kernel_file(step / "user" / "cpuset.cpus", list);
  return write_kernel_file(job_cgroup_ / "cpuset.cpus", list);
}

void CpuControl::remove_cgroups() const {
  if (tree_.is_v2()) return;
  for (const char* controller : {"cpuset", "cpu"}) ::rmdir(get_own_cgroup(controller).c_str());
}

CpuSet read_node_cpus(const CgroupTree& tree) {
  return parse_cpu_list(
      read_kernel_file(tree.get_mount("cpuset") / (tree.is_v2() ? "cpuset.cpus.effective" : "cpuset.effective_cpus")));
}

std::vector<ThreadTimes> read_thread_times(const CgroupTree& tree, const Path& job_cgroup, std::size_t max_count) {
  std::vector<pid_t> threads;
  collect_threads(job_cgroup, tree.is_v2() ? "cgroup.threads" : "tasks", max_count, threads);
  std::vector<ThreadTimes> times;
  for (const pid_t thread : threads) {
    const auto fields = split_tokens(read_kernel_file(tree.proc_root() / std::to_string(thread) / "schedstat"));
    if (fields.size() >= 2)
      times.push_back({thread, parse_integer(fields[0]).value_or(0), parse_integer(fields[1]).value_or(0)});
  }
  return times;
}

}  // namespace snugjob::guard
