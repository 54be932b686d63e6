#include "core/lending/policy.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace snugjob::lending {
namespace {

bool has_begun(const JobMemory& job) { return job.state != RunState::delayed; }

bool is_paused_by_policy(const JobMemory& job) {
  return job.state == RunState::paused && job.lifetime != Lifetime::suspended;
}

// The order in which the lowered jobs of a node can finish.
class FinishOrder {
 public:
  struct Entry {
    std::size_t job_index;
    Bytes need;  // claim - used
    // The least free memory that remains while any earlier job is at its claim, or now if that is less. Growth of this
    // job comes out of it.
    Bytes slack;
  };

  FinishOrder(std::span<const JobMemory> jobs, Bytes capacity) : free_(capacity) {
    for (std::size_t index = 0; index < jobs.size(); ++index) {
      const JobMemory& job = jobs[index];
      if (!has_begun(job)) continue;
      free_ -= job.is_lowered ? job.used : job.claim;
      if (job.is_lowered) entries_.push_back({index, std::max(Bytes{0}, std::min(job.claim, capacity) - job.used), {}});
    }
    std::ranges::stable_sort(entries_, {},
                             [&](const Entry& entry) { return std::pair(jobs[entry.job_index].lifetime, entry.need); });

    Bytes available = min_slack_ = free_;
    Bytes indefinite_need;
    for (Entry& entry : entries_) {
      const JobMemory& job = jobs[entry.job_index];
      entry.slack = min_slack_;
      if (job.lifetime == Lifetime::bounded) min_slack_ = std::min(min_slack_, available - entry.need);
      if (job.lifetime <= Lifetime::bounded) available += job.used - job.persistent;
      if (job.lifetime == Lifetime::indefinite) indefinite_need += entry.need;
      if (job.lifetime == Lifetime::suspended) entry.slack = std::min(min_slack_, available - indefinite_need);
    }
    // Jobs that may never end must all fit at once.
    min_slack_ = std::min(min_slack_, available - indefinite_need);
  }

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] Bytes free() const { return free_; }
  [[nodiscard]] bool is_safe() const { return min_slack_ >= Bytes{0}; }

 private:
  std::vector<Entry> entries_;
  Bytes free_;
  Bytes min_slack_;
};

// How much more the jobs that are selected to run may need before any earlier entry of a FinishOrder has no slack.
// Entries are added in order.
class GrowthBudget {
 public:
  // True if the selected jobs and `entry` are safe when they grow by `margin` in total, or up to their claims.
  [[nodiscard]] bool can_select(const FinishOrder::Entry& entry, Bytes margin) const {
    const auto is_covered = [&](const Stage& stage) {
      return std::min(margin, stage.selected_need + entry.need) <= stage.slack;
    };
    return entry.need == Bytes{0} || (is_covered({entry.slack, {}}) && std::ranges::all_of(stages_, is_covered));
  }

  void add_entry(const FinishOrder::Entry& entry, bool is_selected) {
    if (stages_.empty() || entry.slack < stages_.back().slack) stages_.push_back({entry.slack, {}});
    if (!is_selected) return;
    for (Stage& stage : stages_) stage.selected_need += entry.need;
  }

  [[nodiscard]] std::optional<Bytes> get_allowance() const {
    std::optional<Bytes> allowance;
    for (const Stage& stage : stages_) {
      if (stage.selected_need > std::max(Bytes{0}, stage.slack)) allowance = stage.slack;
    }
    return allowance;
  }

 private:
  struct Stage {
    Bytes slack;
    Bytes selected_need;  // of the selected jobs whose growth reduces `slack`
  };

  std::vector<Stage> stages_;  // by decreasing slack
};

// Safety needs one margin. A growing job stops a margin earlier, so that jobs in a steady state keep running, and a
// paused job needs a third, so that it does not alternate between the states. A job that is ending must get to
// handle its signal whenever that is safe.
Bytes get_required_slack(const JobMemory& job, const NodeLimits& limits) {
  if (job.lifetime == Lifetime::ending) return limits.margin;
  return limits.margin * (job.state == RunState::paused ? 3 : job.is_growing ? 2 : 1);
}

// Memory that is used outside the jobs, or growth beyond the margin, can leave every lowered job paused. The first in
// the order then uses the margin and the reserve. If nothing else could free memory, or it is overdue, it runs as it
// would without lending, at the risk of the kernel's OOM killer.
void resolve_stall(std::span<JobMemory> jobs, const FinishOrder& order, const NodeLimits& limits) {
  const auto is_active = [&](const FinishOrder::Entry& entry) {
    return jobs[entry.job_index].lifetime == Lifetime::bounded && jobs[entry.job_index].state == RunState::running;
  };
  const auto first = std::ranges::find_if(order.entries(), [&](const FinishOrder::Entry& entry) {
    return jobs[entry.job_index].lifetime != Lifetime::suspended;
  });
  if (first == order.entries().end() || std::ranges::any_of(order.entries(), is_active)) return;
  JobMemory& job = jobs[first->job_index];
  if (job.lifetime == Lifetime::ending) return;
  const bool may_gain_memory = std::ranges::any_of(jobs, [](const JobMemory& other) {
    return has_begun(other) && (other.state == RunState::running || other.lifetime == Lifetime::suspended);
  });
  const bool has_free_memory = order.free() + limits.reserve > Bytes{limits.margin.value / 4};
  if (has_free_memory || !may_gain_memory || job.is_overdue) job.state = RunState::running;
}

void select_running_jobs(std::span<JobMemory> jobs, const NodeLimits& limits) {
  const bool is_lending = is_overcommitted(jobs, limits);
  const FinishOrder order(jobs, limits.capacity);
  GrowthBudget budget;
  for (const FinishOrder::Entry& entry : order.entries()) {
    JobMemory& job = jobs[entry.job_index];
    const bool is_selected = !is_lending || budget.can_select(entry, get_required_slack(job, limits));
    budget.add_entry(entry, is_selected);
    job.state = is_selected ? RunState::running : RunState::paused;
  }
  resolve_stall(jobs, order, limits);
}

// True if the node is safe with every job running that is not suspended.
bool can_all_jobs_run(std::span<const JobMemory> jobs, const NodeLimits& limits) {
  const FinishOrder order(jobs, limits.capacity);
  GrowthBudget budget;
  for (const FinishOrder::Entry& entry : order.entries()) {
    if (jobs[entry.job_index].lifetime == Lifetime::suspended) break;
    if (!budget.can_select(entry, limits.margin * 2)) return false;
    budget.add_entry(entry, true);
  }
  return order.is_safe();
}

// True if jobs[index] can begin, with the node safe and every job running. A lowered job must also be able to take half
// of its reservation. Otherwise it would be paused at once, holding memory and unable to move to another node.
bool can_begin(std::vector<JobMemory> jobs, std::size_t index, const NodeLimits& limits) {
  JobMemory& job = jobs[index];
  // Without another lowered job, the scheduler's own accounting holds.
  const auto is_borrower = [](const JobMemory& other) { return has_begun(other) && other.is_lowered; };
  if (job.is_lowered ? std::ranges::none_of(jobs, has_begun) : std::ranges::none_of(jobs, is_borrower)) return true;
  if (std::ranges::any_of(jobs, is_paused_by_policy)) return false;
  job.state = RunState::running;
  if (!is_overcommitted(jobs, limits)) return true;
  if (!can_all_jobs_run(jobs, limits)) return false;
  job.used = std::max(job.used, Bytes{job.reserved.value / 2});
  return !job.is_lowered || can_all_jobs_run(jobs, limits);
}

bool may_never_end(const JobMemory& job) { return !job.is_lowered || job.lifetime > Lifetime::bounded; }

// True if jobs[index] can begin once the jobs with a bounded lifetime have ended. Otherwise it may be waiting for a
// workflow's driver, whose tasks must then be able to overtake it.
bool will_begin(std::span<const JobMemory> jobs, std::size_t index, const NodeLimits& limits) {
  std::vector remaining{jobs[index]};
  for (const JobMemory& job : jobs) {
    if (has_begun(job) && may_never_end(job)) remaining.push_back(job);
  }
  return can_begin(std::move(remaining), 0, limits);
}

// True if, after jobs[index] has begun, the delayed jobs[delayed_index] still has to wait only for the bounded jobs
// that arrived before it, whatever the others use. Those are finitely many, so overtaking cannot starve it.
bool can_overtake(std::span<const JobMemory> jobs, std::size_t index, std::size_t delayed_index,
                  const NodeLimits& limits) {
  std::vector remaining{jobs[delayed_index]};
  for (std::size_t other = 0; other < jobs.size(); ++other) {
    if (other != index && !(has_begun(jobs[other]) && (other > delayed_index || may_never_end(jobs[other])))) continue;
    JobMemory& job = remaining.emplace_back(jobs[other]);
    job.state = RunState::running;
    job.used = job.claim;
  }
  return can_begin(std::move(remaining), 0, limits);
}

}  // namespace

bool is_overcommitted(std::span<const JobMemory> jobs, const NodeLimits& limits) {
  Bytes total_claim;
  for (const JobMemory& job : jobs) total_claim += has_begun(job) ? job.claim : Bytes{0};
  return total_claim > limits.schedulable;
}

bool is_safe(std::span<const JobMemory> jobs, const NodeLimits& limits) {
  return FinishOrder(jobs, limits.capacity).is_safe();
}

void update_run_states(std::span<JobMemory> jobs, const NodeLimits& limits) {
  select_running_jobs(jobs, limits);
  std::optional<std::size_t> priority_index;  // the first delayed job that later ones must not starve
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    JobMemory& job = jobs[index];
    if (has_begun(job) || (priority_index && !can_overtake(jobs, index, *priority_index, limits))) continue;
    if (can_begin({jobs.begin(), jobs.end()}, index, limits)) {
      job.state = RunState::running;
    } else if (!priority_index && (job.is_overdue || !job.is_lowered) && will_begin(jobs, index, limits)) {
      priority_index = index;
    }
  }
}

std::optional<Bytes> compute_growth_allowance(std::span<const JobMemory> jobs, const NodeLimits& limits) {
  if (!is_overcommitted(jobs, limits)) return {};
  const FinishOrder order(jobs, limits.capacity);
  GrowthBudget budget;
  for (const FinishOrder::Entry& entry : order.entries())
    budget.add_entry(entry, jobs[entry.job_index].state == RunState::running);
  return budget.get_allowance();
}

}  // namespace snugjob::lending
