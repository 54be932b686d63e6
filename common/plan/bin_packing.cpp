// Two first-fit packings, by size and by price. Both fill one node at a time, which gives the same placements as trying
// each job on every open node, without the quadratic run time.
#include "plan/bin_packing.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <span>
#include <tuple>

#include "plan/job_index.hpp"

namespace snugjob::provision {
namespace {

struct PackingItem {
  JobDemand demand;
  std::size_t group = 0;
  double cost = 0;  // The minimum of compute_cost() over the bins that can hold it.
};

struct PackingProblem {
  const std::vector<Bin>& bins;
  const std::vector<JobGroup>& groups;
  Horizon horizon;

  [[nodiscard]] bool can_hold(std::size_t bin, const PackingItem& item) const {
    return groups[item.group].allowed[bin] && item.demand.resources.fits_within(bins[bin].capacity);
  }

  [[nodiscard]] std::vector<PackingItem> make_items() const {
    std::vector<PackingItem> items;
    for (std::size_t group = 0; group < groups.size(); ++group) {
      for (const JobDemand& demand : groups[group].demands) items.push_back({demand, group});
    }
    return items;
  }

  template <class Key>
  [[nodiscard]] std::vector<std::size_t> sort_bins_by(Key get_key) const {
    std::vector<std::size_t> order(bins.size());
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t bin) { return get_key(bins[bin]); });
    return order;
  }
};

struct Placement {
  JobIndex* job_index = nullptr;
  JobIndex::Handle handle;
};

// Moves jobs from `job_indexes` to `node`, lowest rank first, until none fits.
std::vector<Placement> fill_node(Timeline& node, std::span<JobIndex* const> job_indexes,
                                 const std::vector<PackingItem>& ranked_items) {
  for (JobIndex* job_index : job_indexes) job_index->begin_node();
  std::vector<Placement> placements;
  while (true) {
    Placement next;
    for (JobIndex* job_index : job_indexes) {
      const auto found = job_index->find_first_fit(node);
      if (found && (next.job_index == nullptr || found->rank < next.handle.rank)) next = {job_index, *found};
    }
    if (next.job_index == nullptr) return placements;
    node.add_job(ranked_items[next.handle.rank].demand, next.handle.start);
    next.job_index->remove(next.handle);
    placements.push_back(next);
  }
}

// Returns one index per JobGroup.
std::vector<JobIndex> make_job_indexes(const PackingProblem& problem, const std::vector<PackingItem>& ranked_items,
                                       JobIndex::SearchMode search_mode) {
  std::vector<std::vector<JobIndex::Entry>> entries(problem.groups.size());
  for (std::size_t rank = 0; rank < ranked_items.size(); ++rank)
    entries[ranked_items[rank].group].push_back({ranked_items[rank].demand, rank});
  std::vector<JobIndex> job_indexes;
  job_indexes.reserve(entries.size());
  for (auto& group : entries) job_indexes.emplace_back(std::move(group), search_mode);
  return job_indexes;
}

// Returns the indexes that still have jobs, and whose groups allow `bin`.
std::vector<JobIndex*> select_job_indexes(const PackingProblem& problem, std::vector<JobIndex>& job_indexes,
                                          std::size_t bin) {
  std::vector<JobIndex*> selected;
  for (std::size_t group = 0; group < job_indexes.size(); ++group) {
    if (problem.groups[group].allowed[bin] && job_indexes[group].get_min_rank())
      selected.push_back(&job_indexes[group]);
  }
  return selected;
}

// Gives the same counts as Toil's scaler, unless a type reaches max_nodes: its remaining jobs then go to larger types.
// Types with GPUs sort last, so that jobs without GPUs avoid them.
NodeCounts pack_by_size(const PackingProblem& problem) {
  std::vector<PackingItem> ranked_items = problem.make_items();
  std::ranges::sort(ranked_items, std::greater{}, [&](const PackingItem& item) {
    return std::tuple(item.demand.resources.amount[ResourceVector::gpus], !problem.groups[item.group].preemptible,
                      item.demand.resources.amount, item.demand.seconds);
  });
  const auto smallest_first = problem.sort_bins_by([](const Bin& bin) {
    return std::tuple(bin.capacity.amount[ResourceVector::gpus], !bin.preemptible, bin.capacity.amount);
  });

  auto job_indexes = make_job_indexes(problem, ranked_items, JobIndex::SearchMode::exhaustive);
  NodeCounts counts(problem.bins.size());
  // The second pass counts the nodes for the jobs that remain when all their types are at max_nodes.
  for (const bool obeys_max_nodes : {true, false}) {
    for (const std::size_t bin : smallest_first) {
      const auto allowed_indexes = select_job_indexes(problem, job_indexes, bin);
      for (; !obeys_max_nodes || counts[bin] < problem.bins[bin].max_nodes.value_or(counts[bin] + 1); ++counts[bin]) {
        Timeline node(problem.bins[bin].capacity, problem.horizon);
        if (fill_node(node, allowed_indexes, ranked_items).empty()) break;
      }
    }
  }
  return counts;
}

double get_price(const Bin& bin) { return bin.price.value_or(0); }

// The bin's price times the largest fraction of any resource's capacity that `resources` uses.
double compute_cost(const Bin& bin, const ResourceVector& resources) {
  double max_fraction = 0;
  for (std::size_t i = 0; i < ResourceVector::resource_count; ++i) {
    if (resources.amount[i] > 0) {
      max_fraction = std::max(max_fraction,
                              static_cast<double>(resources.amount[i]) / static_cast<double>(bin.capacity.amount[i]));
    }
  }
  return max_fraction * get_price(bin);
}

// Opens a node for the remaining job with the highest cost, evaluates candidate types for it, and keeps the type with
// the highest ratio of packed cost to price.
class PricePacker {
 public:
  explicit PricePacker(const PackingProblem& problem)
      : problem_(problem), cheapest_first_(problem.sort_bins_by(get_price)), counts_(problem.bins.size()) {
    rank_by_cost();
    const auto search_mode =
        ranked_items_.size() <= max_exhaustive_items ? JobIndex::SearchMode::exhaustive : JobIndex::SearchMode::greedy;
    job_indexes_ = make_job_indexes(problem, ranked_items_, search_mode);
  }

  NodeCounts pack() {
    while (const PackingItem* max_cost_item = find_max_cost_item()) {
      const FilledNode node = fill_bin(choose_bin(*max_cost_item));
      placed_count_ += std::ssize(node.placements);
      ++counts_[node.cheapest_bin];
    }
    return counts_;
  }

 private:
  // Bounds the run time: trial placements are limited to this count plus a quarter of placed_count_.
  static constexpr std::int64_t initial_trial_budget = 20'000;
  static constexpr std::size_t max_trial_types = 12;
  static constexpr std::size_t max_exhaustive_items = 10'000;

  struct FilledNode {
    std::vector<Placement> placements;
    std::size_t cheapest_bin = 0;  // The cheapest bin that can hold the same jobs at the same start times.
  };

  void rank_by_cost() {
    ranked_items_ = problem_.make_items();
    std::map<std::pair<std::size_t, decltype(ResourceVector::amount)>, double> cost_cache;
    for (PackingItem& item : ranked_items_) {
      const auto [cached, is_new] = cost_cache.try_emplace({item.group, item.demand.resources.amount});
      if (is_new)
        cached->second = compute_cost(problem_.bins[find_candidate_bins(item, 1).front()], item.demand.resources);
      item.cost = cached->second;
    }
    std::ranges::sort(ranked_items_, std::greater{}, [](const PackingItem& item) {
      return std::tuple(item.cost, item.demand.resources.amount, item.demand.seconds, item.group);
    });
  }

  [[nodiscard]] const PackingItem* find_max_cost_item() const {
    std::size_t min_rank = ranked_items_.size();
    for (const JobIndex& job_index : job_indexes_)
      min_rank = std::min(min_rank, job_index.get_min_rank().value_or(min_rank));
    return min_rank < ranked_items_.size() ? &ranked_items_[min_rank] : nullptr;
  }

  [[nodiscard]] bool is_at_max_nodes(std::size_t bin) const {
    const auto& max_nodes = problem_.bins[bin].max_nodes;
    return max_nodes && counts_[bin] >= *max_nodes;
  }

  // Returns up to `max_count` bins that can hold `item`, lowest cost first. Bins at max_nodes are excluded unless all
  // are.
  [[nodiscard]] std::vector<std::size_t> find_candidate_bins(const PackingItem& item, std::size_t max_count) const {
    std::vector<std::size_t> bins;
    std::ranges::copy_if(cheapest_first_, std::back_inserter(bins),
                         [&](std::size_t bin) { return problem_.can_hold(bin, item); });
    const auto is_exhausted = [this](std::size_t bin) { return is_at_max_nodes(bin); };
    if (!std::ranges::all_of(bins, is_exhausted)) std::erase_if(bins, is_exhausted);
    const auto top_bins = std::span(bins).first(std::min(max_count, bins.size()));
    std::ranges::partial_sort(bins, bins.begin() + std::ssize(top_bins), {}, [&](std::size_t bin) {
      return std::pair(compute_cost(problem_.bins[bin], item.demand.resources), bin);
    });
    bins.resize(top_bins.size());
    return bins;
  }

  // Once the trial budget is spent, reuses the result of the last trial that had the same first two candidates.
  std::size_t choose_bin(const PackingItem& item) {
    const auto bins = find_candidate_bins(item, max_trial_types);
    if (bins.size() == 1) return bins.front();
    const auto [best_bin, is_new] = best_bins_.try_emplace({bins[0], bins[1]});
    const bool has_trial_budget = trial_placed_count_ < initial_trial_budget + placed_count_ / 4;
    if (!has_trial_budget && !is_new && std::ranges::count(bins, best_bin->second) > 0) return best_bin->second;
    double best_value = -1;
    for (const std::size_t bin : bins) {
      if (const double value = evaluate_bin(bin); value > best_value)
        std::tie(best_value, best_bin->second) = std::pair(value, bin);
    }
    return best_bin->second;
  }

  // Fills a trial node of type `bin` and returns the cost of its jobs divided by its price. Restores the job indexes.
  double evaluate_bin(std::size_t bin) {
    const FilledNode node = fill_bin(bin);
    trial_placed_count_ += std::ssize(node.placements);
    double total_cost = 0;
    for (const auto& [job_index, handle] : node.placements) {
      const PackingItem& item = ranked_items_[handle.rank];
      total_cost += item.cost / static_cast<double>(problem_.horizon.count_sequential_runs(item.demand.seconds));
      job_index->restore(handle, item.demand);
    }
    const double price = get_price(problem_.bins[node.cheapest_bin]);
    return price > 0 ? total_cost / price : std::numeric_limits<double>::max();
  }

  FilledNode fill_bin(std::size_t bin) {
    Timeline node(problem_.bins[bin].capacity, problem_.horizon);
    auto placements = fill_node(node, select_job_indexes(problem_, job_indexes_, bin), ranked_items_);
    const ResourceVector peak = node.compute_peak_usage();
    const auto can_substitute = [&](std::size_t other) {
      const auto can_hold_job = [&](const Placement& job) {
        return problem_.can_hold(other, ranked_items_[job.handle.rank]);
      };
      return other == bin || (!is_at_max_nodes(other) && peak.fits_within(problem_.bins[other].capacity) &&
                              std::ranges::all_of(placements, can_hold_job));
    };
    const std::size_t cheapest = *std::ranges::find_if(cheapest_first_, can_substitute);
    return {std::move(placements), cheapest};
  }

  const PackingProblem& problem_;
  std::vector<std::size_t> cheapest_first_;
  NodeCounts counts_;
  std::vector<PackingItem> ranked_items_;
  std::vector<JobIndex> job_indexes_;  // One per JobGroup.
  std::int64_t placed_count_ = 0;
  std::int64_t trial_placed_count_ = 0;
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> best_bins_;
};

// Returns (price of the nodes above max_nodes, price of all nodes including min_nodes). Lower is better.
std::pair<double, double> compute_penalty(const std::vector<Bin>& bins, const NodeCounts& counts) {
  std::pair<double, double> penalty;
  for (std::size_t i = 0; i < bins.size(); ++i) {
    const std::int64_t excess = std::max<std::int64_t>(0, counts[i] - bins[i].max_nodes.value_or(counts[i]));
    penalty.first += get_price(bins[i]) * static_cast<double>(excess);
    penalty.second += get_price(bins[i]) * static_cast<double>(std::max(counts[i], bins[i].min_nodes));
  }
  return penalty;
}

}  // namespace

NodeCounts pack_jobs(const std::vector<Bin>& bins, const std::vector<JobGroup>& groups, Horizon horizon) {
  const PackingProblem problem{bins, groups, horizon};
  NodeCounts by_size = pack_by_size(problem);
  if (!std::ranges::all_of(bins, [](const Bin& bin) { return bin.price.has_value(); })) return by_size;
  NodeCounts by_price = PricePacker(problem).pack();
  return compute_penalty(bins, by_price) < compute_penalty(bins, by_size) ? by_price : by_size;
}

}  // namespace snugjob::provision
