// Groups a user's similar jobs into classes, and detects the workflow engine that submitted them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/job/job.hpp"

namespace re2 {
class RE2;
}

namespace snugjob {

enum class Engine { none, nextflow, snakemake, cromwell, toil, galaxy, pilot };

std::string_view to_string(Engine engine);

struct JobClass {
  Engine engine = Engine::none;
  std::string name;                     // empty if the job has no class
  std::vector<std::string> attributes;  // subdivide the class; most significant first
  std::string workflow;                 // common to all steps of one workflow; may be empty
  std::uint64_t task_hash = 0;          // equal for resubmissions of the same job
};

// A site-defined rule that maps a job's name or comment to a class name.
class ClassRule {
 public:
  enum class Field { name, comment };

  // `pattern` is in RE2 syntax, and `name` may refer to its groups as \1 to \9. Throws InputError if either is invalid.
  ClassRule(Field field, const std::string& pattern, std::string name);

  // Returns the class name, or nullopt if the pattern does not match. An empty name means that the job has no class.
  [[nodiscard]] std::optional<std::string> apply(const JobIdentity& identity) const;

  // Hashes the field, pattern and name, so that a change of rules can be detected.
  [[nodiscard]] std::uint64_t compute_hash(std::uint64_t seed) const;

 private:
  Field field_;
  std::shared_ptr<const re2::RE2> pattern_;
  std::string name_;
};

using ClassRules = std::vector<ClassRule>;

// Precedence: identity.hints.job_class, then the first matching rule, then the engines' naming conventions.
JobClass classify_job(const JobIdentity& identity, const ClassRules& rules);

}  // namespace snugjob
