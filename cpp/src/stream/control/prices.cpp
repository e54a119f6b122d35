#include "stream/control/prices.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace paritree::stream {
namespace {

// A price's move for one standard error of excess. More would jitter, and less would lag.
constexpr double kGain = 0.3;
// Each rate is aimed this many standard errors inside its limit.
constexpr double kMargin = 0.8;
// What the past is out by is spread over the coming rows: this share of those so far, and a
// number more, since the first rates are mostly noise.
constexpr double kRepaymentShare = 1.0 / 3;
constexpr double kRepaymentRows = 1000;
// However much a group is owed, it is favoured by no more than this in return.
constexpr double kMostReversal = 0.01;
// The accuracy that may be spent while the unbounded gap is not clearly past the bound, and how
// much more for each point that it clearly is.
constexpr double kBudget = 0.045;
constexpr double kBudgetPerExcess = 8;
constexpr double kClearErrors = 2.2;
constexpr double kRecentRows = 512;
constexpr double kLossMemory = 256;  // rows
// The lean is this many times the groups' average price, and in proportion to the part of the gap
// that this many standard errors do not explain.
constexpr double kLean = 2;
constexpr double kLikelyErrors = 0.7;
// It starts once the groups' prices average this, and fades as the insight passes this.
constexpr double kLeanFrom = 0.2;
constexpr double kAmpleInsight = 0.05;

// A row is compared with a mean that it is part of.
constexpr double kUnbiased = Prices::kRowsPerStep / (Prices::kRowsPerStep - 1.0);

// How far `value` lies outside [-room, room], with its sign.
double beyond(double value, double room) { return value - std::clamp(value, -room, room); }

struct Interval {
  double middle = 0;
  double room = 0;
  double weight = 0;
};

// The point whose weighted distances to the intervals above it and below it balance.
double balance(std::span<const Interval> intervals) {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const auto& [middle, room, weight] : intervals) {
    if (weight <= 0) continue;
    low = std::min(low, middle + room);
    high = std::max(high, middle - room);
  }
  // Where all overlap, any common point will do. Else the pull is piecewise linear, so Newton's
  // steps end in a few rounds; the bracket keeps them from cycling.
  double point = (low + high) / 2;
  for (int round = 0; low < high && round < 24; ++round) {
    double pull = 0;
    double slope = 0;
    for (const auto& [middle, room, weight] : intervals) {
      pull += weight * beyond(middle - point, room);
      slope += std::abs(middle - point) > room ? weight : 0;
    }
    if (std::abs(pull) <= 1e-9 * slope) break;
    (pull > 0 ? low : high) = point;
    point += pull / slope;
    if (!(low < point && point < high)) point = (low + high) / 2;
  }
  return point;
}

// The standard deviation of one decision; never 0, so that early rates are not taken as certain.
double deviation(double rate, const Ledger& ledger) {
  const double tempered = (rate * ledger.all.rows + 8) / (ledger.all.rows + 16);
  return std::sqrt(tempered * (1 - tempered));
}

double deviation(const Ledger& ledger) { return deviation(ledger.all.rate(), ledger); }

// The weight of the past rows beside the coming ones.
double urgency(const Ledger& ledger) {
  return ledger.all.rows / (kRepaymentShare * ledger.all.rows + kRepaymentRows);
}

// For each row. It falls with time as the standard error does.
double step_size(const Ledger& ledger) {
  return kGain / (deviation(ledger) * std::sqrt(ledger.all.rows));
}

}  // namespace

bool Prices::count(int group, double probability, bool decision, const Ledger& ledger) {
  const double gain = 2 * probability - 1 - overall;
  groups[group].rows += 1;
  groups[group].selected += decision;
  groups[group].deserving += gain > 0;
  mean_probability += (probability - mean_probability) / (ledger.all.rows / 8 + 1);
  loss += ((decision == (gain > 0) ? 0 : std::abs(gain)) - loss) / kLossMemory;
  return ++rows == kRowsPerStep;
}

void Prices::step(const Ledger& ledger, double insight, const Options& options) {
  double rate = 0;
  double deserved_rate = 0;
  for (const Group& group : groups) {
    rate += group.selected / kRowsPerStep;
    deserved_rate += group.deserving / kRowsPerStep;
  }
  double kept = 1;
  for (int row = 0; row < kRowsPerStep; ++row) kept *= options.kept();
  for (Group& group : groups) {
    const double surplus = kUnbiased * (group.deserving - deserved_rate * group.rows);
    const auto add = [&](Advantage& sum, double share) {
      sum = {share * sum.rows + group.rows, share * sum.surplus + surplus};
    };
    add(group.lasting, kept);
    add(group.recent, 1 - kRowsPerStep / kRecentRows);
  }
  if (options.max_disparity) step_groups(ledger, *options.max_disparity, rate);
  if (options.bounds_by(ControlBy::kLeaf))
    adjust_for_leaves(ledger, *options.max_disparity, insight);
  if (options.bounds_by(ControlBy::kGroup)) {
    // A rare group's steps are large, and a price past this would only take longer to come back.
    for (Group& group : groups) group.price = std::clamp(group.price, -1 - overall, 1 - overall);
  }
  if (options.selection_rate) step_overall(ledger, *options.selection_rate, rate);
  for (Group& group : groups) group.rows = group.selected = group.deserving = 0;
  rows = 0;
}

void Prices::step_overall(const Ledger& ledger, const Range& range, double rate) {
  const double margin = std::min((range.high - range.low) / 2,
                                 kMargin * deviation(ledger) / std::sqrt(ledger.all.rows));
  const double low = range.low > 0 ? range.low + margin : 0;
  const double high = range.high < 1 ? range.high - margin : 1;
  // The ledger's last word keeps the rate in range, so the past is never far out, and counts fully.
  const double past = 1 / kRepaymentShare;
  const double size = kRowsPerStep * step_size(ledger) / 2;
  const double pull = rate + past * ledger.all.rate() - (1 + past) * (low + high) / 2;
  overall = beyond(overall + size * pull, size * (1 + past) * (high - low) / 2);
  // Past this it could change no decision, and would only take longer to come back.
  const auto [least, most] = std::ranges::minmax(groups, {}, &Group::price);
  overall = std::clamp(overall, -1 - lean - most.price, 1 - lean - least.price);
}

// The bound holds if every group's rate is within half of it from a common rate. So a price rises
// with what its group is getting and has got above that room, falls with what is below it, and
// otherwise shrinks to 0. What a group is getting is measured against the latest decisions, so
// that a run of rows from one group moves no price by more than the repayment's bounded steps.
void Prices::step_groups(const Ledger& ledger, double bound, double rate) {
  const double doubt = kMargin * deviation(ledger);
  std::vector<Interval> intervals(groups.size());
  for (std::size_t group = 0; group < intervals.size(); ++group) {
    const Account& account = ledger.groups[group];
    if (account.rows <= 0) continue;
    const double room = std::max(0.0, bound / 2 - doubt / std::sqrt(account.rows));
    intervals[group] = {account.rate(), room, account.rows / ledger.all.rows};
  }
  const double common_rate = balance(intervals);
  const double size = step_size(ledger);
  const double past = urgency(ledger);
  for (std::size_t group = 0; group < intervals.size(); ++group) {
    auto& [middle, room, share] = intervals[group];
    if (share <= 0) continue;
    room *= 1 + past;
    const double debt =
        std::clamp(past * (middle - common_rate), -room - kMostReversal, room + kMostReversal);
    const double flow = kUnbiased * (groups[group].selected - rate * groups[group].rows) / share;
    middle = groups[group].price + size * (flow + kRowsPerStep * debt);
    room *= size * kRowsPerStep;
  }
  const double common_price = balance(intervals);
  for (std::size_t group = 0; group < intervals.size(); ++group) {
    const auto& [middle, room, share] = intervals[group];
    groups[group].price = share > 0 ? beyond(middle - common_price, room) : 0;
  }
}

// The gap that the deserving rows show when each group is given the benefit of `errors`.
double Prices::clear_gap(Advantage Group::* span, double errors, const Ledger& ledger) const {
  const double doubt = errors * deviation(mean_probability, ledger);
  double highest = -1;
  double lowest = 1;
  for (const Group& group : groups) {
    const auto [seen, surplus] = group.*span;
    if (seen < 1) continue;
    highest = std::max(highest, surplus / seen - doubt / std::sqrt(seen));
    lowest = std::min(lowest, surplus / seen + doubt / std::sqrt(seen));
  }
  return std::max(0.0, highest - lowest);
}

// By leaf, a price may be high and still do little. Two things then follow the evidence that the
// gap is real: how much accuracy may be spent, and how far the lean helps out.
void Prices::adjust_for_leaves(const Ledger& ledger, double bound, double insight) {
  const double clear = std::max(clear_gap(&Group::lasting, kClearErrors, ledger),
                                clear_gap(&Group::recent, kClearErrors, ledger));
  const double excess = std::max(0.0, clear - bound);
  const double overspent = loss - kBudget - kBudgetPerExcess * excess;
  const double relief = 1 - std::clamp(2 * overspent, 0.0, 0.2);
  double level = 0;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    groups[group].price *= relief;
    level += std::abs(groups[group].price) * ledger.groups[group].rows / ledger.all.rows;
  }
  const double seen = clear_gap(&Group::lasting, 0, ledger);
  const double real = seen > 0 ? clear_gap(&Group::lasting, kLikelyErrors, ledger) / seen : 0;
  const double blindness = 1 / (1 + insight * insight / (kAmpleInsight * kAmpleInsight));
  const double maturity = urgency(ledger) * kRepaymentShare;
  lean = std::copysign(kLean * real * blindness * maturity * std::max(0.0, level - kLeanFrom),
                       0.5 - mean_probability);
}

}  // namespace paritree::stream
