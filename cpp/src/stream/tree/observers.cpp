#include "stream/tree/observers.hpp"

#include <cmath>

namespace paritree::stream {

namespace {

void update(Gaussians& gaussians, Pair value, Mask present) {
  const Pair rows = gaussians.rows + Pair(1).or_zero(present);
  const Pair step = (value - gaussians.mean).or_zero(present);
  const Pair mean = gaussians.mean + step / greater(rows, 1.0);
  (gaussians.squares + step * (value - mean).or_zero(present)).store(gaussians.squares);
  rows.store(gaussians.rows);
  mean.store(gaussians.mean);
}

}  // namespace

double BoundedGaussians::rows_up_to(std::size_t lane, double threshold) const {
  if (threshold < low[lane]) return 0;
  if (threshold >= high[lane]) return rows[lane];
  if (!(squares[lane] > 0)) return threshold < mean[lane] ? 0 : rows[lane];
  const double scale = std::sqrt(2 * squares[lane] / (rows[lane] - 1));
  return rows[lane] * 0.5 * std::erfc((mean[lane] - threshold) / scale);
}

void Observers::add(const Row& row, int label, int group) {
  // Both lanes are written, since reading a pair just after writing half of it stalls.
  const Pair one(1 - label, label);
  (counts[group] + one).store(counts[group]);
  const double* number = row.numbers.data();
  BoundedGaussians* own = by_cell.data() + cell_index(group, label, 0);
  for (auto& labels : by_label) {
    const Pair value(number[0], number[1]);
    const Mask present = is_number(value);
    update(labels[label], value, present);
    update(*own, value, present);
    lesser(value, own->low).store(own->low);
    greater(value, own->high).store(own->high);
    number += 2;
    ++own;
  }
  Lanes* const in_group = categories.data() + group;
  const std::size_t width = groups();
  for (const std::int32_t slot : row.slots) {
    Lanes& rows = in_group[slot * width];
    (rows + one).store(rows);
  }
}

void Observers::extend(const Features& features) {
  grow(by_cell, by_label.size(), 2 * features.groups(), features.numeric_pairs());
  grow(categories, groups(), features.slot_capacity(), features.groups());
  resize_exactly(by_label, features.numeric_pairs());
  resize_exactly(counts, features.groups());
  for (; categorical_features < features.categorical().size(); ++categorical_features) {
    const std::size_t missing = features.categorical()[categorical_features].slots.front();
    std::copy(counts.begin(), counts.end(), &categories[missing * groups()]);
  }
}

std::size_t Observers::bytes(const Features& features) {
  const std::size_t pairs = features.numeric_pairs();
  const std::size_t per_group =
      2 * pairs * sizeof(BoundedGaussians) + (features.slot_capacity() + 1) * sizeof(Lanes);
  return 2 * pairs * sizeof(Gaussians) + features.groups() * per_group;
}

}  // namespace paritree::stream
