#include "replay/queue_simulation.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <optional>
#include <stdexcept>
#include <unordered_map>
#include <utility>

namespace snugjob {
namespace {

// Slurm's default_queue_depth.
constexpr std::size_t backfill_depth = 100;

// The begin time that the guard sets on a job that it returns to the queue.
constexpr double return_delay_seconds = 5;

class QueueSimulation {
 public:
  QueueSimulation(std::span<const SimulatedJob> jobs, std::span<const Resources> nodes, const GuardModel& guard,
                  std::size_t max_operation_count)
      : jobs_(jobs), start_timeout_seconds_(guard.start_timeout_seconds), max_operation_count_(max_operation_count) {
    for (const Resources& node : nodes) {
      nodes_.emplace_back(node, guard);
      capacity_ += node;
    }
  }

  QueueResult run() && {
    allocate_jobs();
    while (has_jobs_to_allocate()) handle_next_event();
    record_rates();
    while (allocated_count_ > 0 || has_jobs_to_allocate()) handle_next_event();
    return result_;
  }

 private:
  struct HeadReservation {
    const SimulatedNode* node = nullptr;
    double start_time = SimulatedNode::never;
  };

  struct DeferredJob {
    const SimulatedJob* job;
    double eligible_time;
  };

  struct ReturnTotals {
    int count = 0;
    double delayed_seconds = 0;
  };

  [[nodiscard]] bool has_jobs_to_allocate() const {
    return !pending_.empty() || !deferred_.empty() || result_.submitted_count < jobs_.size();
  }

  // Jobs beyond backfill_depth have no effect on the schedule, so they stay out of pending_.
  [[nodiscard]] double get_next_submit_time() const {
    return result_.submitted_count < jobs_.size() && pending_.size() < backfill_depth
               ? jobs_[result_.submitted_count].submit_time
               : SimulatedNode::never;
  }

  [[nodiscard]] double get_next_arrival_time() const {
    return std::min(get_next_submit_time(), deferred_.empty() ? SimulatedNode::never : deferred_.front().eligible_time);
  }

  void handle_next_event() {
    SimulatedNode& node = *std::ranges::min_element(nodes_, {}, &SimulatedNode::next_event_time);
    const double event_time = std::max(now_, std::min(node.next_event_time(), get_next_arrival_time()));
    if (event_time == SimulatedNode::never) throw std::logic_error("no simulated job can start or make progress");
    reserved_seconds_ += reserved_ * (event_time - now_);
    now_ = event_time;
    if ((node.next_event_time() <= now_ && advance_node(node)) || get_next_arrival_time() <= now_) allocate_jobs();
  }

  // Returns whether a job has left the node.
  bool advance_node(SimulatedNode& node) {
    const std::vector<JobRun> ended_runs = node.advance_to(now_);
    for (const JobRun& run : ended_runs) record_run(run);
    return !ended_runs.empty();
  }

  [[nodiscard]] HeadReservation reserve_for_head() const {
    HeadReservation earliest;
    for (const SimulatedNode& node : nodes_) {
      const double start_time = node.estimate_availability_time(pending_.front()->reserved);
      if (start_time < earliest.start_time) earliest = {&node, start_time};
    }
    return earliest;
  }

  void allocate_jobs() {
    std::size_t operation_count = 0;
    for (const SimulatedNode& node : nodes_) operation_count += node.operation_count();
    if (operation_count > max_operation_count_) jobs_ = jobs_.first(result_.submitted_count);
    // A job that has returned has lost its accrued age.
    for (; !deferred_.empty() && deferred_.front().eligible_time <= now_; deferred_.pop_front())
      pending_.push_back(deferred_.front().job);

    std::optional<HeadReservation> head;
    for (std::size_t index = 0;;) {
      while (get_next_submit_time() <= now_) pending_.push_back(&jobs_[result_.submitted_count++]);
      if (index >= pending_.size()) return;
      const SimulatedJob& job = *pending_[index];
      const auto node = std::ranges::find_if(nodes_, [&](const SimulatedNode& candidate) {
        if (!candidate.unreserved().contains(job.reserved)) return false;
        if (index == 0) return true;
        if (!head) head = reserve_for_head();
        return &candidate != head->node || now_ + job.run_seconds <= head->start_time;
      });
      if (node == nodes_.end()) {
        ++index;
        continue;
      }
      pending_.erase(pending_.begin() + static_cast<std::ptrdiff_t>(index));
      node->add_job(job, now_, std::ldexp(start_timeout_seconds_, get_return_totals(job).count));
      reserved_ += job.reserved;
      ++allocated_count_;
    }
  }

  [[nodiscard]] ReturnTotals get_return_totals(const SimulatedJob& job) const {
    const auto found = returns_.find(&job);
    return found != returns_.end() ? found->second : ReturnTotals{};
  }

  void record_run(const JobRun& run) {
    const SimulatedJob& job = *run.job;
    const double wall_seconds = now_ - run.allocation_time;
    RunTotals& totals = result_.totals;
    reserved_ -= job.reserved;
    --allocated_count_;
    totals.wall_seconds += wall_seconds;
    totals.delayed_seconds += run.delayed_seconds;
    const ReturnTotals returns = get_return_totals(job);
    if (run.has_returned) {
      returns_[&job] = {returns.count + 1, returns.delayed_seconds + run.delayed_seconds};
      deferred_.push_back({&job, now_ + return_delay_seconds});
      return;
    }
    const bool is_slowed = job.rerun != nullptr || returns.delayed_seconds + wall_seconds > 1.25 * job.run_seconds;
    totals.slowed_count += is_slowed ? 1 : 0;
    totals.returned_count += returns.count > 0 ? 1 : 0;
    if (job.rerun != nullptr) {
      pending_.insert(pending_.begin(), job.rerun);
      return;
    }
    completed_work_ += job.run_seconds * job.requested_cpus;
    ++totals.job_count;
    totals.run_seconds += job.run_seconds;
    totals.wait_seconds += run.allocation_time + run.delayed_seconds - job.submit_time;
    totals.paused_count += run.paused_seconds > 1 ? 1 : 0;
    totals.max_pause_seconds = std::max(totals.max_pause_seconds, run.paused_seconds);
  }

  void record_rates() {
    if (now_ <= 0) return;
    double partial_work = 0;
    for (SimulatedNode& node : nodes_) {
      advance_node(node);
      partial_work += node.get_partial_work();
    }
    result_.work_rate = (completed_work_ + partial_work) / now_;
    result_.utilization = reserved_seconds_.to_fractions_of(capacity_ * now_);
    allocate_jobs();
  }

  std::span<const SimulatedJob> jobs_;
  double start_timeout_seconds_;
  std::size_t max_operation_count_;
  std::vector<SimulatedNode> nodes_;
  std::vector<const SimulatedJob*> pending_;
  std::deque<DeferredJob> deferred_;  // by eligible_time
  std::unordered_map<const SimulatedJob*, ReturnTotals> returns_;
  std::size_t allocated_count_ = 0;
  Resources capacity_;
  Resources reserved_;
  Resources reserved_seconds_;
  double now_ = 0;
  double completed_work_ = 0;
  QueueResult result_;
};

}  // namespace

void RunTotals::add_scaled(const RunTotals& other, double weight) {
  for (const auto sum :
       {&RunTotals::job_count, &RunTotals::run_seconds, &RunTotals::wall_seconds, &RunTotals::delayed_seconds,
        &RunTotals::wait_seconds, &RunTotals::slowed_count, &RunTotals::paused_count, &RunTotals::returned_count})
    this->*sum += other.*sum * weight;
  max_pause_seconds = std::max(max_pause_seconds, other.max_pause_seconds);
}

QueueResult simulate_queue(std::span<const SimulatedJob> jobs, std::span<const Resources> nodes,
                           const GuardModel& guard, std::size_t max_operation_count) {
  return QueueSimulation(jobs, nodes, guard, max_operation_count).run();
}

}  // namespace snugjob
