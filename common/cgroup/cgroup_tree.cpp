#include "cgroup/cgroup_tree.hpp"

#include <algorithm>
#include <utility>

#include "base/strings.hpp"
#include "os/file.hpp"

namespace snugjob {
namespace {

bool has_name_prefix(const Path& cgroup, std::string_view prefix) {
  return cgroup.filename().native().starts_with(prefix);
}

Bytes read_meminfo(const Path& proc_root, std::string_view key) {
  return Bytes{1024} * parse_keyed_value(read_kernel_file(proc_root / "meminfo"), key);
}

}  // namespace

CgroupTree::CgroupTree(Path cgroup_root, Path proc_root)
    : cgroup_root_(std::move(cgroup_root)),
      proc_root_(std::move(proc_root)),
      is_v2_(file_exists(cgroup_root_ / "cgroup.controllers")) {}

Path CgroupTree::get_mount(std::string_view controller) const {
  return is_v2_ ? cgroup_root_ : cgroup_root_ / controller;
}

Path CgroupTree::read_process_cgroup(std::string_view process, std::string_view controller) const {
  const std::string lines = read_kernel_file(proc_root_ / process / "cgroup");
  for (const std::string_view line : split(lines, '\n')) {
    const auto [controllers, location] = split_once(split_once(line, ':').second, ':');
    if (!location.empty() && std::ranges::contains(split(controllers, ','), is_v2_ ? "" : controller))
      return Path(location).relative_path();
  }
  return {};
}

std::optional<Path> CgroupTree::find_step_cgroup(pid_t process, std::string_view controller) const {
  for (Path path = read_process_cgroup(std::to_string(process), controller); !path.empty(); path = path.parent_path()) {
    if (has_name_prefix(path, "step_")) return get_mount(controller) / path;
  }
  return {};
}

MemoryReading CgroupTree::read_memory(const Path& cgroup) const {
  // Reads peak_charged before memory.stat, so that it cannot include page cache added after `cache` was read.
  const auto peak_charged = read_number(cgroup / (is_v2_ ? "memory.peak" : "memory.max_usage_in_bytes"));
  const std::string stat = read_kernel_file(cgroup / "memory.stat");
  const auto get_size = [&](std::string_view v2_key, std::string_view v1_key) {
    return Bytes{parse_keyed_value(stat, is_v2_ ? v2_key : v1_key)};
  };
  const Bytes shared = get_size("shmem", "total_shmem");
  const Bytes resident = get_size("anon", "total_rss") + shared;
  const Bytes charged{read_number(cgroup / (is_v2_ ? "memory.current" : "memory.usage_in_bytes")).value_or(0)};
  return {.resident = resident,
          .shared = shared,
          .swapped = {is_v2_ ? read_number(cgroup / "memory.swap.current").value_or(0)
                             : parse_keyed_value(stat, "total_swap")},
          .cache = std::max(Bytes{0}, charged - resident),
          .reclaimable = get_size("active_file", "total_active_file") +
                         get_size("inactive_file", "total_inactive_file") +
                         Bytes{parse_keyed_value(stat, "slab_reclaimable")},
          .mapped_files = get_size("file_mapped", "total_mapped_file"),
          .peak_charged = peak_charged ? std::optional(Bytes{*peak_charged}) : std::nullopt};
}

// For "no limit", cgroup v1 reports a number near INT64_MAX, and v2 "max".
std::optional<Bytes> CgroupTree::read_hard_limit(const Path& cgroup) const {
  const auto limit = read_number(cgroup / (is_v2_ ? "memory.max" : "memory.limit_in_bytes"));
  return limit && *limit < unbounded ? std::optional(Bytes{*limit}) : std::nullopt;
}

std::optional<CpuTime> CgroupTree::read_cpu_time(const Path& cgroup) const {
  if (is_v2_) return std::chrono::microseconds(parse_keyed_value(read_kernel_file(cgroup / "cpu.stat"), "usage_usec"));
  const auto used = read_number(cgroup / "cpuacct.usage");
  return used ? std::optional<CpuTime>(std::chrono::nanoseconds(*used)) : std::nullopt;
}

Bytes CgroupTree::read_available_memory(const Path& job) const {
  Bytes available = read_meminfo(proc_root_, "MemAvailable:");
  for (Path path = job; path != get_mount() && path.has_relative_path();) {
    path = path.parent_path();
    const auto limit = read_hard_limit(path);
    if (!limit) continue;
    const MemoryReading reading = read_memory(path);
    // MemAvailable sets aside some page cache for running programs. A cgroup needs that too.
    const Bytes min_cache{limit->value / 100};
    available = std::min(
        available, *limit - min_cache - reading.resident - std::max(Bytes{0}, reading.cache - reading.reclaimable));
  }
  return available;
}

Bytes CgroupTree::read_free_swap() const { return read_meminfo(proc_root_, "SwapFree:"); }

std::vector<Path> list_subdirectories(const Path& cgroup, std::string_view prefix) {
  std::vector<Path> directories;
  std::error_code error;
  for (std::filesystem::directory_iterator child(cgroup, error), end; child != end; child.increment(error)) {
    if (has_name_prefix(child->path(), prefix) && child->is_directory(error)) directories.push_back(child->path());
  }
  return directories;
}

bool has_processes(const Path& cgroup) {
  return !read_kernel_file(cgroup / "cgroup.procs").empty() ||
         std::ranges::any_of(list_subdirectories(cgroup), has_processes);
}

}  // namespace snugjob
