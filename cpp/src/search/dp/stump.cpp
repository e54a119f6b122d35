#include "search/dp/stump.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace paritree {
namespace {

// Finds the split that saves the most on the rows' dearest decisions.
class StumpFinder {
 public:
  // Only a split that saves more than `least` is of interest.
  StumpFinder(const RowCosts& costs, std::span<const std::int32_t> rows, const TreeSpace& space,
              std::int64_t least)
      : costs_(costs),
        root_(costs.dataset().root()),
        rows_(rows),
        space_(space),
        totals_(costs.dataset().n_classes(), 0),
        best_(least),
        order_(rows.size()),
        after_(rows.size()) {
    starts_.reserve(rows.size() + 1);
    savings_.reserve(rows.size());
    for (const std::int32_t row : rows) {
      starts_.push_back(savings_.size());
      const std::int64_t* weights = costs.weights(row);
      if (costs.n_planes() == 1) {
        savings_.push_back({weights[0] < 0, std::abs(weights[0])});
        continue;
      }
      for (int k = 0; k < costs.n_planes(); ++k) {
        if (weights[k] != 0) savings_.push_back({k, weights[k]});
      }
    }
    starts_.push_back(savings_.size());
    for (const Saving& saving : savings_) totals_[saving.decision] += saving.amount;
    if (space.counts_samples()) samples_ = costs.dataset().samples_in(rows);
  }

  // The first of the best splits, or -1.
  int find() {
    std::vector<std::pair<std::int64_t, int>> columns(root_.n_columns());
    for (int index = 0; index < root_.n_columns(); ++index) columns[index] = {-kNoCost, index};
    if (!is_few(root_.n_bins() / std::max(1, root_.n_columns()))) {
      costs_.n_planes() == 1 ? screen(columns) : screen_coarsely(columns);
      std::sort(columns.begin(), columns.end());
    }
    for (const auto& [loss, index] : columns) {
      const Column& column = root_.columns()[index];
      if (!beats(-loss, column.first_bin)) continue;
      sort_rows(index);
      column.categorical ? try_categories(column) : try_thresholds();
    }
    return best_bin_;
  }

 private:
  struct Saving {
    int decision;
    std::int64_t amount;
  };
  struct Member {
    std::int32_t bin;
    std::int32_t index;
  };

  // So few rows that the work should not follow the bins.
  bool is_few(int n_bins) const { return 24 * rows_.size() < static_cast<std::size_t>(n_bins); }
  bool beats(std::int64_t saved, int bin) const {
    return saved > best_ || (saved == best_ && bin < best_bin_);
  }
  void offer(std::int64_t saved, int bin, Cost left_samples) {
    if (!beats(saved, bin)) return;
    if (space_.counts_samples() && !space_.allows_split(left_samples, samples_ - left_samples))
      return;
    best_ = saved;
    best_bin_ = bin;
  }
  Cost samples_of(Member member) const {
    return samples_ > 0 ? costs_.dataset().samples()[rows_[member.index]] : 0;
  }

  // With two classes, a running minimum and maximum give the most that each column can save, were
  // every split allowed. It is written negated, so that the best sort first.
  void screen(std::vector<std::pair<std::int64_t, int>>& columns) const {
    Buffer<std::int64_t> weights(rows_.size());
    for (std::size_t i = 0; i < rows_.size(); ++i) weights[i] = costs_.weights(rows_[i])[0];
    Buffer<std::int64_t> sums(root_.n_bins(), 0);
    root_.for_each_entry(
        rows_.size(), [rows = rows_.data()](std::size_t i) { return rows[i]; },
        [to = sums.data(), from = weights.data()](std::size_t i, std::size_t bin) {
          to[bin] += from[i];
        });
    for (auto& [loss, index] : columns) {
      const Column& column = root_.columns()[index];
      const std::int64_t kept = column.categorical ? 0 : -1;
      std::int64_t left = 0, low = 0, high = 0;
      for (int bin = column.first_bin; bin < column.end_bin(); ++bin) {
        left = (left & kept) + sums[bin];
        low = std::min(low, left);
        high = std::max(high, left);
      }
      loss = -std::max(totals_[1] + high, totals_[0] - low);
    }
  }

  // With more classes, the same from groups of bins. No saving is negative, so a threshold within a
  // group saves no more than if both sides had all of the group's rows.
  void screen_coarsely(std::vector<std::pair<std::int64_t, int>>& columns) const {
    const std::size_t classes = totals_.size();
    for (auto& [loss, index] : columns) {
      const Column& column = root_.columns()[index];
      if (column.categorical) continue;
      const std::size_t n_bins = column.n_bins;
      const auto shift = std::bit_width(4 * classes * n_bins / rows_.size());
      std::vector<std::int64_t> sums(((n_bins >> shift) + 1) * classes, 0), left(classes, 0);
      for (std::size_t i = 0; i < rows_.size(); ++i) {
        const std::size_t bin = root_.bins_in(index)[rows_[i]] - column.first_bin;
        for (std::size_t at = starts_[i]; at < starts_[i + 1]; ++at)
          sums[(bin >> shift) * classes + savings_[at].decision] += savings_[at].amount;
      }
      loss = 0;
      for (std::size_t group = 0; group < sums.size(); group += classes) {
        std::int64_t below = 0, above = 0;
        for (std::size_t k = 0; k < classes; ++k) {
          above = std::max(above, totals_[k] - left[k]);
          below = std::max(below, left[k] += sums[group + k]);
        }
        loss = std::min(loss, -below - above);
      }
    }
  }

  void sort_rows(int index) {
    const Column& column = root_.columns()[index];
    const std::int32_t* bins = root_.bins_in(index);
    const auto n = static_cast<std::int32_t>(rows_.size());
    if (is_few(column.n_bins)) {
      for (std::int32_t i = 0; i < n; ++i) order_[i] = {bins[rows_[i]], i};
      std::ranges::sort(order_, {}, &Member::bin);
      return;
    }
    next_.assign(column.n_bins, 0);
    for (const std::int32_t row : rows_) ++next_[bins[row] - column.first_bin];
    std::exclusive_scan(next_.begin(), next_.end(), next_.begin(), 0);
    for (std::int32_t i = 0; i < n; ++i) {
      const std::int32_t bin = bins[rows_[i]];
      order_[next_[bin - column.first_bin]++] = {bin, i};
    }
  }

  // Adds a row to the side in hand, and returns the most that one decision now saves there.
  std::int64_t add(Member member, std::int64_t most) {
    for (std::size_t i = starts_[member.index]; i < starts_[member.index + 1]; ++i)
      most = std::max(most, side_[savings_[i].decision] += savings_[i].amount);
    return most;
  }

  void try_thresholds() {
    side_.assign(totals_.size(), 0);
    std::int64_t most = 0;
    for (std::size_t i = order_.size(); i-- > 1;) after_[i - 1] = most = add(order_[i], most);
    side_.assign(totals_.size(), 0);
    most = 0;
    Cost samples = 0;
    for (std::size_t i = 0; i + 1 < order_.size(); ++i) {
      most = add(order_[i], most);
      samples += samples_of(order_[i]);
      const std::int64_t saved = most + after_[i];
      if (saved >= best_ && order_[i].bin != order_[i + 1].bin)
        offer(saved, order_[i].bin, samples);
    }
  }

  void try_categories(const Column& column) {
    for (std::size_t i = 0; i < order_.size();) {
      const int bin = order_[i].bin;
      side_.assign(totals_.size(), 0);
      std::int64_t most = 0, rest = 0;
      Cost samples = 0;
      for (; i < order_.size() && order_[i].bin == bin; ++i) {
        most = add(order_[i], most);
        samples += samples_of(order_[i]);
      }
      for (std::size_t k = 0; k < totals_.size(); ++k) rest = std::max(rest, totals_[k] - side_[k]);
      if (bin < column.first_bin + column.n_splits()) offer(most + rest, bin, samples);
    }
  }

  const RowCosts& costs_;
  const NodeData& root_;
  std::span<const std::int32_t> rows_;
  const TreeSpace& space_;
  Cost samples_ = 0;  // if the space counts them
  Buffer<std::size_t> starts_;
  Buffer<Saving> savings_;
  std::vector<std::int64_t> totals_;  // by decision
  std::int64_t best_;
  int best_bin_ = -1;

  // The column in hand.
  Buffer<Member> order_;
  Buffer<std::int32_t> next_;
  Buffer<std::int64_t> after_;  // the most that the later rows save
  std::vector<std::int64_t> side_;
};

// The summed planes and base of the rows that pass.
template <class Passes>
std::vector<std::int64_t> sum_weights(const RowCosts& costs, std::span<const std::int32_t> rows,
                                      Passes passes) {
  std::vector<std::int64_t> sums(costs.n_planes() + 1);
  for (std::size_t k = 0; k < sums.size(); ++k) {
    std::int64_t sum = 0;
    for (const std::int32_t row : rows) sum += costs.weights(row)[k] & -std::int64_t{passes(row)};
    sums[k] = sum;
  }
  return sums;
}

}  // namespace

Solved best_shallow_tree(const RowCosts& costs, std::span<const std::int32_t> rows, int depth,
                         const TreeSpace& space) {
  std::vector<std::int64_t> sums = sum_weights(costs, rows, [](std::int32_t) { return true; });
  const Solved leaf = costs.best_leaf(sums.data());
  if (depth == 0 || leaf.cost <= costs.split_cost()) return leaf;

  RelaxedCost mass = 0;
  for (const std::int32_t row : rows) mass += costs.masses()[row];
  const int bin =
      StumpFinder(costs, rows, space, (mass - leaf.cost + costs.split_cost()).units()).find();
  if (bin < 0) return leaf;
  const Split split = costs.dataset().root().split_at(bin);
  const std::vector<std::int64_t> left_sums = sum_weights(
      costs, rows, [&](std::int32_t row) { return costs.dataset().goes_left(split, row); });
  for (std::size_t k = 0; k < sums.size(); ++k) sums[k] -= left_sums[k];
  const Solved left = costs.best_leaf(left_sums.data());
  const Solved right = costs.best_leaf(sums.data());
  return {left.cost + right.cost + costs.split_cost(),
          Subtree::branch(split, left.tree, right.tree)};
}

Subtree complete_tree(const RowCosts& costs, const Subtree& tree, std::span<std::int32_t> rows) {
  if (tree.is_open()) return best_shallow_tree(costs, rows, 1).tree;
  if (!tree.is_split()) return tree;
  const auto parts = costs.dataset().partition(tree.split, rows);
  const auto close = [&](Side side) {
    return complete_tree(costs, tree.children ? tree.child(side) : Subtree{}, parts[side]);
  };
  return Subtree::branch(tree.split, close(kLeft), close(kRight));
}

}  // namespace paritree
