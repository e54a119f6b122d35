#pragma once

#include <algorithm>
#include <cstdint>

namespace paritree {

inline constexpr int kMaxDepth = 20;

// Which trees are allowed, whatever they decide. The solvers ask it, and know no limit by name.
struct TreeSpace {
  int max_depth = kMaxDepth;
  std::int64_t min_samples_leaf = 1;  // a tree of one leaf is exempt

  // Whether only the depth is limited, as the dynamic program assumes.
  bool is_free() const { return !counts_samples(); }
  // Whether allows_split() needs true counts.
  bool counts_samples() const { return min_samples_leaf > 1; }
  bool allows_leaf(std::int64_t samples) const { return samples >= min_samples_leaf; }
  bool allows_split(std::int64_t left, std::int64_t right) const {
    return allows_leaf(std::min(left, right));
  }
};

}  // namespace paritree
