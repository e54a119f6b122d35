#include "stream/tree/criteria.hpp"

#include <cmath>

namespace paritree::stream {
namespace {

// The entropy of a two-way division, times its rows.
double bits(double first, double second) {
  if (first <= 0 || second <= 0) return 0;
  const double rows = first + second;
  return -first * std::log2(first / rows) - second * std::log2(second / rows);
}

double label_bits(const Cells& cells) { return bits(cells.with_label(0), cells.with_label(1)); }
double group_bits(const Cells& cells) { return bits(cells.in_group(0), cells.in_group(1)); }

// The absolute gap between the groups' rates of label 1; 0 where only one group is present.
double discrimination(const Cells& cells) {
  const double first = cells.in_group(0);
  const double second = cells.in_group(1);
  if (first <= 0 || second <= 0) return 0;
  return std::abs(cells.at[Cells::index(1, 0)] / first - cells.at[Cells::index(1, 1)] / second);
}

}  // namespace

Merit::Merit(Criterion criterion, const Cells& parent)
    : criterion_(criterion),
      rows_(parent.total()),
      label_bits_(label_bits(parent)),
      group_bits_(group_bits(parent)),
      discrimination_(discrimination(parent)) {}

double Merit::operator()(std::span<const Cells> branches) const {
  const double gain = information_gain(branches);
  if (criterion_ == Criterion::kInformationGain) return gain;
  if (criterion_ == Criterion::kKamiran) return gain - group_gain(branches);
  const double fairness = fairness_gain(branches);
  return std::abs(fairness) < kNoGain ? gain : gain * fairness;
}

double Merit::information_gain(std::span<const Cells> branches) const {
  double left = 0;
  for (const Cells& branch : branches) left += label_bits(branch);
  return (label_bits_ - left) / rows_;
}

double Merit::group_gain(std::span<const Cells> branches) const {
  double left = 0;
  for (const Cells& branch : branches) left += group_bits(branch);
  return (group_bits_ - left) / rows_;
}

double Merit::fairness_gain(std::span<const Cells> branches) const {
  double left = 0;
  for (const Cells& branch : branches) left += branch.total() * discrimination(branch);
  return discrimination_ - left / rows_;
}

double hoeffding_bound(double delta, double rows) {
  return std::sqrt(-std::log(delta) / (2 * rows));
}

}  // namespace paritree::stream
