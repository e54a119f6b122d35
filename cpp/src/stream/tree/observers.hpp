#pragma once

#include <array>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "stream/pair.hpp"
#include "stream/tree/criteria.hpp"
#include "stream/tree/features.hpp"

namespace paritree::stream {

// Welford's running moments of two features, side by side: feature f is lane f % 2 of pair f / 2.
struct Gaussians {
  Lanes rows{};
  Lanes mean{};
  Lanes squares{};  // the sum of squared distances from the mean

  void add(Pair value, Mask present) {
    const Pair more = rows + Pair(1).or_zero(present);
    const Pair step = (value - mean).or_zero(present);
    const Pair moved = mean + step / greater(more, 1.0);
    (squares + step * (value - moved).or_zero(present)).store(squares);
    more.store(rows);
    moved.store(mean);
  }
};

// Gaussians that are known to have no rows outside [low, high].
struct BoundedGaussians : Gaussians {
  Lanes low{kMaxMagnitude, kMaxMagnitude};
  Lanes high{-kMaxMagnitude, -kMaxMagnitude};

  double rows_up_to(std::size_t lane, double threshold) const;
};

// The sufficient statistics of the rows that a leaf has seen itself.
struct Observers {
  std::vector<Lanes> counts;                       // at [group][label]
  std::vector<std::array<Gaussians, 2>> by_label;  // at [pair][label], for predicting
  std::vector<BoundedGaussians> by_cell;           // at [group][label][pair], for splitting
  std::vector<Lanes> categories;                   // at [slot][group][label]
  std::size_t categorical_features = 0;

  std::size_t groups() const { return counts.size(); }
  std::size_t cell_index(std::size_t group, std::size_t label, std::size_t pair) const {
    return (2 * group + label) * by_label.size() + pair;
  }
  Cells category(std::size_t slot) const { return {&categories[slot * groups()], groups()}; }

  // Calls `use` with groups(), as a constant if there are two.
  template <typename Use>
  auto with_groups(Use use) const {
    return groups() == 2 ? use(std::integral_constant<std::size_t, 2>()) : use(groups());
  }

  void add(const Row& row, int label, int group);
  // Makes room for new features, categories and groups. Earlier rows had the new features missing.
  void extend(const Features& features);
  static std::size_t bytes(const Features& features);
};

inline void Observers::add(const Row& row, int label, int group) {
  // Both lanes are written, since reading a pair just after writing half of it stalls.
  const Pair one(1 - label, label);
  (counts[group] + one).store(counts[group]);
  const double* number = row.numbers.data();
  BoundedGaussians* own = by_cell.data() + cell_index(group, label, 0);
  for (auto& labels : by_label) {
    const Pair value(number[0], number[1]);
    const Mask present = is_number(value);
    labels[label].add(value, present);
    own->add(value, present);
    lesser(value, own->low).store(own->low);
    greater(value, own->high).store(own->high);
    number += 2;
    ++own;
  }
  with_groups([&, in_group = categories.data() + group](auto width) {
#pragma GCC unroll 4
    for (const std::int32_t slot : row.slots) {
      Lanes& rows = in_group[slot * width];
      (rows + one).store(rows);
    }
  });
}

// Resizes without the spare capacity that resize() leaves, which the memory limit would not see.
template <typename T>
void resize_exactly(std::vector<T>& items, std::size_t size) {
  items.reserve(size);
  items.resize(size);
}

// Grows a matrix that is stored row by row, and keeps each entry at its row and column.
template <typename T>
void grow(std::vector<T>& matrix, std::size_t old_width, std::size_t height, std::size_t width) {
  if (width == old_width) return resize_exactly(matrix, height * width);
  std::vector<T> grown(height * width);
  for (std::size_t at = 0; at < matrix.size(); ++at) {
    grown[at / old_width * width + at % old_width] = matrix[at];
  }
  matrix = std::move(grown);
}

}  // namespace paritree::stream
