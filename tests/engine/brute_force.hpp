// Lists every tree from the table's own values, with none of the search's code.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>

#include "core/recount.hpp"

class BruteForce {
 public:
  using Cost = paritree::Cost;

  explicit BruteForce(const paritree::Problem& problem) : problem_(problem) {}

  std::optional<Cost> optimum(int depth) {
    std::vector<int> rows;
    for (std::size_t row = 0; row < problem_.table().n_rows(); ++row) {
      if (problem_.weights()[row] > 0) rows.push_back(static_cast<int>(row));
    }
    best_ = nullptr;
    for (const auto& [selected, found] : outcomes(rows, depth)) {
      if (best_ && best_->objective <= found.objective) continue;
      if (satisfies(problem_.constraints(), selected)) best_ = &found;
    }
    return best_ ? std::optional(best_->objective) : std::nullopt;
  }

  // A tree that attains the last optimum, or an empty one.
  paritree::Tree tree() const {
    paritree::Tree nodes;
    if (best_) append(*best_, nodes);
    return nodes;
  }

 private:
  struct Found {
    Cost objective;
    paritree::Node node;
    const Found* left = nullptr;
    const Found* right = nullptr;
  };
  // For each way to select weight by cell, a tree of least objective.
  using Outcomes = std::map<std::vector<std::int64_t>, Found>;

  static int append(const Found& found, paritree::Tree& nodes) {
    const int index = static_cast<int>(nodes.size());
    paritree::Node node = nodes.emplace_back(found.node);
    if (node.is_leaf()) return index;
    node.left = append(*found.left, nodes);
    node.right = append(*found.right, nodes);
    nodes[index] = node;
    return index;
  }

  static void keep(Outcomes& all, const std::vector<std::int64_t>& selected, const Found& found) {
    Found& least = all.try_emplace(selected, found).first->second;
    if (found.objective < least.objective) least = found;
  }

  const Outcomes& outcomes(const std::vector<int>& rows, int depth) {
    Outcomes& all = known_[{rows, depth}];
    if (!all.empty()) return all;
    for (int decision = 0; decision < problem_.n_classes(); ++decision) {
      std::vector<std::int64_t> selected(problem_.cells().size(), 0);
      Cost objective = 0;
      for (const int row : rows) {
        for (const paritree::Partition& partition : problem_.cells().partitions) {
          const int cell = partition.cells[row];
          if (cell < 0) continue;
          if (problem_.cells().is_positive[decision]) selected[cell] += partition.amounts[row];
          objective += partition.amounts[row] * problem_.cells().costs_of(cell)[decision];
        }
      }
      keep(all, selected, {objective, {.decision = decision}});
    }
    for (int index = 0; depth > 0 && index < static_cast<int>(problem_.table().n_columns());
         ++index) {
      const paritree::CodedColumn& column = problem_.table().column(index);
      for (const double value : column.values) {
        for (const bool missing_left : {false, true}) {
          const paritree::Node node{index, value, column.categorical ? static_cast<int>(value) : -1,
                                    missing_left};
          std::vector<int> sides[2];
          for (const int row : rows) sides[!node.sends_left(value_at(column, row))].push_back(row);
          if (std::min(std::ssize(sides[0]), std::ssize(sides[1])) <
              problem_.space().min_samples_leaf)
            continue;
          join(node, outcomes(sides[0], depth - 1), outcomes(sides[1], depth - 1), all);
        }
      }
    }
    return all;
  }

  void join(const paritree::Node& node, const Outcomes& lefts, const Outcomes& rights,
            Outcomes& all) const {
    std::vector<std::int64_t> selected(problem_.cells().size());
    for (const auto& [a, left] : lefts) {
      for (const auto& [b, right] : rights) {
        std::transform(a.begin(), a.end(), b.begin(), selected.begin(), std::plus());
        if (problem_.cells().split_cell >= 0) ++selected[problem_.cells().split_cell];
        keep(all, selected,
             {left.objective + right.objective + problem_.split_cost(), node, &left, &right});
      }
    }
  }

  const paritree::Problem& problem_;
  std::map<std::pair<std::vector<int>, int>, Outcomes> known_;
  const Found* best_ = nullptr;
};
