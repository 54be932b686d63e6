#include "job_submit/cluster_watcher.hpp"

#include <algorithm>
#include <format>

#include "job_submit/accounting_client.hpp"
#include "job_submit/slurm_api.hpp"
#include "loader/running_version.hpp"
#include "site/catalog_loader.hpp"
#include "slurm/guard_evidence.hpp"
#include "slurm/site_policy_builder.hpp"

namespace snugjob::plugin {
namespace {

using namespace std::chrono_literals;

// Nodes and accounting records may each take 0.25% of a CPU in this thread. Answering costs slurmctld less than that.
constexpr int interval_per_cost = 400;
constexpr std::chrono::seconds max_refresh_interval{30};

// The hook is built for its series, but the patch number may be another.
const std::uint32_t running_version = loader::detect_running_version();

std::string get_slurm_conf_path() {
  if (&slurm_conf != nullptr && slurm_conf.slurm_conf != nullptr) return slurm_conf.slurm_conf;
  return find_system_slurm_conf().value_or("slurm.conf");
}

// The cost of a refresh is measured in CPU time, because its duration is mostly spent waiting for locks or for a CPU.
std::chrono::nanoseconds get_thread_cpu_time() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

ClusterWatcher::ClusterWatcher(SharedState& state) : state_(state), path_(get_slurm_conf_path()) {
  reload_slurm_conf();
  // Use slurm.conf until slurmctld responds, unless ReconfigFlags=KeepPart* preserves changes made with scontrol.
  if (configured_cluster_ && !configured_cluster_->settings.value_contains("reconfigflags", "keeppart")) {
    publish_snapshot({}, 0);
  } else {
    clear_snapshot();
  }
}

bool ClusterWatcher::ChangeDetector::has_changed(std::optional<time_t> update_time, time_t fetch_time) const {
  return update_time != handled_update_time || (update_time >= fetch_time && update_time < std::time(nullptr));
}

void ClusterWatcher::poll() {
  const Clock::time_point start = Clock::now();
  const auto partition_update_time = get_partition_update_time();
  const auto node_update_time = get_node_update_time();
  // `scontrol reconfigure` also counts as a change to the partitions.
  const bool have_partitions_changed = partition_changes_.has_changed(partition_update_time, last_refresh_time_);
  if (have_partitions_changed || !configured_cluster_) reload_slurm_conf();
  const bool have_nodes_changed = node_changes_.has_changed(node_update_time, controller_.node_fetch_time());
  if (!have_partitions_changed && start < (have_nodes_changed ? budget_spent_until_ : next_periodic_refresh_)) return;
  partition_changes_.handled_update_time = partition_update_time;
  node_changes_.handled_update_time = node_update_time;
  last_refresh_time_ = std::time(nullptr);

  const auto start_cpu_time = get_thread_cpu_time();
  if (configured_cluster_) refresh_from_controller();
  const Clock::duration cost = get_thread_cpu_time() - start_cpu_time - std::exchange(accounting_cost_, {});
  budget_spent_until_ = std::min(std::max(budget_spent_until_, start - max_refresh_interval) + interval_per_cost * cost,
                                 start + max_refresh_interval);
  // Periodic refreshes use half of the budget, so that the rest accumulates for changes.
  next_periodic_refresh_ = start + std::clamp<Clock::duration>(2 * interval_per_cost * cost, 1s, max_refresh_interval);
}

void ClusterWatcher::reload_slurm_conf() {
  const bool is_loaded = state_.log_queue.run_component(Component::slurm_conf, "no job is rejected", [&] {
    configured_cluster_ = load_slurm_conf(path_);
    configured_cluster_->slurm_version =
        std::format("{}.{:02}.{}", SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER), SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER),
                    SLURM_VERSION_MICRO(running_version));
    slurm::build_catalog(*configured_cluster_);  // some errors are detected only here
    return slurm::has_later_submit_plugin(*configured_cluster_, slurm::FitContext::hook)
               ? "snugjob is not last in JobSubmitPlugins, so it rejects no job"
               : "";
  });
  if (is_loaded) return;
  configured_cluster_.reset();
  clear_snapshot();
}

void ClusterWatcher::refresh_from_controller() {
  const bool is_refreshed =
      state_.log_queue.run_component(Component::cluster_state, "no job is rejected until slurmctld responds", [&] {
        refresh_accounting();
        const time_t fetch_time = std::time(nullptr);
        slurm::LiveState live = controller_.fetch_live_state(*configured_cluster_);
        live.accounting = accounting_;
        publish_snapshot(std::move(live), fetch_time);
      });
  if (!is_refreshed) clear_snapshot();
}

// The response can be far larger than that for nodes and partitions, so it has its own interval.
void ClusterWatcher::refresh_accounting() {
  const Clock::time_point start = Clock::now();
  const auto start_cpu_time = get_thread_cpu_time();
  if (!slurm::has_accounting_database(*configured_cluster_)) {
    accounting_.reset();
  } else if (start >= next_accounting_refresh_) {
    accounting_ =
        fetch_accounting_records(slurm::parse_enforcement(configured_cluster_->settings).enforces_associations);
    accounting_cost_ = get_thread_cpu_time() - start_cpu_time;
    next_accounting_refresh_ = start + std::min<Clock::duration>(interval_per_cost * accounting_cost_, 5min);
  }
}

void ClusterWatcher::publish_snapshot(std::optional<slurm::LiveState> live, time_t fetch_time) {
  const time_t node_fetch_time = live ? controller_.node_fetch_time() : 0;
  const slurm::Cluster cluster = slurm::resolve_cluster(*configured_cluster_, std::move(live), slurm::FitContext::hook);
  ClusterSnapshot snapshot{slurm::build_catalog(cluster), fetch_time, node_fetch_time};
  snapshot.lending_evidence = slurm::collect_lending_evidence(cluster, snapshot.catalog);
  snapshot.has_controller_epilog = !cluster.settings.get_string("epilogslurmctld").empty();
  state_.replace(state_.cluster, std::make_unique<const ClusterSnapshot>(std::move(snapshot)));
}

// Leaves no node or partition, but keeps the facts that forbid lowering and rejection.
void ClusterWatcher::clear_snapshot() {
  constexpr unsigned enforce_limits_bit = 0x2;
  ClusterSnapshot snapshot;
  snapshot.catalog.site_policy = std::make_shared<const SitePolicy>(
      configured_cluster_
          ? slurm::parse_enforcement(configured_cluster_->settings)
          : SitePolicy{.enforces_limits = &slurm_conf != nullptr &&
                                          (slurm_conf.accounting_storage_enforce & enforce_limits_bit) != 0});
  snapshot.catalog.all_types_partition.may_redirect_jobs =
      !configured_cluster_ || slurm::has_later_submit_plugin(*configured_cluster_, slurm::FitContext::hook);
  state_.replace(state_.cluster, std::make_unique<const ClusterSnapshot>(std::move(snapshot)));
}

}  // namespace snugjob::plugin
