#include "core/decision/unprotected_reason.hpp"

namespace snugjob {

std::string_view describe_reason(UnprotectedReason reason) {
  using enum UnprotectedReason;
  switch (reason) {
    case lsf:
      return "nothing on LSF takes memory back";
    case multi_node:
      return "it may run on several nodes";
    case no_guard:
      return "its nodes have no guard";
    case no_evidence:
      return "not all of its nodes have shown that they can lend";
    case gpu:
      return "it holds a GPU";
    case license:
      return "it holds a licence";
    case deadline:
      return "it has a deadline";
    case no_starter:
      return "the job starter does not cover it";
    case run_limit:
      return "its run limit cannot be extended";
  }
  return {};
}

}  // namespace snugjob
