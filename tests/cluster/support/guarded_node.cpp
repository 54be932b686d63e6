#include "cluster/support/guarded_node.hpp"

#include <format>
#include <stdexcept>

#include "base/strings.hpp"
#include "os/file.hpp"

namespace snugjob::testing {
namespace {

ClusterOptions enable_guard(ClusterOptions options) {
  options.slurmd = options.guard = true;
  return options;
}

}  // namespace

Stamp make_lowered_stamp(std::int64_t reserved_mib, std::int64_t requested_mib, Per per) {
  return {.requested_memory = MemoryRequest{MiB{requested_mib}, per},
          .granted_memory = MiB{reserved_mib},
          .limit_mode = LimitMode::lend};
}

GuardedNode::GuardedNode(ClusterOptions options) : TestCluster(enable_guard(std::move(options))) {}

void GuardedNode::set_guard_arguments(std::string_view arguments) {
  write_file_atomically("/etc/slurm/plugstack.conf",
                        std::format("optional /run/cluster/lib/snugjob_guard.so {}\n", arguments));
}

std::string GuardedNode::submit_stamped(const Stamp& stamp, const std::string& script, const Arguments& options) const {
  const char* const flag = stamp.requested_memory->per == Per::cpu ? "--mem-per-cpu" : "--mem";
  Arguments command{"env", std::format("SNUGJOB_ASKED_MEM_MIB={}", stamp.requested_memory->amount.value),
                    std::format("{}={}", stamp_variable, set_stamp("", stamp))};
  command.insert(command.end(),
                 {"sbatch", "--parsable", "--hold", std::format("{}={}", flag, stamp.granted_memory->value)});
  command.append_range(options);
  command.insert(command.end(), {"--wrap", script});
  std::string job(trim(get_output(command, User::alice)));
  get_output({"scontrol", "update", "JobId=" + job, "AdminComment=" + set_stamp("", stamp)});
  get_output({"scontrol", "release", job});
  return job;
}

std::string GuardedNode::submit_unchanged(std::int64_t memory_mib, const std::string& script,
                                          const Arguments& options) const {
  Arguments command{"env", std::format("{}=none", stamp_variable), "sbatch", "--parsable"};
  command.append_range(options);
  command.insert(command.end(), {std::format("--mem={}", memory_mib), "--wrap", script});
  return std::string(trim(get_output(command, User::alice)));
}

UsageReport GuardedNode::get_usage_report(const std::string& job) const {
  if (const auto found = find_usage_report(get_job_field(job, "AdminComment"))) return *found;
  throw std::runtime_error(std::format("job {} has no report\n{}", job, read_log("slurmd")));
}

std::string GuardedNode::read_job_output(const std::string& job) {
  return read_file(get_home_path(std::format("slurm-{}.out", job)));
}

void GuardedNode::touch_file(std::string_view file) { write_file_atomically(get_home_path(file), ""); }

void GuardedNode::wait_for_file(std::string_view file) {
  if (!wait_until([&] { return file_exists(get_home_path(file)); }))
    throw std::runtime_error(get_home_path(file) + " never appeared");
}

}  // namespace snugjob::testing
