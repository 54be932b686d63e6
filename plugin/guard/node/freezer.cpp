#include "guard/node/freezer.hpp"

#include <tuple>

#include "os/file.hpp"

namespace snugjob::guard {
namespace {

std::vector<Path> list_freezer_cgroups(const CgroupTree& tree, const Path& job) {
  std::vector<Path> steps = list_subdirectories(job, "step_");
  if (!tree.is_v2()) return steps;
  std::vector<Path> tasks;
  for (const Path& step : steps) tasks.append_range(list_subdirectories(step / "user"));
  return tasks;
}

// freezer.state is "THAWED", "FREEZING" or "FROZEN".
bool is_frozen(const CgroupTree& tree, const Path& cgroup) {
  return tree.is_v2() ? read_number(cgroup / "cgroup.freeze") == 1
                      : read_kernel_file(cgroup / "freezer.state").starts_with("FR");
}

bool set_frozen(const CgroupTree& tree, const Path& cgroup, bool frozen) {
  if (!tree.is_v2()) return write_kernel_file(cgroup / "freezer.state", frozen ? "FROZEN" : "THAWED");
  if (!frozen) std::ignore = write_kernel_file(cgroup / "memory.high", "max");
  return write_kernel_file(cgroup / "cgroup.freeze", frozen ? "1" : "0");
}

// A process freezes only when its system call returns. memory.high throttles one that allocates a lot in a single
// call, such as mmap() with MAP_POPULATE. The allowance keeps the write from reclaiming anything.
void throttle_allocation(const Path& task) {
  constexpr Bytes allowance = mebibyte * 4;
  if (const auto charged = read_number(task / "memory.current"))
    std::ignore = write_kernel_file(task / "memory.high", std::to_string(*charged + allowance.value));
}

}  // namespace

bool freeze_job(const CgroupTree& tree, const Path& job) {
  bool has_changed = false;
  for (const Path& cgroup : list_freezer_cgroups(tree, job)) {
    if (is_frozen(tree, cgroup) || !set_frozen(tree, cgroup, true)) continue;
    has_changed = true;
    if (tree.is_v2()) throttle_allocation(cgroup);
  }
  return has_changed;
}

bool thaw_job(const CgroupTree& tree, const Path& job) {
  bool is_thawed = true;
  for (const Path& cgroup : list_freezer_cgroups(tree, job)) {
    if (!set_frozen(tree, cgroup, false) && file_exists(cgroup)) is_thawed = false;
  }
  return is_thawed;
}

bool is_batch_step_frozen(const CgroupTree& tree, const Path& job) {
  return is_frozen(tree, tree.is_v2() ? job / "step_batch" / "user" : job / "step_batch");
}

}  // namespace snugjob::guard
