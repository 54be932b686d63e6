// snugjob audit: lists the queued jobs that cannot start; with --cancel, cancels those that fit no node.
#include "explain/audit.hpp"

#include <print>

#include "base/strings.hpp"
#include "command.hpp"
#include "formats/json.hpp"

namespace snugjob {
namespace {

class AuditCommand : public Command {
 public:
  void declare_options(Options& options) override {
    options.add_flag("--cancel", cancel_, "Cancel the jobs that fit no node; jobs that are only blocked are kept");
    options.add_format_option(format_);
  }

  ExitCode run(const Invocation& invocation) override {
    const QueueAudit audit = audit_queue(invocation.read_config(), cancel_);
    std::print("{}", format_ == "json" ? to_json_text(to_json(audit)) : to_text(audit));
    if (audit.stuck_jobs.empty()) print_diagnostic("no queued job is stuck");
    if (!audit.unsatisfiable_ids.empty() && !cancel_)
      print_diagnostic("--cancel would cancel " + format_count(std::ssize(audit.unsatisfiable_ids), "job"));
    return exit_success;
  }

 private:
  bool cancel_ = false;
  std::string format_;
};

const CommandRegistration<AuditCommand> audit_registration("audit",
                                                           "List the queued jobs that can never start, and why");

}  // namespace
}  // namespace snugjob
