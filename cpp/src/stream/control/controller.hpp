#pragma once

#include "stream/control/group_model.hpp"
#include "stream/control/ledger.hpp"
#include "stream/control/multipliers.hpp"

namespace paritree::stream {

struct Verdict {
  bool proposed = false;  // by the multipliers alone
  bool decision = false;
};

// Turns probabilities into decisions. The multipliers choose which rows to overrule, at the least
// cost in accuracy, and the ledger has the last word.
struct Controller {
  Ledger ledger;
  Multipliers multipliers;
  GroupModel group_model;  // empty unless the bound is held by leaf

  // By group this reads `group`. By leaf it does not, and leaves its own guess in `guess`.
  Verdict decide(const Row& row, double probability, int group, const Options& options,
                 Guess& guess) const;
  // Call once the ledger has counted the decision.
  void adapt(const Row& row, double probability, int group, bool proposed, const Options& options,
             const Guess& guess);

  std::size_t groups() const { return ledger.groups.size(); }
  void extend(const Features& features, std::size_t groups, const Options& options);
};

}  // namespace paritree::stream
