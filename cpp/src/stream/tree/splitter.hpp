#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "stream/tree/observers.hpp"

namespace paritree::stream {

struct Split {
  bool categorical = false;
  std::uint32_t feature = 0;
  std::uint32_t fallback = 0;  // the branch of missing numbers, and of categories without one
  double threshold = 0;
  std::vector<std::uint32_t> branch_of_rank;  // ranks past its end take the fallback
  std::uint32_t fallback_rank = 0;            // the category that the fallback was made for

  std::uint32_t branch(const Row& row, const Features& features) const {
    return categorical ? by_category(row, features) : by_number(row);
  }
  std::uint32_t by_category(const Row& row, const Features& features) const {
    const std::uint32_t rank = features.slots()[row.slots[feature]].rank;
    return rank < branch_of_rank.size() ? branch_of_rank[rank] : fallback;
  }
  std::uint32_t by_number(const Row& row) const {
    const double value = row.numbers[feature];
    return std::isnan(value) ? fallback : value > threshold;
  }
};

// A split needs two branches that each hold more than this share of the rows.
inline constexpr double kSmallestShare = 0.01;

// Those that are tried for a numeric feature: evenly spaced within the leaf's range.
struct Thresholds {
  static constexpr int kCount = 10;

  Thresholds(const Observers& observers, std::uint32_t feature);
  double operator[](int step) const { return low + (high - low) * (step + 1) / (kCount + 1); }

  double low = kMaxMagnitude;
  double high = -kMaxMagnitude;
};

struct Candidate {
  Split split;
  Branches branches;
};

// The best split of a leaf, if it passes the Hoeffding test.
std::optional<Candidate> choose_split(const Observers& observers, const Features& features,
                                      const Options& options);

}  // namespace paritree::stream
