// Seeded tables and rules with the shapes that the engine treats differently.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <random>
#include <vector>

#include "core/problem.hpp"

class Maker {
 public:
  explicit Maker(unsigned seed) : random_(seed) {}

  int below(int count) { return static_cast<int>(random_() % count); }
  bool one_in(int count) { return below(count) == 0; }

  // Every group has every label, so that all rates are defined.
  paritree::Problem problem(int n_rows, int n_columns, int most_values, int n_classes, int n_groups,
                            paritree::Rules rules, int most_weight = 1) {
    std::vector<std::int32_t> labels(n_rows), groups(n_rows);
    std::vector<double> weights(n_rows);
    for (int row = 0; row < n_rows; ++row) {
      const bool fixed = row < n_classes * n_groups;
      groups[row] = fixed ? row / n_classes : below(n_groups);
      labels[row] = fixed       ? row % n_classes
                    : one_in(3) ? groups[row] % n_classes
                                : below(n_classes);
      weights[row] = !fixed && most_weight > 1 && one_in(10) ? 0 : 1 + below(most_weight);
    }
    std::vector<std::vector<double>> numbers(n_columns);
    std::vector<std::vector<std::int32_t>> codes(n_columns);
    std::vector<paritree::ColumnView> views;
    const bool all_skewed = one_in(3);
    for (int column = 0; column < n_columns; ++column) {
      const bool categorical = one_in(3);
      const bool skewed = all_skewed || one_in(4);
      const bool gaps = one_in(4);
      const int n_values =
          one_in(4) ? 2 : 2 + below(categorical ? std::min(most_values, 12) - 1 : most_values - 1);
      const int common = below(n_values);
      for (int row = 0; row < n_rows; ++row) {
        int value = (below(n_values) + (one_in(2) ? labels[row] * n_values / 2 : 0)) * 2 / 3;
        if (skewed && !one_in(8)) value = common;
        codes[column].push_back(value);
        numbers[column].push_back(gaps && one_in(6) ? NAN : value * 0.3 - 1);
      }
      views.push_back({categorical ? nullptr : numbers[column].data(),
                       categorical ? codes[column].data() : nullptr});
    }
    return {std::make_shared<paritree::Table>(views, n_rows),
            {labels, n_classes, groups, n_groups, weights},
            std::move(rules)};
  }

  paritree::Rules rules(int n_classes) {
    paritree::Rules rules;
    rules.fairness = static_cast<paritree::Fairness>(one_in(2) ? 0 : below(4));
    if (!one_in(4)) rules.max_disparity = 0.05 * below(5);
    if (one_in(4)) rules.min_ratio = 0.5 + 0.1 * below(5);
    if (one_in(4)) {
      const double low = 0.1 * below(7);
      rules.selection_rate = {low, low + 0.05 * below(5)};
    }
    if (one_in(4)) rules.space.min_samples_leaf = 2 + below(3);
    if (one_in(4)) rules.leaf_penalty = 0.01 * (1 + below(4));
    for (int k = one_in(4) ? 0 : n_classes; k < n_classes; ++k)
      rules.class_weight.push_back(0.5 * (1 + below(4)));
    return rules;
  }

 private:
  std::mt19937 random_;
};
