#include "core/classify/job_class.hpp"

#include <re2/re2.h>

#include <array>
#include <ranges>
#include <utility>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "core/classify/job_name.hpp"

namespace snugjob {
namespace {

constexpr std::size_t max_attribute_count = 8;

// Truncates text to 1024 bytes. Slurm rejects longer job names; an LSF job name can be a whole script.
std::string_view truncate_field(const std::string& text) { return std::string_view(text).substr(0, 1024); }

std::optional<std::string> find_class_override(const JobIdentity& identity, const ClassRules& rules) {
  if (!identity.hints.job_class.empty()) return std::string(truncate_field(identity.hints.job_class));
  for (const ClassRule& rule : rules) {
    if (auto name = rule.apply(identity)) return name;
  }
  return {};
}

void add_attributes(std::string_view attribute_list, JobClass& job_class) {
  for (const auto field : attribute_list | std::views::split(',')) {
    if (job_class.attributes.size() >= max_attribute_count) return;
    const std::string_view attribute = trim(std::string_view(field));
    if (!attribute.empty()) job_class.attributes.emplace_back(attribute);
  }
}

}  // namespace

std::string_view to_string(Engine engine) {
  constexpr std::array names{"none", "nextflow", "snakemake", "cromwell", "toil", "galaxy", "pilot"};
  return names.at(std::to_underlying(engine));
}

ClassRule::ClassRule(Field field, const std::string& pattern, std::string name)
    : field_(field), pattern_(std::make_shared<RE2>(pattern, RE2::Quiet)), name_(std::move(name)) {
  std::string error_message = pattern_->error();
  if (!pattern_->ok() || !pattern_->CheckRewriteString(name_, &error_message)) throw InputError(error_message);
}

std::optional<std::string> ClassRule::apply(const JobIdentity& identity) const {
  const std::string_view text = truncate_field(field_ == Field::name ? identity.name : identity.comment);
  std::string name;
  if (!RE2::Extract({text.data(), text.size()}, *pattern_, name_, &name)) return {};
  return name;
}

std::uint64_t ClassRule::compute_hash(std::uint64_t seed) const {
  return hash_fnv1a(name_, hash_fnv1a(pattern_->pattern(), seed) + static_cast<std::uint64_t>(field_));
}

JobClass classify_job(const JobIdentity& identity, const ClassRules& rules) {
  JobClass job_class = parse_job_name(truncate_field(identity.name), truncate_field(identity.comment));
  if (auto name = find_class_override(identity, rules)) {
    job_class.name = std::move(*name);
    job_class.workflow.clear();
  }
  add_attributes(truncate_field(identity.hints.attributes), job_class);
  if (!job_class.attributes.empty()) {
    if (job_class.name.empty()) job_class.name = job_class.attributes.front();
    job_class.task_hash = hash_fnv1a(truncate_field(identity.hints.attributes), job_class.task_hash);
    job_class.workflow.clear();
  }
  return job_class;
}

}  // namespace snugjob
