#include "core/classify/job_name.hpp"

#include <algorithm>
#include <array>

#include "base/strings.hpp"

namespace snugjob {
namespace {

// The schedulers' default job names, and the names of shells, interpreters and launchers.
constexpr auto generic_names = std::to_array<std::string_view>(
    {"wrap",   "sbatch",   "srun", "salloc", "allocation", "interactive", "stdin",       "noname",
     "(null)", "no-shell", "sh",   "bash",   "csh",        "tcsh",        "zsh",         "env",
     "python", "python#",  "perl", "java",   "rscript",    "mpirun",      "singularity", "apptainer"});

// Identify pilot jobs, which start a worker or a session and receive their work later.
constexpr auto pilot_substrings = std::to_array<std::string_view>(
    {"dask-worker", "parsl.", "sys/dashboard/", "spawner-jupyterhub", "glidein", "hq-alloc"});

constexpr bool is_name_character(char c) { return is_letter(c) || is_digit(c) || (c & 0x80) != 0; }

std::string_view take_prefix_while(std::string_view text, bool (*predicate)(char)) {
  return {text.begin(), std::ranges::find_if_not(text, predicate)};
}

std::string_view take_prefix_before(std::string_view text, std::string_view delimiter) {
  return text.substr(0, text.find(delimiter));
}

// Returns the rest of name after prefix, one or more characters that satisfy predicate, and an underscore.
std::optional<std::string_view> strip_serial_prefix(std::string_view name, std::string_view prefix,
                                                    bool (*predicate)(char)) {
  if (!name.starts_with(prefix)) return {};
  const auto [serial, rest] = split_once(name.substr(prefix.size()), '_');
  if (serial.empty() || take_prefix_while(serial, predicate) != serial) return {};
  return rest;
}

// Masks a token with digits as "#" (a sample id, serial number or hash). If it is the first token, or has at least 5
// other characters and so may name a program (sam2bam), only its digits are masked, unless it is a hash.
void append_masked_token(std::string_view token, std::string& result) {
  const auto digit_count = static_cast<std::size_t>(std::count_if(token.begin(), token.end(), is_digit));
  const bool is_hash = digit_count > 0 && token.size() >= 6 && take_prefix_while(token, is_hex_digit) == token;
  if (is_hash || (digit_count > 0 && token.size() - digit_count < 5 && !result.empty())) {
    result += '#';
    return;
  }
  for (const char c : token) {
    if (!is_digit(c) || !result.ends_with('#')) result += is_digit(c) ? '#' : c;
  }
}

std::string mask_serials(std::string_view name) {
  std::string result;
  result.reserve(name.size());
  while (!name.empty()) {
    const std::string_view token = take_prefix_while(name, is_name_character);
    token.empty() ? result.push_back(name.front()) : append_masked_token(token, result);
    name.remove_prefix(std::max<std::size_t>(token.size(), 1));
  }
  return result;
}

// Galaxy ends the job name with the user's email address, as name_host_domain. A longer address leaves extra tokens in
// the result, which splits a tool's class by user but never merges two tools.
std::optional<std::string_view> parse_galaxy_tool(std::string_view name) {
  auto tool = strip_serial_prefix(name, "g", is_digit);
  if (!tool) return {};
  const bool has_address = tool->contains("@");
  const std::string_view domain = tool->substr(tool->rfind('_') + 1);
  if (!has_address && (domain.size() > 3 || take_prefix_while(domain, is_letter) != domain)) return {};
  tool = take_prefix_before(*tool, "@");
  for (int token_count = has_address ? 1 : 3; token_count > 0; --token_count) {
    if (!tool->contains("_")) return {};
    tool = tool->substr(0, tool->rfind('_'));
  }
  return tool;
}

// wr names its runners "wrp_" or "wrd_", an MD5 hash and a random token. clustermq names its workers "cmq" and a port.
bool is_pilot_name(std::string_view name) {
  const bool is_wr_runner = (name.starts_with("wrp_") || name.starts_with("wrd_")) &&
                            take_prefix_while(name.substr(4), is_hex_digit).size() == 32;
  const bool is_clustermq_worker = name.starts_with("cmq") && parse_integer(name.substr(3)) > 0;
  return is_wr_runner || is_clustermq_worker ||
         std::ranges::any_of(pilot_substrings, [&](std::string_view substring) { return name.contains(substring); });
}

JobClass make_engine_class(Engine engine, std::string_view step, std::string_view task) {
  return {engine, std::string(step), {}, std::string(to_string(engine)), hash_fnv1a(task)};
}

std::optional<JobClass> parse_snakemake_name(std::string_view name, std::string_view comment) {
  const auto make_rule_class = [](std::string_view task, std::string_view delimiter) {
    return make_engine_class(Engine::snakemake, take_prefix_before(task, delimiter), task);
  };
  constexpr std::string_view lsf_prefix = "Snakemake_rule_";
  constexpr std::string_view generic_prefix = "snakejob.";
  constexpr std::string_view version_7_slurm_prefix = "snakejob_";
  if (name.starts_with(lsf_prefix))
    return make_rule_class(take_prefix_before(name.substr(lsf_prefix.size()), "___("), ":");
  if (name.starts_with(generic_prefix)) return make_rule_class(name.substr(generic_prefix.size()), ".");
  if (name.starts_with(version_7_slurm_prefix)) {
    const std::string_view task = name.substr(version_7_slurm_prefix.size());
    return make_engine_class(Engine::snakemake, task.substr(0, task.rfind('_')), task);
  }
  if (!ends_with_uuid(name)) return {};
  return make_rule_class(comment.starts_with("rule_") ? comment.substr(5) : "", "_wildcards_");
}

JobClass parse_free_form_name(std::string_view name) {
  JobClass job_class{.name = mask_serials(name), .task_hash = hash_fnv1a(name)};
  const std::string_view program = std::string_view(job_class.name).substr(job_class.name.rfind('/') + 1);
  const auto is_program = [&](std::string_view generic_name) { return equals_ignore_case(program, generic_name); };
  const bool is_arvados_container = name.size() == 27 && name.substr(5, 7) == "-dz642-";
  if (is_arvados_container || std::ranges::none_of(job_class.name, is_name_character) ||
      std::ranges::any_of(generic_names, is_program)) {
    job_class.name.clear();
  }
  job_class.workflow = take_prefix_while(job_class.name, is_name_character);
  return job_class;
}

}  // namespace

JobClass parse_job_name(std::string_view name, std::string_view comment) {
  if (name.starts_with("nf-"))
    return make_engine_class(Engine::nextflow, take_prefix_before(take_prefix_before(name, "_("), " ("), name);
  if (const auto call = strip_serial_prefix(name, "cromwell_", is_hex_digit))
    return make_engine_class(Engine::cromwell, *call, *call);
  if (const auto step = strip_serial_prefix(name, "toil_job_", is_digit)) {
    // A CWL tool without an id gets a new UUID in each run, after "._:".
    const std::string_view task = take_prefix_before(*step, "._:");
    return make_engine_class(Engine::toil, mask_serials(task), task);
  }
  if (auto step = parse_snakemake_name(name, comment)) return std::move(*step);
  if (const auto tool = parse_galaxy_tool(name)) return make_engine_class(Engine::galaxy, *tool, *tool);
  if (is_pilot_name(name)) return {.engine = Engine::pilot};
  return parse_free_form_name(name);
}

}  // namespace snugjob
