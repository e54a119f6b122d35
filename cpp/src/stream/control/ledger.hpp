#pragma once

#include <vector>

#include "stream/options.hpp"

namespace paritree::stream {

struct Account {
  double rows = 0;
  double selected = 0;

  double rate() const { return selected / rows; }
  Account after(bool decision) const { return {rows + 1, selected + decision}; }
};

// The decisions so far, and the rules that they must meet whatever the multipliers say. No rule
// here reads a label, so each holds however late the labels come.
struct Ledger {
  std::vector<Account> groups{2};
  Account all;

  // `kept` is the share of their weight that the counts retain.
  void count(int group, bool decision, double kept) {
    groups[group] = groups[group].after(decision);
    all = all.after(decision);
    if (kept < 1) fade(kept);
  }
  void fade(double kept);
  // The highest selection rate minus the lowest; NaN until two groups have been seen.
  double disparity() const;

  // These give `wanted` if it keeps the rule, and else the decision that comes closer.
  bool within_range(bool wanted, const Range& range) const;
  bool within_bound(bool wanted, int group, double bound) const;
};

}  // namespace paritree::stream
