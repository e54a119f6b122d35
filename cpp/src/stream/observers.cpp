#include "stream/observers.hpp"

#include <cmath>

namespace paritree::stream {

double BoundedGaussian::rows_up_to(double threshold) const {
  if (threshold < low) return 0;
  if (threshold >= high) return rows;
  if (!(squares > 0)) return threshold < mean ? 0 : rows;
  return rows * 0.5 * std::erfc((mean - threshold) / std::sqrt(2 * squares / (rows - 1)));
}

void Observers::add(const Row& row, int label, int group) {
  const int cell = Cells::index(label, group);
  counts.at[cell] += 1;
  NumericObserver* observer = numeric.data();
  for (const double value : row.numbers) {
    if (!std::isnan(value)) {
      observer->by_label[label].add(value);
      observer->by_cell[cell].add(value);
    }
    ++observer;
  }
  for (const std::int32_t slot : row.slots) categories[slot].at[cell] += 1;
}

void Observers::extend(const Features& features) {
  resize_exactly(numeric, features.numeric().size());
  resize_exactly(categories, features.slot_capacity());
  for (; categorical_features < features.categorical().size(); ++categorical_features) {
    categories[features.categorical()[categorical_features].slots.front()] = counts;
  }
}

}  // namespace paritree::stream
