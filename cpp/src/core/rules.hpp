// What a caller asks of the tree, in the caller's terms. Spans are borrowed, and are by sample.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "core/exact/fraction.hpp"
#include "core/tree_space.hpp"

namespace paritree {

enum class Fairness { demographic_parity, equal_opportunity, predictive_equality, equalized_odds };

// From 0 to 1. A double stands for its nearest fraction with a denominator up to a million.
using Share = std::variant<double, Fraction>;

// Bounds on how far the groups' rates may differ.
struct Parity {
  std::span<const std::int32_t> groups;  // -1 for none
  int n_groups = 0;
  Fairness fairness = Fairness::demographic_parity;
  std::optional<Share> max_disparity;
  std::optional<double> min_ratio;
  int reference = -1;  // if any, the others' rates may exceed this group's freely
  // For estimated groups, by sample and then group: what selecting it adds to the compared rate
  // that its label counts in. They take the place of `groups` and the weights, and may be negative.
  std::span<const double> shares{};
};

// Bounds on the sum or the mean of some values over the selected samples.
struct Total {
  std::span<const double> values;
  bool mean = false;
  bool weighted = true;
  std::optional<double> at_most;
  std::optional<double> at_least;
};

struct Rules {
  std::vector<int> positive;  // the selected classes; the last class if empty

  // Shorthand for a parity among the targets' groups.
  Fairness fairness = Fairness::demographic_parity;
  std::optional<Share> max_disparity;
  std::optional<double> min_ratio;
  std::optional<std::pair<double, double>> selection_rate;
  std::vector<Parity> parities;
  std::vector<Total> totals;

  std::vector<double> class_weight;  // one per class; all 1 if empty
  std::span<const double> costs;     // in its place: by sample and then decision
  double leaf_penalty = 0;

  TreeSpace space;
};

}  // namespace paritree
