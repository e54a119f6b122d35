#include "stream/tree/observers.hpp"

#include <cmath>

namespace paritree::stream {

namespace {

void update(Gaussians& gaussians, Pair value) {
  const Mask present = is_number(value);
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
  const int cell = Cells::index(label, group);
  counts.at[cell] += 1;
  const double* number = row.numbers.data();
  for (NumericObserver& observer : numeric) {
    const Pair value(number[0], number[1]);
    number += 2;
    BoundedGaussians& own = observer.by_cell[cell];
    update(observer.by_label[label], value);
    update(own, value);
    lesser(value, own.low).store(own.low);
    greater(value, own.high).store(own.high);
  }
  Cells* const by_slot = categories.data();
  for (const std::int32_t slot : row.slots) by_slot[slot].at[cell] += 1;
}

void Observers::extend(const Features& features) {
  resize_exactly(numeric, features.numeric_pairs());
  resize_exactly(categories, features.slot_capacity());
  for (; categorical_features < features.categorical().size(); ++categorical_features) {
    categories[features.categorical()[categorical_features].slots.front()] = counts;
  }
}

}  // namespace paritree::stream
