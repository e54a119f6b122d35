#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "core/exact/fraction.hpp"
#include "core/tree_space.hpp"

namespace paritree {

enum class Fairness { demographic_parity, equal_opportunity, predictive_equality, equalized_odds };

// Throws std::invalid_argument for an unknown name.
Fairness parse_fairness(std::string_view name);

// What a caller asks of the tree, in the caller's terms.
struct Rules {
  std::vector<int> positive;  // the selected classes; the last class if empty
  Fairness fairness = Fairness::demographic_parity;
  std::optional<double> max_disparity;
  std::optional<double> min_ratio;
  std::optional<std::pair<double, double>> selection_rate;
  std::vector<double> class_weight;  // one per class; all 1 if empty
  double leaf_penalty = 0;
  TreeSpace space;
};

enum class Rule { max_disparity, min_ratio, selection_rate };

// sum(coefficient * selected weight of its cell) <= upper
struct Constraint {
  Rule rule;
  std::vector<int> cells;
  std::vector<std::int64_t> coefficients;
  BigInt upper;
};

// The weight of each (group, label), and which labels count as selected.
struct Cells {
  int n_classes = 0;
  int n_groups = 0;
  std::vector<std::int64_t> weights;  // by group * n_classes + label
  std::vector<char> is_positive;      // by class

  int size() const { return n_classes * n_groups; }
};

// The rules as linear constraints. Throws std::invalid_argument for a bound outside 0 to 1, or
// one that needs an undefined rate.
std::vector<Constraint> make_constraints(const Cells& cells, const Rules& rules);

// Constraints that keep the disparity strictly below `bound`.
std::vector<Constraint> disparity_below(const Cells& cells, Fairness fairness,
                                        const Fraction& bound);

// The widest gap among the compared rates, given each cell's selected weight.
Fraction disparity(const Cells& cells, Fairness fairness, std::span<const std::int64_t> selected);

}  // namespace paritree
