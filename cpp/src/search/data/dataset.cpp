#include "search/data/dataset.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <set>

#include "core/divide_rows.hpp"
#include "core/require.hpp"

namespace paritree {
namespace {

// For each sample, the position of the first sample that equals it.
std::vector<std::int32_t> find_twins(const Table& table, std::span<const int> columns,
                                     std::span<const std::int32_t> samples, Worker& worker) {
  Buffer<std::uint64_t> hashes(samples.size(), 0);
  for (const int column : columns) {
    const std::int32_t* ranks = table.column(column).ranks.data();
    for (std::size_t i = 0; i < samples.size(); ++i) {
      hashes[i] = (std::rotl(hashes[i], 23) + ranks[samples[i]] + 1) * 0x9E3779B97F4A7C15;
    }
    worker.tick(samples.size());
  }
  const int bits = static_cast<int>(std::bit_width(2 * samples.size()));
  Buffer<std::int32_t> slots(std::size_t{1} << bits, -1);
  std::vector<std::int32_t> twins(samples.size());
  std::vector<std::int32_t> repeats;
  for (std::int32_t i = 0; i < std::ssize(samples); ++i) {
    std::size_t slot = hashes[i] >> (64 - bits);
    while (slots[slot] >= 0 && hashes[slots[slot]] != hashes[i])
      slot = (slot + 1) & (slots.size() - 1);
    if (slots[slot] < 0) {
      slots[slot] = i;
    } else {
      repeats.push_back(i);
    }
    twins[i] = slots[slot];
    worker.tick(8);
  }
  // Equal hashes only suggest equal samples. A sample that differs after all stays on its own.
  for (const int column : columns) {
    const std::int32_t* ranks = table.column(column).ranks.data();
    for (const std::int32_t i : repeats) {
      if (ranks[samples[i]] != ranks[samples[twins[i]]]) twins[i] = i;
    }
    worker.tick(repeats.size());
  }
  return twins;
}

}  // namespace

Dataset::Dataset(const Problem& problem, const TreeSpace& space,
                 std::span<const Constraint> constraints, Worker& worker, const Sketch* sketch)
    : problem_(problem), space_(space), root_(worker.control()), memory_(worker.control()) {
  memory_.resize((32 + sizeof(CellWeight) * problem.cells().partitions.size()) *
                 problem.table().n_rows());
  std::vector<std::int32_t> samples;
  samples.reserve(problem.table().n_rows());
  for (std::size_t sample = 0; sample < problem.table().n_rows(); ++sample) {
    if (problem.weights()[sample] > 0) samples.push_back(static_cast<std::int32_t>(sample));
  }
  n_samples_ = std::ssize(samples);
  merge_cells(constraints);
  std::vector<int> columns(problem.table().n_columns());
  std::iota(columns.begin(), columns.end(), 0);
  std::erase_if(columns, [&](int column) { return !space.allows_column(column); });

  std::vector<std::int32_t> rows = find_twins(problem.table(), columns, samples, worker);
  std::vector<std::int32_t> first_samples;
  for (std::int32_t i = 0; i < n_samples_; ++i) {
    if (rows[i] == i) {
      rows[i] = static_cast<std::int32_t>(first_samples.size());
      first_samples.push_back(samples[i]);
    } else {
      rows[i] = rows[rows[i]];
    }
  }
  root_.set_root_rows(static_cast<int>(first_samples.size()), columns.size());
  gather_weights(samples, rows);
  add_features(columns, first_samples, sketch, worker);
  if (split_cell_ >= 0) cells_[split_cell_].weight = max_splits();
}

void Dataset::merge_cells(std::span<const Constraint> constraints) {
  const Cells& all = problem_.cells();
  std::vector<std::vector<std::int64_t>> terms(all.size());  // constraint, coefficient, and so on
  for (int index = 0; index < std::ssize(constraints); ++index) {
    const Constraint& constraint = constraints[index];
    for (std::size_t term = 0; term < constraint.cells.size(); ++term) {
      auto& own = terms[constraint.cells[term]];
      own.insert(own.end(), {index, constraint.coefficients[term]});
    }
  }
  // The first partition always stays, so that every row has some weight.
  const int last_kept = *std::max_element(problem_.row_cells().begin(), problem_.row_cells().end());
  std::map<std::vector<std::int64_t>, int> known;
  cell_index_.assign(all.size(), -1);
  for (int id = 0; id < all.size(); ++id) {
    const std::span costs = all.costs_of(id);
    const Cost dearest = *std::max_element(costs.begin(), costs.end());
    const bool matters = id <= last_kept || dearest > 0 || !terms[id].empty();
    if (!matters || (all.weights[id] == 0 && id != all.split_cell)) continue;
    terms[id].insert(terms[id].end(), costs.begin(), costs.end());
    const auto [entry, is_new] = known.emplace(std::move(terms[id]), n_cells());
    if (is_new) {
      cells_.push_back({0});
      costs_.insert(costs_.end(), costs.begin(), costs.end());
    }
    cells_[cell_index_[id] = entry->second].weight += all.weights[id];
    total_cost_ += all.weights[id] * dearest;
  }
  if (all.split_cell >= 0) split_cell_ = cell_index_[all.split_cell];
  sample_cost_ = std::max<Cost>(1, total_cost_ / n_samples_);
}

Constraint Dataset::restate(const Constraint& constraint) const {
  Constraint restated{{}, {}, constraint.upper};
  std::set<int> seen;
  for (std::size_t term = 0; term < constraint.cells.size(); ++term) {
    const int cell = cell_index_[constraint.cells[term]];
    if (cell < 0 || !seen.insert(cell).second) continue;
    restated.cells.push_back(cell);
    restated.coefficients.push_back(constraint.coefficients[term]);
  }
  return restated;
}

std::int64_t Dataset::max_splits() const {
  return std::min<std::int64_t>((std::int64_t{1} << std::min(space_.max_depth, 31)) - 1,
                                n_rows() - 1);
}

void Dataset::gather_weights(std::span<const std::int32_t> samples,
                             std::span<const std::int32_t> rows) {
  samples_.assign(n_rows(), 0);
  for (const std::int32_t row : rows) ++samples_[row];
  std::vector<Cost> ends(n_rows());
  std::exclusive_scan(samples_.begin(), samples_.end(), ends.begin(), Cost{0});
  std::vector<std::int32_t> by_row(samples.size());
  for (std::size_t i = 0; i < samples.size(); ++i) by_row[ends[rows[i]]++] = samples[i];

  std::vector<std::int32_t> last_entry(cells_.size(), -1);
  weights_.reserve(samples.size());
  starts_.reserve(n_rows() + 1);
  starts_.assign(1, 0);
  for (int row = 0; row < n_rows(); ++row) {
    for (Cost i = ends[row] - samples_[row]; i < ends[row]; ++i) {
      for (const Partition& partition : problem_.cells().partitions) {
        const int id = partition.cells[by_row[i]];
        const int cell = id < 0 ? -1 : cell_index_[id];
        if (cell < 0 || partition.amounts[by_row[i]] == 0) continue;
        if (last_entry[cell] < starts_.back()) {
          last_entry[cell] = static_cast<std::int32_t>(weights_.size());
          weights_.push_back({cell, 0});
        }
        weights_[last_entry[cell]].weight += partition.amounts[by_row[i]];
      }
    }
    starts_.push_back(static_cast<std::int32_t>(weights_.size()));
  }
}

void Dataset::add_features(std::span<const int> columns,
                           std::span<const std::int32_t> first_samples, const Sketch* sketch,
                           Worker& worker) {
  is_sketch_ = sketch != nullptr;
  std::vector<std::int32_t> codes(first_samples.size());
  for (const int index : columns) {
    const CodedColumn& column = problem_.table().column(index);
    const std::int32_t missing = column.missing_rank();
    for (std::size_t i = 0; i < codes.size(); ++i) codes[i] = column.ranks[first_samples[i]];
    if (has_sets(index)) {
      add_sets(index, codes, worker);
      continue;
    }
    if (sketch) sketch->round_up(index, codes);
    std::vector<std::int32_t> ranks = root_.add_root_column(column.categorical, codes, missing + 1);
    worker.tick(4 * codes.size());
    if (ranks.empty()) continue;
    const bool two_chains = ranks.back() == missing && ranks.size() > 2;
    features_.push_back({index, false, std::move(ranks)});
    if (!two_chains) continue;
    for (std::int32_t& code : codes) code = code == missing ? 0 : code + 1;
    features_.push_back({index, true, root_.add_root_column(false, codes, missing + 1)});
    for (std::int32_t& rank : features_.back().ranks) --rank;
  }
  // Threads share the root, so it cannot sort itself later.
  for (int column = 0; !is_sketch_ && column < root_.n_columns(); ++column) {
    root_.sorted(column);
    worker.tick(2 * codes.size());
  }
}

// The single categories come first, so that a tie goes to the plainer test.
void Dataset::add_sets(int index, std::span<const std::int32_t> ranks, Worker& worker) {
  const CategorySets& sets = *space_.sets_of(index);
  const std::vector<double>& values = problem_.table().column(index).values;
  std::vector<std::int32_t> codes(ranks.begin(), ranks.end());
  for (int chain = sets.listed ? 0 : -1; chain < std::ssize(sets.chains); ++chain) {
    int n_codes = static_cast<int>(values.size());
    if (chain >= 0) {
      const CategorySets::Chain& levels = sets.chains[chain];
      n_codes = std::ranges::max(levels) + 1;
      for (std::size_t i = 0; i < codes.size(); ++i) {
        codes[i] = levels[static_cast<std::size_t>(values[ranks[i]])];
        require(codes[i] != CategorySets::kAbsent, "A category that has weight needs a level.");
      }
    }
    std::vector present = root_.add_root_column(chain < 0 || n_codes == 2, codes, n_codes);
    if (!present.empty()) features_.push_back({index, false, std::move(present), chain});
    worker.tick(4 * codes.size());
  }
}

Cost Dataset::samples_in(std::span<const std::int32_t> rows) const {
  Cost samples = 0;
  for (const std::int32_t row : rows) samples += samples_[row];
  return samples;
}

std::vector<char> Dataset::allowed_splits(const NodeData& node, const TreeSpace& space) const {
  std::vector<char> allowed(node.n_bins(), false);
  const auto left = space.counts_samples() ? node.left_sums<Cost>(samples_) : std::vector<Cost>();
  const Cost all = left.empty() ? 0 : node.sum<Cost>(samples_);
  for (const Column& column : node.columns()) {
    for (int bin = column.first_bin; bin < column.first_bin + column.n_splits(); ++bin) {
      allowed[bin] = left.empty() || space.allows_split(left[bin], all - left[bin]);
    }
  }
  return allowed;
}

std::array<std::span<std::int32_t>, 2> Dataset::partition(Split split,
                                                          std::span<std::int32_t> rows) const {
  return divide_rows(rows, [&](std::int32_t row) { return goes_left(split, row); });
}

bool Dataset::has_gaps(int index) const {
  const Feature& feature = features_[index];
  if (has_sets(feature.column)) return false;
  return feature.missing_left ||
         feature.ranks.back() == problem_.table().column(feature.column).missing_rank();
}

double Dataset::threshold(Split split) const {
  const Feature& feature = features_[split.feature];
  const CodedColumn& column = problem_.table().column(feature.column);
  if (feature.chain >= 0) return feature.ranks[split.code];
  if (feature.ranks[split.code] < 0) return -INFINITY;
  return feature.ranks[split.code + 1] == column.missing_rank()
             ? INFINITY
             : column.values[feature.ranks[split.code]];
}

Node Dataset::to_node(Split split) const {
  const Feature& feature = features_[split.feature];
  const CodedColumn& column = problem_.table().column(feature.column);
  Node node{.feature = feature.column, .missing_left = feature.missing_left};
  if (feature.chain >= 0) {
    const CategorySets& sets = *space_.sets_of(feature.column);
    node.set_members(sets.members(feature.chain, feature.ranks[split.code]));
  } else if (column.categorical) {
    node.category = static_cast<std::int32_t>(column.values[feature.ranks[split.code]]);
  } else {
    node.threshold = threshold(split);
  }
  return node;
}

std::int32_t Dataset::append_nodes(const Subtree& subtree, Tree& tree) const {
  const auto position = static_cast<std::int32_t>(tree.size());
  tree.push_back({.decision = subtree.decision});
  if (!subtree.is_split()) return position;
  Node node = to_node(subtree.split);
  node.left = append_nodes(subtree.child(kLeft), tree);
  node.right = append_nodes(subtree.child(kRight), tree);
  tree[position] = node;
  return position;
}

Tree Dataset::to_tree(const Subtree& subtree) const {
  Tree tree;
  append_nodes(subtree, tree);
  return tree;
}

std::optional<std::pair<Split, bool>> Dataset::find_set(const Node& node) const {
  const CategorySets* sets = space_.sets_of(node.feature);
  const std::vector<double>& values = problem_.table().column(node.feature).values;
  std::optional<CategorySets::Place> place;
  if (node.categories.empty() && !(sets && sets->listed)) {
    const auto rank = std::ranges::lower_bound(values, node.category) - values.begin();
    place = {-1, static_cast<std::int32_t>(rank), false};
  } else if (sets) {
    place = sets->find(node.members());
  }
  for (int feature = 0; place && feature < std::ssize(features_); ++feature) {
    if (features_[feature].column != node.feature || features_[feature].chain != place->chain)
      continue;
    const std::vector<std::int32_t>& ranks = features_[feature].ranks;
    const auto code = std::ranges::upper_bound(ranks, place->level) - ranks.begin() - 1;
    if (code == root_.columns()[feature].n_splits())  // the second of two categories
      return std::pair(Split{feature, 0}, true);
    return std::pair(Split{feature, static_cast<std::int32_t>(code)}, place->mirrored);
  }
  return std::nullopt;
}

Subtree Dataset::from_tree(const Tree& tree, int index) const {
  const Node& node = tree[index];
  if (node.is_leaf()) return Subtree::leaf(node.decision);
  Subtree left = from_tree(tree, node.left);
  Subtree right = from_tree(tree, node.right);
  if (node.category >= 0) {
    const auto found = find_set(node);
    if (!found) return left;
    if (found->second) std::swap(left, right);
    return Subtree::branch(found->first, std::move(left), std::move(right));
  }
  Split split;
  for (int feature = 0; feature < std::ssize(features_); ++feature) {
    const Feature& candidate = features_[feature];
    if (candidate.column == node.feature && (node.missing_left || !candidate.missing_left)) {
      split.feature = feature;
    }
  }
  const std::vector<double>& values = problem_.table().column(node.feature).values;
  const std::vector<std::int32_t>& ranks = features_[split.feature].ranks;
  const auto end_rank = std::ranges::upper_bound(values, node.threshold) - values.begin();
  split.code =
      static_cast<std::int32_t>(std::ranges::lower_bound(ranks, end_rank) - ranks.begin() - 1);
  return Subtree::branch(split, std::move(left), std::move(right));
}

}  // namespace paritree
