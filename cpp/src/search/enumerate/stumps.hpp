#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "search/data/histogram.hpp"
#include "search/enumerate/pareto_set.hpp"
#include "search/lagrangian/relaxation.hpp"

namespace paritree {

// The values of the leaves and single splits that some counts allow.
class Stumps {
 public:
  Stumps(const Relaxation& relaxation, const ConstraintBasis& basis);

  const std::vector<Cost>& nothing() const { return nothing_; }  // the value of no nodes at all
  const std::vector<Cost>& split() const { return split_; }      // and of one split

  // Visits `(class, value)` in the canonical order.
  template <class Visit>
  void for_each_leaf(const Cost* counts, Visit visit) const {
    Leaf leaves[2];
    for (const Leaf leaf : std::span(leaves, find_leaves(counts, leaves))) {
      std::vector<Cost> value = nothing_;
      add_leaf(counts, leaf, value.data());
      visit(leaf.decision, value);
    }
  }

  // Visits `(bin, left class, right class, value)` in the canonical order, for each stump whose
  // relaxed cost is within `budget()`.
  template <class Budget, class Visit>
  void for_each_stump(Histogram& histogram, Budget budget, Visit visit) const {
    const Cost* total = histogram.total();
    const int samples = histogram.width() - 1;
    std::vector<Cost> right(histogram.width());
    std::vector<Cost> value;
    const bool is_monotone = !space_.monotone.is_empty();
    const Screen screen = make_screen(total);
    const auto is_hopeless = [&](const Cost* left, const Cost* block) {
      return screen.fails_throughout(left, block, budget() - relaxed_cost(split_));
    };
    histogram.for_each_split(is_hopeless, [&](int bin, const Cost* left) {
      if (!screen.passes(left, budget() - relaxed_cost(split_))) return;
      if (space_.counts_samples() &&
          !space_.allows_split(left[samples], total[samples] - left[samples]))
        return;
      for (int k = 0; k < samples; ++k) right[k] = total[k] - left[k];
      Leaf lefts[2], rights[2];
      const int n_leaves = find_leaves(left, lefts);
      find_leaves(right.data(), rights);
      const int direction = is_monotone ? dataset_.direction(histogram.node().split_at(bin)) : 0;
      for (const Leaf a : std::span(lefts, n_leaves)) {
        for (const Leaf b : std::span(rights, n_leaves)) {
          if (a.decision == b.decision || a.relaxed + b.relaxed + relaxed_cost(split_) > budget())
            continue;
          if (direction * (dataset_.selects(b.decision) - dataset_.selects(a.decision)) < 0)
            continue;
          value = split_;
          add_leaf(left, a, value.data());
          add_leaf(right.data(), b, value.data());
          visit(bin, a.decision, b.decision, value);
        }
      }
    });
  }

  // The Pareto set of the trees of depth 0 and 1.
  ParetoPtr pareto_set(Histogram& histogram, RelaxedCost budget, Worker& worker) const;

 private:
  struct Leaf {
    int decision;
    RelaxedCost relaxed;
  };

  // With two classes, one sum gives the cost of both ways to label a split.
  struct Screen {
    std::vector<RelaxedCost> differences;  // by cell: the second class's cost minus the first's
    RelaxedCost all_first = 0;
    RelaxedCost all_second = 0;

    // No split within a block does better than one that takes only the cells it gains by.
    bool fails_throughout(const Cost* left, const Cost* block, RelaxedCost budget) const {
      RelaxedCost least = 0;
      RelaxedCost most = 0;
      for (std::size_t cell = 0; cell < differences.size(); ++cell) {
        least += left[cell] * differences[cell] +
                 std::min<RelaxedCost>(0, block[cell] * differences[cell]);
        most += left[cell] * differences[cell] +
                std::max<RelaxedCost>(0, block[cell] * differences[cell]);
      }
      return !differences.empty() && std::min(all_first + least, all_second - most) > budget;
    }

    bool passes(const Cost* left, RelaxedCost budget) const {
      RelaxedCost difference = 0;
      for (std::size_t cell = 0; cell < differences.size(); ++cell)
        difference += left[cell] * differences[cell];
      return differences.empty() ||
             std::min(all_first + difference, all_second - difference) <= budget;
    }
  };

  Screen make_screen(const Cost* total) const;
  int find_leaves(const Cost* counts, Leaf* leaves) const;
  void add_leaf(const Cost* counts, Leaf leaf, Cost* value) const;

  const Relaxation& relaxation_;
  const Dataset& dataset_;
  const ConstraintBasis& basis_;
  const TreeSpace& space_;
  std::vector<Cost> nothing_;
  std::vector<Cost> split_;
};

}  // namespace paritree
