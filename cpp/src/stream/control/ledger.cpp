#include "stream/control/ledger.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace paritree::stream {
namespace {

// Keeps a rate that rounding puts just inside a limit from being just outside it.
constexpr double kRoundingRoom = 1e-12;
// With drift, a group that has long been absent counts as not yet seen.
constexpr double kForgottenRows = 1e-3;

template <typename Excess>
bool least_excess(bool wanted, Excess excess) {
  const double own = excess(wanted);
  return own <= -kRoundingRoom || own <= excess(!wanted) ? wanted : !wanted;
}

}  // namespace

void Ledger::fade(double kept) {
  all = {all.rows * kept, all.selected * kept};
  for (Account& account : groups) {
    account = {account.rows * kept, account.selected * kept};
    if (account.rows < kForgottenRows) account = {};
  }
}

double Ledger::disparity() const {
  double lowest = 1;
  double highest = 0;
  int seen = 0;
  for (const Account& account : groups) {
    if (account.rows <= 0) continue;
    lowest = std::min(lowest, account.rate());
    highest = std::max(highest, account.rate());
    ++seen;
  }
  return seen < 2 ? std::numeric_limits<double>::quiet_NaN() : highest - lowest;
}

bool Ledger::within_range(bool wanted, const Range& range) const {
  return least_excess(wanted, [&](bool decision) {
    const double rate = all.after(decision).rate();
    return std::max(range.low - rate, rate - range.high);
  });
}

// A group of n rows may lie max(bound, 1 / n) / 2 from a rate that is common to all. Its count is
// then within half a row or more of that rate's, and one of the two decisions keeps it so, since
// they differ by a whole row. Intervals on a line have a common point if each two overlap, so it is
// enough to compare pairs. With two groups, the other's own rate can serve as the common one.
bool Ledger::within_bound(bool wanted, int group, double bound) const {
  const Account own = static_cast<std::size_t>(group) < groups.size() ? groups[group] : Account{};
  const auto seen = [](const Account& account) { return account.rows > 0; };
  const bool is_pair = std::count_if(groups.begin(), groups.end(), seen) - seen(own) == 1;
  const auto tolerance = [&](double rows, double others) {
    if (is_pair) return std::max(bound, 0.5 / std::min(rows, others));
    return (std::max(bound, 1 / rows) + std::max(bound, 1 / others)) / 2;
  };
  return least_excess(wanted, [&](bool decision) {
    const Account next = own.after(decision);
    double excess = -1;
    for (std::size_t at = 0; at < groups.size(); ++at) {
      const Account& other = groups[at];
      if (static_cast<int>(at) == group || !seen(other)) continue;
      excess =
          std::max(excess, std::abs(next.rate() - other.rate()) - tolerance(next.rows, other.rows));
    }
    return excess;
  });
}

}  // namespace paritree::stream
