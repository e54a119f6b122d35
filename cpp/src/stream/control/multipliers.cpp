#include "stream/control/multipliers.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace paritree::stream {
namespace {

// A multiplier's move for one standard error of excess. More would jitter, and less would lag.
constexpr double kGain = 0.3;
// Each rate is aimed this many standard errors inside its limit.
constexpr double kMargin = 0.8;
// What the past is out by is spread over the coming rows: this share of those so far, and a
// number more, since the first rates are mostly noise.
constexpr double kRepaymentShare = 1.0 / 3;
constexpr double kRepaymentRows = 1000;
// However much a group is owed, it is favoured by no more than this in return.
constexpr double kMostReversal = 0.01;
// By leaf, a multiplier's limit grows by 1 with so many rows.
constexpr double kRowsPerUnit = 200;
// The rate of a smaller group may be beyond repair, and would then cost every other row's accuracy.
constexpr double kLeastRows = 30;

// A row is compared with a mean that it is part of.
constexpr double kUnbiased = Multipliers::kRowsPerStep / (Multipliers::kRowsPerStep - 1.0);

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
double deviation(const Ledger& ledger) {
  const double tempered = (ledger.all.selected + 8) / (ledger.all.rows + 16);
  return std::sqrt(tempered * (1 - tempered));
}

// The weight of the past rows beside the coming ones.
double past_weight(const Ledger& ledger) {
  return ledger.all.rows / (kRepaymentShare * ledger.all.rows + kRepaymentRows);
}

// For each row. It falls with time as the standard error does.
double step_size(const Ledger& ledger) {
  return kGain / (deviation(ledger) * std::sqrt(ledger.all.rows));
}

}  // namespace

bool Multipliers::count(int group, double probability, bool decision, const Ledger& ledger) {
  const double gain = 2 * probability - 1 - overall;
  groups[group].rows += 1;
  groups[group].selected += decision;
  groups[group].deserving += gain > 0;
  mean_probability += (probability - mean_probability) / (ledger.all.rows / 8 + 1);
  return ++rows == kRowsPerStep;
}

void Multipliers::step(const Ledger& ledger, const Options& options) {
  age += kRowsPerStep;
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
    group.advantage = {kept * group.advantage.rows + group.rows,
                       kept * group.advantage.surplus + surplus};
  }
  if (options.max_disparity) {
    step_groups(ledger, *options.max_disparity, rate);
    // A rare group's steps are large. By group, a multiplier past 1 could change no decision, and
    // by leaf a large one would magnify the errors of the first guesses.
    const bool by_leaf = options.control == ControlBy::kLeaf;
    const double limit = by_leaf ? 1 + age / kRowsPerUnit : 1;
    for (Group& group : groups)
      group.multiplier = std::clamp(group.multiplier, -limit - overall, limit - overall);
    if (by_leaf)
      shift = std::copysign(needed_shift(ledger, *options.max_disparity), 0.5 - mean_probability);
  }
  if (options.selection_rate) step_overall(ledger, *options.selection_rate, rate);
  for (Group& group : groups) group.rows = group.selected = group.deserving = 0;
  rows = 0;
}

// Equation 3.
void Multipliers::step_overall(const Ledger& ledger, const Range& range, double rate) {
  const double margin = std::min((range.high - range.low) / 2,
                                 kMargin * deviation(ledger) / std::sqrt(ledger.all.rows));
  const double low = range.low > 0 ? range.low + margin : 0;
  const double high = range.high < 1 ? range.high - margin : 1;
  // The ledger's last word keeps the rate in range, so the past is never far out, and counts fully.
  const double past = 1 / kRepaymentShare;
  const double size = kRowsPerStep * step_size(ledger) / 2;
  const double pull = rate + past * ledger.all.rate() - (1 + past) * (low + high) / 2;
  const double next = beyond(overall + size * pull, size * (1 + past) * (high - low) / 2);
  // It must not undo a shift that is at its limit. The ledger then keeps the rate, by any rows.
  if (std::abs(shift) < 1 || (next - overall) * shift > 0) overall = next;
  // Past this it could change no decision, and would only take longer to come back.
  const auto [least, most] = std::ranges::minmax(groups, {}, &Group::multiplier);
  overall = std::clamp(overall, -1 - shift - most.multiplier, 1 - shift - least.multiplier);
}

// Equation 2. The bound holds if every group's rate is within half of it from a common rate. So a
// multiplier rises with what its group is getting and has got above that room, falls with what is
// below it, and otherwise shrinks to 0. What a group is getting is measured against the latest
// decisions, so that a run of rows from one group moves no multiplier by more than the repayment's
// bounded steps.
void Multipliers::step_groups(const Ledger& ledger, double bound, double rate) {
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
  const double past = past_weight(ledger);
  for (std::size_t group = 0; group < intervals.size(); ++group) {
    auto& [middle, room, share] = intervals[group];
    if (share <= 0) continue;
    room *= 1 + past;
    const double debt =
        std::clamp(past * (middle - common_rate), -room - kMostReversal, room + kMostReversal);
    const double flow = kUnbiased * (groups[group].selected - rate * groups[group].rows) / share;
    middle = groups[group].multiplier + size * (flow + kRowsPerStep * debt);
    room *= size * kRowsPerStep;
  }
  const double common_multiplier = balance(intervals);
  for (std::size_t group = 0; group < intervals.size(); ++group) {
    const auto& [middle, room, share] = intervals[group];
    groups[group].multiplier = share > 0 ? beyond(middle - common_multiplier, room) : 0;
  }
}

// Equation 4. A small group is hard to guess, so its multiplier acts too late. The shift acts at
// once: it rises toward 1 as a gap that the coming rows would keep up uses its margin.
double Multipliers::needed_shift(const Ledger& ledger, double bound) const {
  struct Standing {
    double rate, margin, advantage;
  };
  const double doubt = kMargin * deviation(ledger);
  std::vector<Standing> standings;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const Account& account = ledger.groups[group];
    const auto [seen, surplus] = groups[group].advantage;
    if (account.rows < kLeastRows || seen < 1) continue;
    standings.push_back({account.rate(), doubt / std::sqrt(account.rows), surplus / seen});
  }
  double worst = 0;
  for (const Standing& high : standings) {
    for (const Standing& low : standings) {
      const double margin = high.margin + low.margin;
      const double gap = high.rate - low.rate + margin;
      if (gap <= bound) continue;
      const double lasting = std::min(1.0, (high.advantage - low.advantage) / gap);
      worst = std::max(worst, (gap - bound) / margin * lasting);
    }
  }
  // It comes in late, since the multipliers close an early gap at less cost.
  const double ramp = kRepaymentShare * past_weight(ledger);
  return std::min(1.0, ramp * ramp * worst);
}

}  // namespace paritree::stream
