#include "slurm/sbatch/option_format.hpp"

#include <algorithm>
#include <format>

#include "base/strings.hpp"

namespace snugjob::slurm {
namespace {

// The names of one setting: the sbatch option and the `scontrol update` field.
struct OptionName {
  std::string_view option;
  std::string_view field;
};

OptionName get_memory_option(Per per) {
  if (per == Per::gpu) return {"--mem-per-gpu", "MemPerTres"};
  return per == Per::cpu ? OptionName{"--mem-per-cpu", "MinMemoryCPU"} : OptionName{"--mem", "MinMemoryNode"};
}

std::string_view get_gpu_option(Per per) {
  if (per == Per::job) return "--gpus";
  return per == Per::node ? "--gpus-per-node" : "--gpus-per-task";
}

std::string format_size(std::int64_t mebibytes) {
  return mebibytes > 0 && mebibytes % 1024 == 0 ? std::format("{}G", mebibytes / 1024) : std::format("{}M", mebibytes);
}

// --gres replaces the whole list, so the job's other resources are repeated.
std::string format_gres_list(const Request& edited, bool with_gpus) {
  std::vector<std::string> items;
  for (const auto& [gres, per] : edited.gres) {
    if (per == Per::node && (with_gpus || gres.name != "gpu"))
      items.push_back(std::format("{}{}{}:{}", gres.name, gres.type.empty() ? "" : ":", gres.type, gres.count));
  }
  return sanitize_text(join(items, ","));
}

std::string format_license_list(const Request& edited) {
  std::vector<std::string> items;
  items.reserve(edited.licenses.size());
  for (const Gres& license : edited.licenses) items.push_back(std::format("{}:{}", license.name, license.count));
  return sanitize_text(join(items, ","));
}

// Slurm refuses two kinds of GRES job on nodes that could run them: it counts one task per CPU of --mincpus, and since
// 26.05 it requires --ntasks-per-node <= --ntasks.
void add_gres_workarounds(Suggestion& suggestion, Request request) {
  if (!request.strict_tasks_per_node || request.gres.empty()) return;
  for (const RequestEdit& edit : suggestion) request = apply_change(std::move(request), edit);
  const auto set_field = [&](RequestEdit::Field field, std::int64_t amount) {
    std::erase_if(suggestion, [&](const RequestEdit& edit) { return edit.field == field; });
    suggestion.push_back({field, amount});
  };
  const Cpus cpus_per_task = request.cpus_per_task.value_or(Cpus{1});
  if (has_gres_per(request, Per::task) && request.min_cpus_per_node > cpus_per_task * get_task_count(request))
    set_field(RequestEdit::Field::min_cpus, cpus_per_task.value);
  if (request.task_count && request.task_count < request.tasks_per_node)
    set_field(RequestEdit::Field::tasks_per_node, *request.task_count);
}

class SuggestionFormatter {
 public:
  explicit SuggestionFormatter(const Job& job) : job_(job), edited_(job.request) {}

  std::string format(const Suggestion& suggestion) {
    for (const RequestEdit& edit : suggestion) edited_ = apply_change(std::move(edited_), edit);
    for (const RequestEdit& edit : suggestion) add_edit(edit);
    // The user may have passed an explicit --ntasks, which must then match the new task count.
    if (!edited_.task_count && edited_.tasks_per_node && get_task_count(edited_) != get_task_count(job_.request)) {
      set_option({"--ntasks", "NumTasks"}, std::to_string(get_task_count(edited_)));
    }
    // sbatch may have derived the task count from --ntasks-per-node, and would derive it anew.
    const Request& original = job_.request;
    const std::int64_t derived_count =
        saturating_multiply(original.min_nodes.value_or(1), original.tasks_per_node.value_or(0));
    if (original.task_count == derived_count && edited_.task_count == derived_count &&
        edited_.tasks_per_node != original.tasks_per_node && !job_.is_update)
      set_option({"--ntasks", "NumTasks"}, std::to_string(derived_count));
    if (!expressible_) return "";
    if (!dropped_options_.empty()) options_.push_back("without " + join(dropped_options_, " and "));
    return join(options_, " ");
  }

 private:
  void set_option(OptionName name, const std::string& value) {
    options_.push_back(std::format("{}={}", job_.is_update ? name.field : name.option, value));
  }

  void drop_option(std::string description) {
    expressible_ = expressible_ && !job_.is_update;
    dropped_options_.push_back(std::move(description));
  }

  void add_memory(const RequestEdit& edit) {
    expressible_ = expressible_ && !(job_.is_update && edit.per == Per::gpu);
    set_option(get_memory_option(edit.per), job_.is_update ? std::to_string(edit.amount) : format_size(edit.amount));
    const auto& requested = job_.request.memory;
    if (requested && requested->per != edit.per && !job_.is_update)
      drop_option(std::string(get_memory_option(requested->per).option));
  }

  void add_gres(const RequestEdit& edit) {
    if (edit.amount == 0) return drop_option("any " + sanitize_text(edit.name));
    for (const GresRequest& requested : job_.request.gres) {
      if (requested.gres.name == edit.name && requested.gres.type != edit.type && !job_.is_update)
        drop_option("the type " + sanitize_text(requested.gres.type));
    }
    if (edit.per == Per::node && !(edit.name == "gpu" && job_.uses_gpus_per_node))
      return set_option({"--gres", "Gres"}, format_gres_list(edited_, !job_.uses_gpus_per_node));
    expressible_ = expressible_ && edit.name == "gpu" && !job_.is_update;
    set_option({get_gpu_option(edit.per)},
               sanitize_text(edit.type) + (edit.type.empty() ? "" : ":") + std::to_string(edit.amount));
  }

  void add_edit(const RequestEdit& edit) {
    using Field = RequestEdit::Field;
    const std::string amount = std::to_string(edit.amount);
    switch (edit.field) {
      case Field::memory:
        return add_memory(edit);
      case Field::gres:
        return add_gres(edit);
      case Field::cpus_per_task:
        return set_option({"--cpus-per-task", "CPUsPerTask"}, amount);
      case Field::cpus_per_gpu:
        return set_option({"--cpus-per-gpu", "CpusPerTres"}, (job_.is_update ? "gres:gpu:" : "") + amount);
      case Field::min_cpus:
        return set_option({"--mincpus", "MinCPUsNode"}, amount);
      case Field::tasks:
        return set_option({"--ntasks", "NumTasks"}, amount);
      case Field::tasks_per_node:
        return set_option({"--ntasks-per-node", "TasksPerNode"}, amount);
      case Field::nodes:
        return set_option({"--nodes", "NumNodes"}, amount);
      case Field::scratch:
        return set_option({"--tmp", "MinTmpDiskNode"}, job_.is_update ? amount : format_size(edit.amount));
      case Field::time:
        return set_option({"--time", "TimeLimit"}, to_string(Seconds{edit.amount}));
      case Field::partition:
        return set_option({"--partition", "Partition"}, edit.name);
      case Field::qos:
        return set_option({"--qos", "QOS"}, sanitize_text(edit.name));
      case Field::account:
        return set_option({"--account", "Account"}, sanitize_text(edit.name));
      case Field::license:
        return edited_.licenses.empty() ? drop_option("--licenses")
                                        : set_option({"--licenses", "Licenses"}, format_license_list(edited_));
      case Field::no_constraints:
        return drop_option("--constraint");
      case Field::no_node_lists:
        return drop_option("--nodelist or --exclude");
      case Field::no_topology:
        return drop_option("--sockets-per-node, --cores-per-socket or --threads-per-core");
      case Field::not_exclusive:
        return drop_option("--exclusive");
    }
  }

  const Job& job_;
  Request edited_;
  std::vector<std::string> options_;
  std::vector<std::string> dropped_options_;
  bool expressible_ = true;
};

std::string format_sizes(const std::optional<MemoryRequest>& memory, std::optional<Cpus> cpus_per_task,
                         const Job& job) {
  Suggestion edits;
  if (memory) edits.push_back({RequestEdit::Field::memory, memory->amount.value, memory->per});
  if (cpus_per_task) edits.push_back({RequestEdit::Field::cpus_per_task, cpus_per_task->value});
  return SuggestionFormatter(job).format(edits);
}

}  // namespace

std::string format_options(const Suggestion& suggestion, const Job& job) {
  Suggestion edits = suggestion;
  add_gres_workarounds(edits, job.request);
  return SuggestionFormatter(job).format(edits);
}

std::string format_lowered_options(const Decision& decision, const Job& job) {
  std::string options = format_sizes(decision.new_memory, decision.new_cpus_per_task, job);
  if (decision.new_min_cpus_per_node) options += " --mincpus=" + std::to_string(decision.new_min_cpus_per_node->value);
  if (decision.adds_cpus_to_task)
    options += " --cpus-per-task=" + std::to_string(decision.new_min_cpus_per_node->value);
  return options;
}

std::string format_rejection_message(Rejection rejection, const Job& job, std::optional<std::int64_t> component_index) {
  if (component_index)
    rejection.request_summary +=
        std::format(", in component {} (het group {})", *component_index + 1, *component_index);
  return format_rejection(rejection, [&](const Suggestion& suggestion) { return format_options(suggestion, job); });
}

}  // namespace snugjob::slurm
