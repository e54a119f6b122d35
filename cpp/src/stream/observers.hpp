#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "stream/criteria.hpp"
#include "stream/features.hpp"

namespace paritree::stream {

// Welford's running moments.
struct Gaussian {
  double rows = 0;
  double mean = 0;
  double squares = 0;  // the sum of squared distances from the mean

  void add(double value) {
    rows += 1;
    const double step = value - mean;
    mean += step / rows;
    squares += step * (value - mean);
  }
};

// A Gaussian that is known to have no rows outside [low, high].
struct BoundedGaussian : Gaussian {
  double low = kMaxMagnitude;
  double high = -kMaxMagnitude;

  void add(double value) {
    Gaussian::add(value);
    low = std::min(low, value);
    high = std::max(high, value);
  }
  double rows_up_to(double threshold) const;
};

struct NumericObserver {
  std::array<Gaussian, 2> by_label;        // for predicting
  std::array<BoundedGaussian, 4> by_cell;  // for splitting
};

// The sufficient statistics of the rows that a leaf has seen itself.
struct Observers {
  Cells counts;
  std::vector<NumericObserver> numeric;  // by feature
  std::vector<Cells> categories;         // by slot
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
