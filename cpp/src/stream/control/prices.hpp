#pragma once

#include <vector>

#include "stream/control/ledger.hpp"

namespace paritree::stream {

// The Lagrange multipliers of the bound and of the selection rate. A row is selected when its
// expected gain in accuracy, 2p - 1, is above the sum of the prices that apply to it.
struct Prices {
  static constexpr int kRowsPerStep = 16;

  // A group's deserving rows beyond its share of each step's. A run of rows from one group adds
  // nothing, so this shows a gap that will go on, and not one that is past.
  struct Advantage {
    double rows = 0;
    double surplus = 0;
  };

  struct Group {
    double price = 0;  // the mean of these over the rows is 0
    // Since the last step: the rows, those selected, and those that would be without the bound.
    double rows = 0;
    double selected = 0;
    double deserving = 0;
    Advantage lasting;
    Advantage recent;
  };

  std::vector<Group> groups{2};
  double overall = 0;  // of the selection rate
  // By leaf, toward the likelier label. Equal decisions leave no gap, so this narrows one even
  // where the features do not tell the groups apart.
  double lean = 0;
  double mean_probability = 0;
  double loss = 0;  // the accuracy that the bound has lately been expected to cost
  int rows = 0;     // since the last step

  // `decision` is by the prices, before the ledger's last word. Returns whether a step is due.
  bool count(int group, double probability, bool decision, const Ledger& ledger);
  // One step of dual ascent. `insight` is the share of the groups' variance that a row explains.
  void step(const Ledger& ledger, double insight, const Options& options);

 private:
  void step_groups(const Ledger& ledger, double bound, double rate);
  void adjust_for_leaves(const Ledger& ledger, double bound, double insight);
  void step_overall(const Ledger& ledger, const Range& range, double rate);
  double clear_gap(Advantage Group::* span, double errors, const Ledger& ledger) const;
};

}  // namespace paritree::stream
