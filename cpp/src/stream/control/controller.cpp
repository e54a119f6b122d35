#include "stream/control/controller.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace paritree::stream {
namespace {

// The price half-way through the margin.
constexpr double kPriceScale = 0.4;
// Part of the price leans toward the commoner decision, since equal decisions leave no gap. Where
// the leaves say little about the groups, that is cheaper than acting on their noise.
constexpr double kLean = 0.3;
// Keeps a gap that rounding puts just inside the bound from being just outside it.
constexpr double kRoundingRoom = 1e-12;

}  // namespace

double Controller::gap() const {
  if (rows[0] <= 0 || rows[1] <= 0) return std::numeric_limits<double>::quiet_NaN();
  return selected[0] / rows[0] - selected[1] / rows[1];
}

double Controller::gap_after(int group, bool decision) const {
  return std::abs((selected[group] + decision) / (rows[group] + 1) -
                  selected[1 - group] / rows[1 - group]);
}

// Selects when the expected gain in accuracy exceeds the price of widening the gap. The price is
// zero until the gap is one standard error short of the bound, and infinite at the bound.
bool Controller::priced(double probability, double group_share, double bound) const {
  const double now = gap();
  const double margin = 0.5 * std::sqrt(1 / rows[0] + 1 / rows[1]);
  const double used = (std::abs(now) - std::max(0.0, bound - margin)) / margin;
  if (!(used > 0)) return probability > 0.5;
  const double all = rows[0] + rows[1];
  const double raises_gap = (1 - group_share) * all / rows[0] - group_share * all / rows[1];
  const double lean = kLean * (1 - 2 * (selected[0] + selected[1]) / all);
  const double harm = (now > 0 ? raises_gap : -raises_gap) + lean;
  if (used >= 1) return harm < 0;
  return 2 * probability - 1 > kPriceScale * used / (1 - used) * harm;
}

bool Controller::decide(double probability, const Leaf& leaf, int group,
                        const Options& options) const {
  if (!options.max_disparity) return probability > 0.5;
  const double bound = *options.max_disparity;
  if (options.control == ControlBy::kLeaf) {
    if (rows[0] <= 0 || rows[1] <= 0) return probability > 0.5;
    return priced(probability, leaf.group_share(probability, rows[1] / (rows[0] + rows[1])), bound);
  }
  if (rows[1 - group] <= 0) return probability > 0.5;
  // The two decisions leave gaps 1 / (rows + 1) apart, on either side of the present one. So one
  // of them is within the bound, or within half of that step, whenever the present gap is.
  const bool wanted = priced(probability, group, bound);
  const double after = gap_after(group, wanted);
  return after <= bound - kRoundingRoom || after <= gap_after(group, !wanted) ? wanted : !wanted;
}

void Controller::count(int group, bool decision, const Options& options) {
  rows[group] += 1;
  selected[group] += decision;
  if (!options.drift) return;
  const double kept = 1 - 1 / static_cast<double>(options.horizon);
  for (int each = 0; each < 2; ++each) {
    rows[each] *= kept;
    selected[each] *= kept;
    // A group that has long been absent counts as not yet seen.
    if (rows[each] < 1e-3) rows[each] = selected[each] = 0;
  }
}

}  // namespace paritree::stream
