#include "slurm/sbatch/sbatch_command.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <set>

#include "base/strings.hpp"
#include "formats/input_checks.hpp"
#include "slurm/hostlist.hpp"
#include "slurm/sbatch/job_description.hpp"
#include "slurm/sbatch/option_parser.hpp"
#include "slurm/values.hpp"

namespace snugjob::slurm {
namespace {

// Slurm's MAX_HET_JOB_COMPONENTS.
constexpr std::size_t max_components = 128;

struct OptionVariable {
  std::string_view variable;
  std::string_view option;
  bool is_flag = false;
};

// The variables that sbatch reads options from and that affect a Job. A later entry overrides an earlier one.
constexpr auto option_variables = std::to_array<OptionVariable>({
    {"SBATCH_ACCOUNT", "account"},
    {"SBATCH_ARRAY_INX", "array"},
    {"SBATCH_CLUSTERS", "clusters"},
    {"SLURM_CLUSTERS", "clusters"},
    {"SBATCH_CONSTRAINT", "constraint"},
    {"SBATCH_CORE_SPEC", "core-spec"},
    {"SBATCH_CPUS_PER_GPU", "cpus-per-gpu"},
    {"SBATCH_EXCLUSIVE", "exclusive"},
    {"SBATCH_EXPORT", "export"},
    {"SBATCH_GPUS", "gpus"},
    {"SBATCH_GPUS_PER_NODE", "gpus-per-node"},
    {"SBATCH_GPUS_PER_SOCKET", "gpus-per-socket"},
    {"SBATCH_GPUS_PER_TASK", "gpus-per-task"},
    {"SBATCH_GRES", "gres"},
    {"SLURM_HINT", "hint"},
    {"SBATCH_HINT", "hint"},
    {"SBATCH_JOB_NAME", "job-name"},
    {"SBATCH_MEM_PER_CPU", "mem-per-cpu"},
    {"SBATCH_MEM_PER_GPU", "mem-per-gpu"},
    {"SBATCH_MEM_PER_NODE", "mem"},
    {"SBATCH_NO_REQUEUE", "no-requeue", true},
    {"SBATCH_OVERCOMMIT", "overcommit", true},
    {"SBATCH_PARTITION", "partition"},
    {"SBATCH_QOS", "qos"},
    {"SBATCH_REQUEUE", "requeue", true},
    {"SBATCH_RESERVATION", "reservation"},
    {"SBATCH_THREAD_SPEC", "thread-spec"},
    {"SBATCH_THREADS_PER_CORE", "threads-per-core"},
    {"SBATCH_TIMELIMIT", "time"},
    {"SBATCH_TRES_PER_TASK", "tres-per-task"},
});

// The options of one job component, merged from sources in order of increasing precedence.
class OptionValues {
 public:
  void apply_overrides(const std::vector<Option>& options) {
    std::set<std::string> memory_forms;
    for (const Option& option : options) {
      if (option.name == "mem" || option.name == "mem-per-cpu" || option.name == "mem-per-gpu") {
        for (const char* form : {"mem", "mem-per-cpu", "mem-per-gpu"}) values_.erase(form);
        memory_forms.insert(option.name);
      }
      if (option.name == "requeue") values_.erase("no-requeue");
      values_[option.name == "tasks-per-node" ? "ntasks-per-node" : option.name] = option.value;
    }
    if (memory_forms.size() > 1) throw InputError("--mem, --mem-per-cpu and --mem-per-gpu are mutually exclusive");
  }

  [[nodiscard]] bool has_option(const std::string& name) const { return values_.contains(name); }
  [[nodiscard]] std::string get_string(const std::string& name) const {
    return has_option(name) ? values_.at(name) : "";
  }

  template <typename Parse>
  auto parse_value(const std::string& name, std::string_view expected, const Parse& parse) const {
    auto value = has_option(name) ? parse(get_string(name)) : std::nullopt;
    if (has_option(name) && !value)
      throw InputError(std::format("--{}={}: expected {}", name, sanitize_text(get_string(name)), expected));
    return value;
  }

  [[nodiscard]] std::optional<std::int64_t> get_count(const std::string& name) const {
    return parse_value(name, "a whole number", parse_count);
  }

  [[nodiscard]] std::optional<MiB> get_size(const std::string& name) const {
    return parse_value(name, "a whole number with an optional K, M, G or T",
                       [](std::string_view get_string) -> std::optional<MiB> {
                         const auto mebibytes =
                             get_string.contains(".") ? std::nullopt : parse_mebibytes(get_string, UnitBase::binary);
                         return mebibytes ? std::optional(round_up_mib(*mebibytes)) : std::nullopt;
                       });
  }

  [[nodiscard]] std::optional<Seconds> get_time_limit(const std::string& name) const {
    const auto limit = parse_value(name, "a time such as 1-12:00:00", parse_time_limit);
    return limit == Seconds{0} ? Seconds{unbounded} : limit;
  }

  // Converts an option value such as "t4:2,a100:1" to a GRES list.
  [[nodiscard]] std::string get_gpu_list(const std::string& name) const {
    return has_option(name) ? "gpu:" + join(split_tokens(get_string(name), ","), ",gpu:") + "," : "";
  }

 private:
  std::map<std::string, std::string> values_;
};

// Derives the node and task counts as the client does before it sends the job.
void resolve_node_counts(const OptionValues& options, JobDescription& job) {
  using Range = std::pair<std::int64_t, std::int64_t>;
  const auto range =
      options.parse_value("nodes", "a number or a range", [](std::string_view text) -> std::optional<Range> {
        const std::vector<std::string> bounds = split_tokens(split_once(text, ':').first, "-,");
        if (bounds.empty() || !parse_count(bounds.front()) || parse_count(bounds.back()) < parse_count(bounds.front()))
          return {};
        return Range{*parse_count(bounds.front()), *parse_count(bounds.back())};
      });
  if (range) std::tie(job.min_nodes, job.max_nodes) = *range;
  const std::vector<std::string> named_nodes = expand_hostlist(job.req_nodes).value_or(std::vector<std::string>{});
  if (!named_nodes.empty() && !range) job.min_nodes = std::ssize(std::set(named_nodes.begin(), named_nodes.end()));
  if (job.num_tasks > 0 && job.max_nodes > job.num_tasks) job.max_nodes = job.num_tasks;
  if (job.num_tasks > 0 && job.min_nodes > job.num_tasks) job.min_nodes = job.max_nodes = job.num_tasks;
  if (job.ntasks_per_node && !job.num_tasks &&
      job.max_nodes.value_or(job.min_nodes.value_or(1)) == job.min_nodes.value_or(1)) {
    job.num_tasks = saturating_multiply(job.min_nodes.value_or(1), *job.ntasks_per_node);
  }
}

JobDescription make_job_description(const OptionValues& options) {
  JobDescription job{
      .partition = options.get_string("partition"),
      .num_tasks = options.get_count("ntasks"),
      .ntasks_per_node = options.get_count("ntasks-per-node"),
      .ntasks_per_core = options.get_count("ntasks-per-core"),
      .ntasks_per_tres = options.get_count("ntasks-per-gpu"),
      .cpus_per_task = options.get_count("cpus-per-task"),
      .pn_min_cpus = std::max(options.get_count("mincpus"), options.get_count("cpus-per-task")),
      .sockets_per_node = options.get_count("sockets-per-node"),
      .cores_per_socket = options.get_count("cores-per-socket"),
      .threads_per_core = options.get_string("hint") == "nomultithread" ? 1 : options.get_count("threads-per-core"),
      .pn_min_tmp_disk = options.get_size("tmp"),
      .time_limit = options.get_time_limit("time"),
      .time_min = options.get_time_limit("time-min"),
      .tres_per_job = options.get_gpu_list("gpus"),
      .tres_per_node = options.get_gpu_list("gpus-per-node") + options.get_string("gres"),
      .tres_per_socket = options.get_gpu_list("gpus-per-socket"),
      .tres_per_task = options.get_gpu_list("gpus-per-task") + options.get_string("tres-per-task"),
      .cpus_per_tres = options.get_gpu_list("cpus-per-gpu"),
      .features = options.get_string("constraint"),
      .req_nodes = options.get_string("nodelist").contains("/") ? "" : options.get_string("nodelist"),
      .exc_nodes = options.get_string("exclude"),
      .qos = options.get_string("qos"),
      .reservation = options.get_string("reservation"),
      .account = options.get_string("account"),
      .licenses = options.get_string("licenses"),
      .exclusive =
          options.has_option("exclusive") &&
          (options.get_string("exclusive").empty() || equals_ignore_case(options.get_string("exclusive"), "exclusive")),
      .overcommit = options.has_option("overcommit"),
      .core_spec = options.has_option("core-spec") || options.has_option("thread-spec"),
      .has_deadline = options.has_option("deadline"),
      .has_other_layout =
          options.has_option("ntasks-per-socket") || options.get_string("distribution").contains("plane"),
      .has_min_cpus_option = options.has_option("mincpus")};
  if (const auto size = options.get_size("mem")) job.pn_min_memory = {*size, Per::node};
  if (const auto size = options.get_size("mem-per-cpu")) job.pn_min_memory = {*size, Per::cpu};
  if (const auto size = options.get_size("mem-per-gpu")) job.mem_per_tres = std::format("gpu:{}", size->value);
  for (const std::string& item : split_tokens(options.get_string("tres-per-task"), ",")) {
    if (item.starts_with("cpu=") || item.starts_with("cpu:")) job.cpus_per_task = parse_count(item.substr(4));
  }
  resolve_node_counts(options, job);
  return job;
}

Job make_job(const OptionValues& options, const std::string& default_name,
             const std::vector<std::string>& environment) {
  Job job{.identity = {.name = options.has_option("job-name") ? options.get_string("job-name") : default_name,
                       .comment = options.get_string("comment")},
          .account = options.get_string("account"),
          .request = make_request(make_job_description(options)),
          .array_size = count_array_tasks(options.get_string("array")),
          .has_licenses = options.has_option("licenses"),
          .has_deadline = options.has_option("deadline"),
          .uses_gpus_per_node = options.has_option("gpus-per-node")};
  if (options.has_option("requeue") || options.has_option("no-requeue"))
    job.requeue = !options.has_option("no-requeue");
  job.rewritable = !options.has_option("overcommit");
  job.request.partially_parsed = job.request.partially_parsed || options.has_option("clusters") ||
                                 options.has_option("cluster") || options.has_option("external");
  const std::vector<std::string> exported =
      split_tokens(options.has_option("export") ? options.get_string("export") : "ALL", ",");
  for (const std::string& entry : environment) {
    if (std::ranges::contains(exported, "ALL") || std::ranges::contains(exported, split_once(entry, '=').first))
      apply_environment_entry(entry, job);
  }
  for (const std::string& entry : exported) {
    if (entry.contains("=")) apply_environment_entry(entry, job);
  }
  return job;
}

std::vector<std::vector<Option>> take_components(std::span<const std::string>& tokens, bool is_sbatch) {
  std::vector<std::vector<Option>> components{take_options(tokens, is_sbatch)};
  while (!tokens.empty() && tokens.front() == ":") {
    if (components.size() == max_components) throw InputError(std::format("more than {} components", max_components));
    tokens = tokens.subspan(1);
    components.push_back(take_options(tokens, is_sbatch));
  }
  return components;
}

bool is_flag_set(std::string_view value) {
  return value.empty() || equals_ignore_case(value, "yes") || parse_integer(value).value_or(0) != 0;
}

std::vector<Option> read_environment_options(const std::vector<std::string>& environment) {
  std::vector<Option> options;
  for (const auto& [variable, option, is_flag] : option_variables) {
    for (const std::string& entry : environment) {
      const auto [name, value] = split_once(entry, '=');
      if (name == variable && (!is_flag || is_flag_set(value)))
        options.push_back({std::string(option), std::string(value)});
    }
  }
  return options;
}

std::string get_base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::vector<std::vector<Option>> read_directives(const std::string& path, const FileReader& read,
                                                 Submission& submission) {
  try {
    submission.script = std::make_shared<const std::string>(read(path));
  } catch (const Error& error) {
    submission.warnings.push_back(std::format("{}; using only the command-line options", error.what()));
  }
  check_line_endings(path, *submission.script);
  const std::vector<std::string> directives = extract_directive_tokens(*submission.script);
  std::span<const std::string> rest(directives);
  auto components = take_components(rest, true);
  const bool may_be_option_value = !components.back().empty() && !components.back().back().is_known;
  if (!rest.empty() && !may_be_option_value)
    throw InputError(path, std::format("\"{}\" in an #SBATCH line is not an option", sanitize_text(rest.front())));
  return components;
}

}  // namespace

Submission parse_submission(const std::vector<std::string>& tokens, const std::vector<std::string>& environment,
                            const FileReader& read) {
  const bool is_sbatch = get_base_name(tokens.at(0)) == "sbatch";
  std::span<const std::string> rest = std::span(tokens).subspan(1);
  std::vector<std::vector<Option>> command_line_options = take_components(rest, is_sbatch);

  Submission submission{.script = std::make_shared<const std::string>()};
  std::string name =
      get_base_name(tokens[0]) == "salloc" ? "interactive" : get_base_name(rest.empty() ? tokens[0] : rest.front());
  std::vector<std::vector<Option>> script_options;
  if (is_sbatch && !rest.empty()) script_options = read_directives(rest.front(), read, submission);
  command_line_options.resize(std::max(command_line_options.size(), script_options.size()));
  script_options.resize(command_line_options.size());

  // An unknown option may request resources, or take the next token as its value and so hide the options after it.
  bool has_unknown_option = false;
  for (std::size_t index = 0; index < command_line_options.size(); ++index) {
    OptionValues values;
    for (const auto& options :
         {script_options[index], is_sbatch ? read_environment_options(environment) : std::vector<Option>{},
          command_line_options[index]}) {
      values.apply_overrides(options);
      for (const Option& option : options) {
        if (option.is_known) continue;
        has_unknown_option = true;
        submission.warnings.push_back(
            std::format("--{} is not a known Slurm option, so the fit is unknown", sanitize_text(option.name)));
      }
    }
    if (values.has_option("wrap")) {
      name = "wrap";
      submission.script = std::make_shared<const std::string>(values.get_string("wrap"));
    }
    submission.components.push_back(make_job(values, name, environment));
  }
  for (Job& job : submission.components) {
    job.script = *submission.script;
    job.interactive = !is_sbatch;
    job.request.partially_parsed = job.request.partially_parsed || has_unknown_option;
    job.heterogeneous = command_line_options.size() > 1;
  }
  return submission;
}

}  // namespace snugjob::slurm
