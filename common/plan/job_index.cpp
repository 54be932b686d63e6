// The k-d tree of unplaced jobs.
#include "plan/job_index.hpp"

#include <algorithm>
#include <bit>
#include <span>

namespace snugjob::provision {
namespace {

constexpr std::size_t time_axis = ResourceVector::resource_count;
constexpr std::size_t axis_count = time_axis + 1;

std::int64_t get_coordinate(const JobIndex::Entry& entry, std::size_t axis) {
  return axis < time_axis ? entry.demand.resources.amount[axis] : entry.demand.seconds;
}

}  // namespace

JobIndex::JobIndex(std::vector<Entry> entries, SearchMode search)
    : search_mode_(search),
      leaf_count_(std::bit_ceil(entries.size())),
      tree_(2 * leaf_count_, Entry{{}, no_rank}),
      start_bounds_(tree_.size()) {
  build_subtree(entries, 0, leaf_count_, 0);
  std::ranges::copy(entries, std::span(tree_).subspan(leaf_count_).begin());
  for (std::size_t branch = leaf_count_ - 1; branch > 0; --branch) update_branch(branch);
}

// Splits on each axis in turn, skipping axes on which all entries are equal. Rank correlates with the resource amounts,
// so an exhaustive search visits far fewer branches if time_axis is split only when all other axes are constant.
void JobIndex::build_subtree(std::vector<Entry>& entries, std::size_t first, std::size_t width, std::size_t axis) {
  if (width < 2 || first >= entries.size()) return;
  const auto subtree_entries = std::span(entries).subspan(first, std::min(width, entries.size() - first));
  const auto get_axis_value = [&axis](const Entry& entry) { return get_coordinate(entry, axis); };
  const auto is_axis_constant = [&] {
    return std::ranges::adjacent_find(subtree_entries, std::not_equal_to{}, get_axis_value) == subtree_entries.end();
  };
  const std::size_t cycled_axis_count = search_mode_ == SearchMode::exhaustive ? time_axis : axis_count;
  std::size_t skipped_axis_count = 0;
  for (axis %= cycled_axis_count; skipped_axis_count < cycled_axis_count && is_axis_constant(); ++skipped_axis_count)
    axis = (axis + 1) % cycled_axis_count;
  if (skipped_axis_count == cycled_axis_count) {
    axis = time_axis;
    if (is_axis_constant()) return;
  }
  const std::size_t half = width / 2;
  if (half < subtree_entries.size()) {
    std::ranges::nth_element(subtree_entries, subtree_entries.subspan(half).begin(), {},
                             [&](const Entry& entry) { return std::pair(get_axis_value(entry), entry.rank); });
  }
  build_subtree(entries, first, half, axis + 1);
  build_subtree(entries, first + half, half, axis + 1);
}

std::optional<std::size_t> JobIndex::get_min_rank() const {
  return tree_[1].rank == no_rank ? std::nullopt : std::optional(tree_[1].rank);
}

std::optional<JobIndex::Handle> JobIndex::find_first_fit(const Timeline& node) {
  Handle best{no_rank, 0};
  search(1, node, 0, best);
  return best.rank == no_rank ? std::nullopt : std::optional(best);
}

void JobIndex::search(std::size_t branch, const Timeline& node, std::int64_t min_start, Handle& best) {
  if (is_pruned(branch) || tree_[branch].rank >= best.rank) return;
  StartBound& bound = start_bounds_[branch];
  if (bound.node_number == node_number_) min_start = std::max<std::int64_t>(min_start, bound.start);
  const auto start = node.find_earliest_start(tree_[branch].demand, min_start);
  bound = {node_number_, static_cast<std::int32_t>(start.value_or(never))};
  if (!start) return;
  if (branch >= leaf_count_) {
    best = {tree_[branch].rank, branch, *start};
    return;
  }
  const std::size_t min_rank_child = tree_[2 * branch].rank == tree_[branch].rank ? 2 * branch : 2 * branch + 1;
  search(min_rank_child, node, *start, best);
  if (search_mode_ == SearchMode::exhaustive || best.rank == no_rank) search(min_rank_child ^ 1U, node, *start, best);
  if (is_pruned(min_rank_child) && is_pruned(min_rank_child ^ 1U)) bound.start = never;
}

bool JobIndex::is_pruned(std::size_t branch) const {
  const StartBound& bound = start_bounds_[branch];
  return (bound.node_number == node_number_ && bound.start == never) || tree_[branch].rank == no_rank;
}

void JobIndex::remove(Handle handle) { replace_leaf(handle.leaf, {{}, no_rank}); }

void JobIndex::restore(Handle handle, const JobDemand& demand) { replace_leaf(handle.leaf, {demand, handle.rank}); }

void JobIndex::replace_leaf(std::size_t leaf, const Entry& entry) {
  tree_[leaf] = entry;
  for (std::size_t branch = leaf / 2; branch > 0; branch /= 2) update_branch(branch);
}

void JobIndex::update_branch(std::size_t branch) {
  const Entry& left = tree_[2 * branch];
  const Entry& right = tree_[2 * branch + 1];
  Entry& minimum = tree_[branch];
  minimum = left.rank < right.rank ? left : right;
  if (left.rank == no_rank || right.rank == no_rank) return;
  minimum.demand.seconds = std::min(left.demand.seconds, right.demand.seconds);
  for (std::size_t i = 0; i < ResourceVector::resource_count; ++i) {
    minimum.demand.resources.amount[i] = std::min(left.demand.resources.amount[i], right.demand.resources.amount[i]);
  }
}

}  // namespace snugjob::provision
