#include "search/proof/root/sweep.hpp"

#include <algorithm>
#include <cmath>

namespace paritree {
namespace {

double real(RelaxedCost cost) { return static_cast<double>(cost.units()); }

}  // namespace

RootSweep::RootSweep(DualPoint& dual, int depth, RootGoal& goal, int probe, bool by_whole,
                     Runtime& runtime, Pace& pace)
    : dual_(dual),
      root_(dual.relaxed.dataset().root()),
      depth_(depth),
      goal_(goal),
      probe_(probe),
      by_whole_(by_whole),
      runtime_(runtime),
      pace_(pace),
      seats_(runtime.threads),
      users_(root_.n_columns(), 0) {
  const auto is_open = [&](Interval interval) { return search_for(interval) != nullptr; };
  const std::size_t n_open = std::ranges::count_if(first_intervals(), is_open);
  if (n_open == 0) n_taken_ = 0;
  pace.start(n_open, std::pow(tuning::kDoubtPerLevel, std::clamp(depth - 4, 0, kMaxDepth)));
}

// A chain is one interval. Categories do not help each other, so threads may share them out.
std::vector<Interval> RootSweep::first_intervals() const {
  std::vector<Interval> intervals;
  for (auto column = root_.columns().rbegin(); column != root_.columns().rend(); ++column) {
    const int end = column->first_bin + column->n_splits();
    const int length = column->categorical ? 1 + column->n_splits() / 32 : column->n_splits();
    for (int first = column->first_bin; first < end; first += length)
      intervals.push_back({first, std::min(first + length, end) - 1, {}, probe_});
  }
  return intervals;
}

// Trims the interval, and returns the search for it, or null if there is nothing to do. A narrow
// one's bound is already so near its splits' costs that halving it would close few more of them.
SplitSearch* RootSweep::search_for(Interval& interval) {
  if (!closing_.trim(interval)) return nullptr;
  const Column& column = root_.columns()[root_.column_of(interval.first)];
  if (column.categorical) return &closing_;
  const auto& mass = dual_.masses.left;
  const RelaxedCost before = interval.first > column.first_bin ? mass[interval.first - 1] : 0;
  const double share = real(mass[interval.last + 1] - before) / (real(dual_.masses.total) + 1);
  const double needed = real(goal_.cap(interval.first));
  if (share * needed >= tuning::kClosingSlack * (real(cap(interval.first)) - needed))
    return &closing_;
  return needed_.trim(interval) ? &needed_ : nullptr;
}

// The lowest floor holds the search's bound down. But up to depth three, staying in one column lets
// the histograms move by few rows. So depth three goes over all the columns in ever finer sweeps.
std::int64_t RootSweep::rank(const Interval& interval) const {
  if (interval.probe >= interval.first && interval.probe <= interval.last) return -1;
  if (depth_ == 2) return 0;
  RelaxedCost floor = kNoRelaxedCost;
  for (int bin = interval.first; bin <= interval.last; ++bin)
    floor = std::min(floor, dual_.bounds.floor(bin));
  if (depth_ > 3) return floor.units();
  const double gap = 1 - real(floor) / (real(cap(interval.first)) + 1);
  int sweep = 0;
  while (sweep < tuning::kSweeps && gap < std::ldexp(tuning::kFirstSweepGap, -sweep)) ++sweep;
  return sweep;
}

// The caller owns the intervals' bounds until they are queued. Returns a guess of the steps left.
std::size_t RootSweep::put(std::vector<Interval> intervals, int finished_column) {
  std::vector<Entry> entries;
  for (Interval& interval : intervals) {
    if (!search_for(interval)) continue;
    // Hints only save work, so they go when memory is short.
    Reservation memory(runtime_.control);
    for (Hint& hint : interval.hints) {
      if (hint && !memory.try_grow(sizeof(RelaxedCost) * hint->bounds.size())) hint = nullptr;
    }
    entries.push_back({interval, rank(interval), std::move(memory)});
  }
  const std::lock_guard lock(mutex_);
  std::ranges::move(entries, std::back_inserter(entries_));
  if (finished_column >= 0) --users_[finished_column];
  std::size_t steps = --n_taken_;
  changed_.notify_all();
  for (const Entry& entry : entries_)
    steps += std::min(4, entry.interval.last - entry.interval.first + 1);
  return steps;
}

// Waits for an interval. Nothing means that all the work is done, or that the turn is over.
std::optional<Interval> RootSweep::take(Seat& seat) {
  std::unique_lock lock(mutex_);
  while (entries_.empty() && n_taken_ > 0 && !runtime_.is_turn_over()) {
    changed_.wait_for(lock, std::chrono::milliseconds(5));
    lock.unlock();
    seat.worker->poll();
    lock.lock();
  }
  if (entries_.empty() || runtime_.is_turn_over()) return std::nullopt;
  const auto priority = [&](const Entry& entry) {
    const int column = root_.column_of(entry.interval.first);
    return std::pair(entry.rank, depth_ > 3 ? 0 : column == seat.column ? -1 : users_[column]);
  };
  const auto best = std::ranges::min_element(entries_.rbegin(), entries_.rend(), {}, priority);
  Interval interval = std::move(best->interval);
  entries_.erase(std::prev(best.base()));
  ++users_[seat.column = root_.column_of(interval.first)];
  ++n_taken_;
  return interval;
}

// The first thread fills the queue. The others prepare their solvers meanwhile.
void RootSweep::work(Seat& seat) {
  if (!seat.worker) seat.worker.emplace(runtime_);
  // A solver that is halted may be left in any state, so it is only put back after a whole turn.
  auto solver = seat.solver ? std::move(seat.solver) : factory_.make(*seat.worker);
  if (&seat == &seats_[0] && !is_filled_) {
    if (by_whole_) {
      const Solved shallower = solver->solve_whole(kNoRelaxedCost);
      if (probe_ < 0 && shallower.tree.is_split()) probe_ = root_.find_bin(shallower.tree.split);
      needed_.bound_by_whole(dual_.whole.emplace(shallower.cost));
      goal_.raised(0, root_.n_bins() - 1);
    }
    is_filled_ = true;
    pace_.expect(put(first_intervals(), -1));
  }
  while (std::optional<Interval> interval = take(seat)) {
    std::vector<Interval> rest;
    try {
      if (SplitSearch* search = search_for(*interval)) search->step(*interval, *solver, rest);
    } catch (const Stopped&) {
      put({*interval}, seat.column);
      throw;
    }
    pace_.step(put(std::move(rest), seat.column));
  }
  seat.worker->report();
  seat.solver = std::move(solver);
}

void RootSweep::run() {
  std::atomic<int> n_seated = 0;
  if (!is_finished()) run_on_team(runtime_, [&](Worker&) { work(seats_[n_seated++]); });
}

}  // namespace paritree
