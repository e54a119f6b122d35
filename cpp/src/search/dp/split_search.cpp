#include "search/dp/split_search.hpp"

#include <algorithm>

namespace paritree {

// Taking rows away lowers an optimum by at most their mass.
void SplitSearch::bound_by_whole(RelaxedCost whole) {
  for (int bin = 0; bin < node_.n_bins(); ++bin) {
    RelaxedCost& left = bounds_.sides[kLeft][bin];
    RelaxedCost& right = bounds_.sides[kRight][bin];
    left = std::max(left, whole - (masses_.total - masses_.left[bin]));
    right = std::max(right, whole - masses_.left[bin]);
  }
  bounds_.check("the bound from the whole node");
}

bool SplitSearch::trim(Interval& interval) const {
  while (interval.first <= interval.last && !wanted(interval.first)) ++interval.first;
  while (interval.first < interval.last && !wanted(interval.last)) --interval.last;
  return interval.first <= interval.last;
}

int SplitSearch::choose(const Interval& interval) const {
  const auto [first, last] = std::pair(interval.first, interval.last);
  if (interval.probe >= first && interval.probe <= last && wanted(interval.probe)) {
    return interval.probe;
  }
  const int middle = (first + last) / 2;
  for (int distance = 0; middle - distance > first; ++distance) {
    if (wanted(middle - distance)) return middle - distance;
    if (wanted(middle + distance + 1)) return middle + distance + 1;
  }
  return first;
}

// A bound on one side this high rules out the splits in the range, so more is of no use. What they
// need changes little from one to the next, so a long range is sampled, with both of its ends.
RelaxedCost SplitSearch::useful_cap(Side side, int first, int last) const {
  constexpr int kSamples = 16;
  const int stride = 1 + (last - first) / kSamples;
  RelaxedCost cap = 0;
  for (int next = first; next < last + stride; next += stride) {
    const int bin = std::min(next, last);
    const RelaxedCost needed = goal_.cap(bin) - split_cost_ - bounds_.sides[1 - side][bin];
    if (!bounds_.settled[bin] && bounds_.sides[side][bin] < needed) cap = std::max(cap, needed);
  }
  return cap;
}

// Adding rows never lowers an optimum, and taking them away lowers it by at most their mass.
// Along a column's thresholds each side only gains or only loses rows.
void SplitSearch::raise(Side side, int bin, RelaxedCost cost, int first, int last) {
  RelaxedCost* bounds = bounds_.sides[side].data();
  const RelaxedCost* mass = masses_.left.data();
  const int sign = side == kLeft ? 1 : -1;
  for (int other = first; other <= last; ++other) {
    const RelaxedCost lost = std::max<RelaxedCost>(0, sign * (mass[bin] - mass[other]));
    bounds[other] = std::max(bounds[other], cost - lost);
  }
}

void SplitSearch::step(Interval interval, ChildSolver& solver, std::vector<Interval>& rest) {
  // Categories form no chain, so one says nothing about the next.
  const bool chain = !node_.columns()[node_.column_of(interval.first)].categorical;
  const int bin = choose(interval);
  const int first = chain ? interval.first : bin;
  const int last = chain ? interval.last : bin;

  std::array<Hint, 2> hints = interval.hints;
  std::array<Solved, 2> solved;
  int n_exact = 0;
  const Side heavier = 2 * masses_.left[bin] >= masses_.total ? kLeft : kRight;
  for (const Side side : {heavier, static_cast<Side>(1 - heavier)}) {
    const RelaxedCost cap =
        side == kLeft ? useful_cap(side, bin, last) : useful_cap(side, first, bin);
    const RelaxedCost floor = bounds_.sides[side][bin];
    if (cap <= floor) continue;
    solved[side] = solver.solve(bin, side, floor, cap, hints[side]);
    n_exact += solved[side].cost < cap;
    raise(side, bin, solved[side].cost, first, last);
    const int watched = bounds_.watched.bin;
    if (first <= watched && watched <= last)
      bounds_.check(bin == watched ? "the solver of a side" : "a neighbouring threshold");
  }
  if (n_exact == 2) {
    bounds_.settled[bin] = true;
    const RelaxedCost cost = bounds_.floor(bin) + split_cost_;
    if (cost < goal_.cap(bin)) {
      goal_.found(bin, cost, std::move(solved[kLeft].tree), std::move(solved[kRight].tree));
    }
  }
  goal_.raised(first, last);

  if (!chain) hints = {};
  if (bin < interval.last) {
    rest.push_back({bin + 1, interval.last, {std::move(hints[kLeft]), interval.hints[kRight]}});
  }
  if (bin > interval.first) {
    rest.push_back({interval.first, bin - 1, {interval.hints[kLeft], std::move(hints[kRight])}});
  }
}

void SplitSearch::run(ChildSolver& solver, int probe) {
  std::vector<Interval> pending;
  for (const Column& column : node_.columns()) {
    pending.push_back({column.first_bin, column.first_bin + column.n_splits() - 1, {}, probe});
  }
  if (probe >= 0) std::swap(pending[node_.column_of(probe)], pending.back());
  while (!pending.empty()) {
    Interval interval = std::move(pending.back());
    pending.pop_back();
    if (trim(interval)) step(std::move(interval), solver, pending);
  }
}

}  // namespace paritree
