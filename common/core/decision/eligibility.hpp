// Which jobs may be lowered, and which of those are protected: at worst paused if a prediction is too low.
#pragma once

#include <optional>
#include <vector>

#include "core/classify/script_scan.hpp"
#include "core/decision/lending_evidence.hpp"
#include "core/decision/policy.hpp"
#include "core/decision/unprotected_reason.hpp"
#include "core/job/catalog.hpp"
#include "core/job/reason.hpp"

namespace snugjob {

// A job with its class, script properties and resolved partitions.
struct ClassifiedJob {
  const Job& job;
  const JobClass& job_class;
  ScriptInfo script;
  std::vector<const Partition*> partitions;           // where the job may run; empty if unknown
  const LendingEvidence* lending_evidence = nullptr;  // see DecisionOptions
};

// A job with several partitions matches `filter.partitions` only if all of them are listed.
bool matches_filter(const JobFilter& filter, const ClassifiedJob& classified);

// Whether any filter in `policy` lists accounts. If none does, a job's default account need not be looked up.
bool has_account_filter(const Policy& policy);

// Identifies one class of one user, without naming either. Stored in suspensions.json.
std::uint64_t hash_user_class(std::string_view user, const JobClass& job_class);

// The reason that the job is exempt from lowering of both memory and CPUs, or nullopt if it is not exempt.
std::optional<Reason> get_exemption_reason(const ClassifiedJob& classified, const Policy& policy);

// Whether the job's nodes will lend it memory up to its request.
bool is_guarded(const ClassifiedJob& classified, const Policy& policy);

// Returns nullopt for a protected job. Of several causes, prefers one that memory.unprotected does not list.
std::optional<UnprotectedReason> get_unprotected_reason(const ClassifiedJob& classified, const Policy& policy);

}  // namespace snugjob
