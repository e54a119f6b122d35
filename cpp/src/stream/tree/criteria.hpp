#pragma once

#include <array>
#include <span>

#include "stream/options.hpp"

namespace paritree::stream {

// Rows by label and group. Those of a numeric split's branches are estimates, hence doubles.
struct Cells {
  std::array<double, 4> at{};

  static constexpr int index(int label, int group) { return 2 * label + group; }
  double with_label(int label) const { return at[2 * label] + at[2 * label + 1]; }
  double in_group(int group) const { return at[group] + at[2 + group]; }
  double total() const { return with_label(0) + with_label(1); }

  friend Cells operator+(Cells sum, const Cells& other) {
    for (int cell = 0; cell < 4; ++cell) sum.at[cell] += other.at[cell];
    return sum;
  }
  friend Cells operator-(Cells rest, const Cells& other) {
    for (int cell = 0; cell < 4; ++cell) rest.at[cell] -= other.at[cell];
    return rest;
  }
};

// Gains this close to zero are rounding error.
inline constexpr double kNoGain = 1e-12;

// Scores the ways to divide one leaf's rows.
class Merit {
 public:
  Merit(Criterion criterion, const Cells& parent);

  double operator()(std::span<const Cells> branches) const;
  double information_gain(std::span<const Cells> branches) const;
  double fairness_gain(std::span<const Cells> branches) const;
  // No split scores higher, by any criterion: the entropy of the labels.
  double ceiling() const { return label_bits_ / rows_; }

 private:
  double group_gain(std::span<const Cells> branches) const;

  Criterion criterion_;
  double rows_;
  double label_bits_;
  double group_bits_;
  double discrimination_;
};

// For a merit whose range is 1, as with two classes.
double hoeffding_bound(double delta, double rows);

}  // namespace paritree::stream
