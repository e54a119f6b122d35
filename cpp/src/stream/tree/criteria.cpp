#include "stream/tree/criteria.hpp"

#include <algorithm>
#include <cmath>

namespace paritree::stream {
namespace {

// These two are an entropy times its rows.
double label_bits(Cells cells) {
  const Pair rows = by_label(cells);
  const double no = rows.first();
  const double yes = rows.second();
  if (no <= 0 || yes <= 0) return 0;
  return -no * std::log2(no / (no + yes)) - yes * std::log2(yes / (no + yes));
}

double group_bits(Cells cells) {
  double all = 0;
  for (const auto& [no, yes] : cells) all += std::max(0.0, no + yes);
  double bits = 0;
  for (const auto& [no, yes] : cells) {
    if (no + yes > 0) bits -= (no + yes) * std::log2((no + yes) / all);
  }
  return bits;
}

// The highest rate of label 1 minus the lowest, among the groups that are present.
double discrimination(Cells cells) {
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  for (const auto& [no, yes] : cells) {
    if (no + yes <= 0) continue;
    lowest = std::min(lowest, yes / (no + yes));
    highest = std::max(highest, yes / (no + yes));
  }
  return std::max(0.0, highest - lowest);
}

template <typename Measure>
double sum_over(const Branches& branches, Measure measure) {
  double sum = 0;
  for (std::size_t branch = 0; branch < branches.size(); ++branch) sum += measure(branches[branch]);
  return sum;
}

}  // namespace

void Branches::append(Cells branch) {
  if (cells_.size() < ++size_ * groups_) cells_.resize(2 * size_ * groups_);
  std::copy(branch.begin(), branch.end(), &cells_[(size_ - 1) * groups_]);
}

void Branches::add_to(std::size_t branch, Cells rows) {
  Lanes* cell = &cells_[branch * groups_];
  for (const Lanes& group : rows) {
    (Pair(*cell) + group).store(*cell);
    ++cell;
  }
}

Merit::Merit(Criterion criterion, Cells parent)
    : criterion_(criterion),
      rows_(total(parent)),
      label_bits_(label_bits(parent)),
      group_bits_(criterion == Criterion::kKamiran ? group_bits(parent) : 0),
      discrimination_(discrimination(parent)) {}

double Merit::operator()(const Branches& branches, double least) const {
  if (criterion_ == Criterion::kInformationGain) return information_gain(branches);
  if (criterion_ == Criterion::kKamiran) return information_gain(branches) - group_gain(branches);
  const double fairness = fairness_gain(branches);
  if (std::abs(fairness) < kNoGain) return information_gain(branches);
  return fairness * ceiling() < least ? 0 : information_gain(branches) * fairness;
}

double Merit::information_gain(const Branches& branches) const {
  return (label_bits_ - sum_over(branches, label_bits)) / rows_;
}

double Merit::group_gain(const Branches& branches) const {
  return (group_bits_ - sum_over(branches, group_bits)) / rows_;
}

double Merit::fairness_gain(const Branches& branches) const {
  const auto weighted = [](Cells branch) { return total(branch) * discrimination(branch); };
  return discrimination_ - sum_over(branches, weighted) / rows_;
}

double hoeffding_bound(double delta, double rows) {
  return std::sqrt(-std::log(delta) / (2 * rows));
}

}  // namespace paritree::stream
