// One bsub or bmod, converted to the inputs of decide_job(). Shared by the esub and `snugjob explain`.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "core/decision/decision.hpp"
#include "lsf/cluster_snapshot.hpp"
#include "lsf/job_options.hpp"

namespace snugjob {

class LsfSubmission {
 public:
  // Reads hints and LSB_DEFAULTQUEUE from this process's environment. `config` must outlive this object.
  LsfSubmission(const Config& config, lsf::JobOptions options, std::string user)
      : LsfSubmission(config, config.instance_types, std::move(options), std::move(user)) {}
  // Takes `configured_types` in place of config.instance_types, for a caller that can move them instead of copying.
  LsfSubmission(const Config& config, std::vector<NodeType> configured_types, lsf::JobOptions options,
                std::string user);
  LsfSubmission(const LsfSubmission&) = delete;  // job_ holds a view into options_
  LsfSubmission& operator=(const LsfSubmission&) = delete;

  // Returns the result of `decide`, which is called again if job() or catalog() has to change: after fetching the live
  // cluster to confirm a rejection, or to keep the slots of a job that needs them for its memory limit.
  Decision make_decision(const std::function<Decision(const Job&, const Catalog&)>& decide);

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const Catalog& catalog() const { return catalog_; }

  // Why make_decision() did not reject or lower the job, if the decision itself does not say.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  // The formatter must not outlive this object.
  [[nodiscard]] OptionFormatter make_option_formatter() const;

  // Returns the flags that `decision` changes, such as "-n 2 -R 'rusage[mem=900]'".
  [[nodiscard]] std::string format_lowered_flags(const Decision& decision) const;

 private:
  void build_job();
  [[nodiscard]] bool has_unlisted_host() const;
  [[nodiscard]] bool is_catalog_current() const;
  [[nodiscard]] bool may_fit_changed_cluster() const;
  bool fetch_live_catalog();

  const Config& config_;
  lsf::JobOptions options_;
  std::string user_;
  lsf::QueueSnapshot queues_;
  std::ptrdiff_t configured_type_count_;
  Catalog catalog_;
  Job job_;
  std::vector<std::string> warnings_;
};

}  // namespace snugjob
