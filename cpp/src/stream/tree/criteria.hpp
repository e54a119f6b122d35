#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "stream/options.hpp"
#include "stream/pair.hpp"

namespace paritree::stream {

// Rows at [group][label]. Those of a numeric split's branches are estimates, hence doubles.
using Cells = std::span<const Lanes>;

inline Pair by_label(Cells cells) {
  Pair rows = 0.0;
  for (const Lanes& group : cells) rows = rows + group;
  return rows;
}

inline double total(Cells cells) { return by_label(cells).sum(); }

// The cells of each branch of a split.
class Branches {
 public:
  explicit Branches(std::size_t groups) : groups_(groups) {}

  std::size_t size() const { return size_; }
  Cells operator[](std::size_t branch) const { return {&cells_[branch * groups_], groups_}; }
  void clear() { size_ = 0; }
  void append(Cells branch);
  void add_to(std::size_t branch, Cells rows);

 private:
  std::size_t groups_;
  std::size_t size_ = 0;
  std::vector<Lanes> cells_;
};

// Gains this close to zero are rounding error.
inline constexpr double kNoGain = 1e-12;

// Scores the ways to divide one leaf's rows. By no criterion does a split score higher than its
// information gain.
class Merit {
 public:
  Merit(Criterion criterion, Cells parent);

  // May give 0 for a merit below `least`, if that is positive.
  double operator()(const Branches& branches, double least = -HUGE_VAL) const;
  double information_gain(const Branches& branches) const;
  double fairness_gain(const Branches& branches) const;
  // No information gain is higher: the entropy of the labels.
  double ceiling() const { return label_bits_ / rows_; }
  // The most that an information gain is multiplied by, unless the fairness gain is 0. For counts
  // that come from Gaussians, that takes a coincidence in twelve digits.
  double scale() const {
    return criterion_ == Criterion::kFairGain && discrimination_ > 1e-6 ? discrimination_ : 1;
  }

 private:
  double group_gain(const Branches& branches) const;

  Criterion criterion_;
  double rows_;
  double label_bits_;
  double group_bits_;
  double discrimination_;
};

// For a merit whose range is 1, as with two classes.
double hoeffding_bound(double delta, double rows);

}  // namespace paritree::stream
