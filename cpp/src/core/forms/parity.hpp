// Rules on rates, as linear constraints.
#pragma once

#include <string_view>

#include "core/forms/cells.hpp"
#include "core/forms/weights.hpp"
#include "core/rules.hpp"

namespace paritree {

// Throws std::invalid_argument for an unknown name.
Fairness parse_fairness(std::string_view name);

// Cells by group and then label.
struct Grouping {
  int first_cell = 0;
  int n_groups = 1;
  Fairness fairness = Fairness::demographic_parity;
  bool is_rounded = false;  // then each rate's denominator stands for kRoundedTotal
  bool is_signed = false;   // then each group's cells are followed by as many that lower its rates
};

// Adds cells for the groups, or for everyone as one group if `groups` is empty. Weights with no
// exact form are scaled within each rate, so that a light group loses no precision.
Grouping add_grouping(Cells& cells, const Parity& parity, std::span<const std::int32_t> labels,
                      const Weights& weights);

// These throw std::invalid_argument for a bound outside 0 to 1, or one that needs an undefined
// rate.
void bound_parity(const Cells& cells, const Grouping& grouping, const Parity& parity,
                  std::vector<Constraint>& constraints);
void bound_selection_rate(const Cells& cells, const Grouping& everyone,
                          std::pair<double, double> range, std::vector<Constraint>& constraints);
// Keeps the disparity strictly below `bound`, by more than any rounding.
std::vector<Constraint> disparity_below(const Cells& cells, const Grouping& grouping,
                                        const Fraction& bound);

struct Gaps {
  Fraction disparity;
  std::optional<Fraction> ratio;  // none if nobody is selected
};

// The widest gaps among the compared rates, given each cell's selected weight. None if a rate is
// undefined, or there are not two to compare.
std::optional<Gaps> gaps(const Cells& cells, const Grouping& grouping,
                         std::span<const std::int64_t> selected);

}  // namespace paritree
