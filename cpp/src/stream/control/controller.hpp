#pragma once

#include <array>

#include "stream/options.hpp"
#include "stream/tree/leaf.hpp"

namespace paritree::stream {

// Counts each group's decisions, and steers the next ones to keep the selection rates close.
struct Controller {
  std::array<double, 2> rows{};
  std::array<double, 2> selected{};

  // `group` is read only when control is by group, and `leaf` only when it is by leaf.
  bool decide(double probability, const Leaf& leaf, int group, const Options& options) const;
  void count(int group, bool decision, const Options& options);
  // Group 0's selection rate minus group 1's; NaN until both have been seen.
  double gap() const;

 private:
  bool priced(double probability, double group_share, double bound) const;
  double gap_after(int group, bool decision) const;
};

}  // namespace paritree::stream
