#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "search/data/dataset.hpp"

namespace paritree {

// The constraints in as few dimensions as will express them. A tree's activity is a vector over
// those dimensions, and the sum of its leaves' activities.
class ConstraintBasis {
 public:
  struct Term {
    int index;
    std::int64_t coefficient;
  };

  // The range that one dimension must end in.
  struct Window {
    std::int64_t low = -kNoCost;
    std::int64_t high = kNoCost;
  };

  ConstraintBasis(const Dataset& dataset, std::vector<Constraint> constraints);

  const std::vector<Constraint>& constraints() const { return constraints_; }
  int n_constraints() const { return static_cast<int>(constraints_.size()); }
  int n_dimensions() const { return n_dimensions_; }
  Window first_window() const { return first_window_; }

  // Adds the activity of selecting `weight` of a cell.
  void select(int cell, std::int64_t weight, std::int64_t* activity) const {
    for (const Term& term : cell_terms_[cell]) activity[term.index] += term.coefficient * weight;
  }
  std::vector<std::int64_t> activity(std::span<const std::int64_t> selected) const;

  bool can_break(int constraint) const { return !rows_[constraint].terms.empty(); }
  bool allow(const std::int64_t* activity) const;  // exact

  // A constraint that can break, and whose left side and upper limit fit 64 bits.
  bool is_narrow(int constraint) const {
    return can_break(constraint) && rows_[constraint].fits_int64;
  }
  std::int64_t upper(int constraint) const { return rows_[constraint].exact_upper; }
  std::int64_t left_side(int constraint, const std::int64_t* activity) const {
    std::int64_t sum = 0;
    for (const Term& term : rows_[constraint].terms) sum += term.coefficient * activity[term.index];
    return sum;
  }

  // For steering only. A constraint's excess is its overshoot as a share of its span, which is
  // the distance between the least and the most that its left side can be.
  double span(int constraint) const { return rows_[constraint].span; }
  double excess(int constraint, const std::int64_t* activity) const;
  double total_excess(const std::int64_t* activity) const;

 private:
  struct Row {
    std::vector<Term> terms;  // over dimensions; none if no tree can break the constraint
    double span = 1;
    double upper = 0;
    bool fits_int64 = true;
    std::int64_t exact_upper = 0;
  };

  bool use_directions(const std::vector<std::vector<Term>>& forms, int at_most);
  std::vector<int> group_cells(const std::vector<std::vector<Term>>& forms) const;
  void use_counters(const std::vector<std::vector<Term>>& forms, const std::vector<int>& counters);

  std::vector<Constraint> constraints_;
  std::vector<Row> rows_;
  std::vector<std::vector<Term>> cell_terms_;
  int n_dimensions_ = 0;
  Window first_window_;
};

}  // namespace paritree
