#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "stream/tree/criteria.hpp"
#include "stream/tree/features.hpp"
#include "stream/tree/pair.hpp"

namespace paritree::stream {

// Welford's running moments of two features, side by side.
struct Gaussians {
  Lanes rows{};
  Lanes mean{};
  Lanes squares{};  // the sum of squared distances from the mean
};

// Gaussians that are known to have no rows outside [low, high].
struct BoundedGaussians : Gaussians {
  Lanes low{kMaxMagnitude, kMaxMagnitude};
  Lanes high{-kMaxMagnitude, -kMaxMagnitude};

  double rows_up_to(std::size_t lane, double threshold) const;
};

// Numeric feature f is lane f % 2 of observer f / 2.
struct NumericObserver {
  std::array<Gaussians, 2> by_label;        // for predicting
  std::array<BoundedGaussians, 4> by_cell;  // for splitting
};

// The sufficient statistics of the rows that a leaf has seen itself.
struct Observers {
  Cells counts;
  std::vector<NumericObserver> numeric;
  std::vector<Cells> categories;  // by slot
  std::size_t categorical_features = 0;

  void add(const Row& row, int label, int group);
  // Makes room for new features and categories. Earlier rows had the new features missing.
  void extend(const Features& features);
};

// Resizes without the spare capacity that resize() leaves, which the memory limit would not see.
template <typename T>
void resize_exactly(std::vector<T>& items, std::size_t size) {
  items.reserve(size);
  items.resize(size);
}

}  // namespace paritree::stream
