#include "core/job/finished_job.hpp"

#include "base/strings.hpp"

namespace snugjob {

std::optional<Outcome> parse_outcome(std::string_view state) {
  // Compares prefixes, because sacct truncates states to the column width and prints "CANCELLED by 1001".
  static constexpr std::pair<std::string_view, Outcome> state_prefixes[] = {
      {"completed", Outcome::completed}, {"out_of_m", Outcome::out_of_memory}, {"oom", Outcome::out_of_memory},
      {"failed", Outcome::failed},       {"node_fail", Outcome::failed},       {"boot_fail", Outcome::failed},
      {"timeout", Outcome::timed_out},   {"deadline", Outcome::timed_out},     {"cancel", Outcome::cancelled},
      {"preempted", Outcome::cancelled}, {"revoked", Outcome::cancelled},      {"requeue", Outcome::requeued},
      {"special_e", Outcome::requeued},
  };
  for (const auto& [prefix, outcome] : state_prefixes) {
    if (equals_ignore_case(state.substr(0, prefix.size()), prefix)) return outcome;
  }
  return {};
}

}  // namespace snugjob
