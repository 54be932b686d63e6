// The loaded plugin: the state that the hooks read, and the threads that keep it current.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "job_submit/shared_state.hpp"
#include "job_submit/slurm_api.hpp"

namespace snugjob::plugin {

class Service : public std::enable_shared_from_this<Service> {
 public:
  // Waits up to startup_timeout for the initial load, so that the first jobs are handled like later ones.
  void start();

  // Does not join the threads: one may be in an RPC that is blocked on the caller's locks.
  void stop() { stopping_ = true; }

  // Both return the rejection message, or nullopt if the job is accepted. Neither does I/O.
  std::optional<std::string> handle_submit(job_desc_msg_t& description);
  std::optional<std::string> handle_modify(const job_desc_msg_t& changes, uid_t submit_uid);

  LogQueue& log_queue() { return state_.log_queue; }

 private:
  template <typename Translate, typename Apply>
  std::optional<std::string> process_request(const job_desc_msg_t& description, uid_t uid, const Translate& translate,
                                             const Apply& apply);

  // Logs a request that fits no node, and returns the message if it is rejected.
  std::optional<std::string> report_unsatisfiable_request(const Job& job, const job_desc_msg_t& description, uid_t uid,
                                                          const Decision& decision);

  // Starts a detached thread that constructs a Watcher, which loads its files, and then calls poll() every
  // poll_interval.
  template <typename Watcher>
  void start_watcher_thread();

  SharedState state_;
  std::atomic<bool> stopping_ = false;
  std::atomic<int> ready_watcher_count_ = 0;
};

}  // namespace snugjob::plugin
