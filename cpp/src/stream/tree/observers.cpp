#include "stream/tree/observers.hpp"

#include <cmath>

namespace paritree::stream {

double BoundedGaussians::rows_up_to(std::size_t lane, double threshold) const {
  if (threshold < low[lane]) return 0;
  if (threshold >= high[lane]) return rows[lane];
  if (!(squares[lane] > 0)) return threshold < mean[lane] ? 0 : rows[lane];
  const double scale = std::sqrt(2 * squares[lane] / (rows[lane] - 1));
  return rows[lane] * 0.5 * std::erfc((mean[lane] - threshold) / scale);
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
