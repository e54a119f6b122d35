#pragma once

#include <vector>

#include "stream/control/ledger.hpp"

namespace paritree::stream {

// The Lagrange multipliers of the bound and of the selection rate. A row is selected when its
// expected gain in accuracy, 2p - 1, is above the sum of those that apply to it. The numbered
// equations are in docs/stream.md.
struct Multipliers {
  static constexpr int kRowsPerStep = 16;

  // A group's deserving rows beyond its share of each step's. A run of rows from one group adds
  // nothing, so this shows a gap that will go on, and not one that is past.
  struct Advantage {
    double rows = 0;
    double surplus = 0;
  };

  struct Group {
    double multiplier = 0;  // the mean of these over the rows is 0
    // Since the last step: the rows, those selected, and those that would be without the bound.
    double rows = 0;
    double selected = 0;
    double deserving = 0;
    Advantage advantage;
  };

  std::vector<Group> groups{2};
  double overall = 0;  // of the selection rate
  // By leaf, of the threshold toward the likelier label. Equal decisions leave no gap, so this
  // narrows one even where the features do not tell the groups apart.
  double shift = 0;
  double mean_probability = 0;
  double age = 0;  // in rows, none of which drift forgets
  int rows = 0;    // since the last step

  // `decision` is the one before the ledger's last word. Returns whether a step is due.
  bool count(int group, double probability, bool decision, const Ledger& ledger);
  // One step of dual ascent.
  void step(const Ledger& ledger, const Options& options);

 private:
  void step_groups(const Ledger& ledger, double bound, double rate);
  void step_overall(const Ledger& ledger, const Range& range, double rate);
  double needed_shift(const Ledger& ledger, double bound) const;
};

}  // namespace paritree::stream
