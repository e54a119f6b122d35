#include "search/proof/root_pass.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <optional>

#include "search/dp/recursion.hpp"

namespace paritree {
namespace {

// Searches wide intervals up to the closing cap, and narrow ones only up to the cap. A narrow one's
// bound is already so near its splits' costs that halving it would close few more of them.
class RootSearch final : Goal {
 public:
  RootSearch(const RowCosts& costs, const Masses& masses, SplitBounds& bounds, RootGoal& goal)
      : root_(costs.dataset().root()),
        masses_(masses),
        goal_(goal),
        needed_(root_, masses, costs.split_cost(), bounds, goal),
        closing_(root_, masses, costs.split_cost(), bounds, *this) {}

  void bound_by_whole(RelaxedCost whole) { needed_.bound_by_whole(whole); }
  // Trims the interval, and returns the search for it, or null if there is nothing to do.
  SplitSearch* search_for(Interval& interval) {
    if (!closing_.trim(interval)) return nullptr;
    if (is_wide(interval)) return &closing_;
    return needed_.trim(interval) ? &needed_ : nullptr;
  }

 private:
  RelaxedCost cap(int bin) const override { return goal_.closing_cap(bin); }
  void found(int bin, RelaxedCost cost, Subtree left, Subtree right) override {
    goal_.found(bin, cost, std::move(left), std::move(right));
  }
  void raised(int first, int last) override { goal_.raised(first, last); }

  bool is_wide(const Interval& interval) const {
    const Column& column = root_.columns()[root_.column_of(interval.first)];
    if (column.categorical) return true;
    const auto real = [](RelaxedCost cost) { return static_cast<double>(cost.units()); };
    const RelaxedCost before =
        interval.first > column.first_bin ? masses_.left[interval.first - 1] : 0;
    const double share = real(masses_.left[interval.last + 1] - before) / (real(masses_.total) + 1);
    const double needed = real(goal_.cap(interval.first));
    return share * needed >= tuning::kClosingSlack * (real(cap(interval.first)) - needed);
  }

  const NodeData& root_;
  const Masses& masses_;
  RootGoal& goal_;
  SplitSearch needed_;
  SplitSearch closing_;
};

// The intervals that no thread has taken.
class Queue {
 public:
  Queue(const NodeData& root, RootSearch& search, const SplitBounds& bounds, bool best_first,
        int probe)
      : root_(root),
        search_(search),
        bounds_(bounds),
        best_first_(best_first),
        probe_(probe),
        users_(root.n_columns(), 0) {}

  // Only before the first intervals are queued.
  void start_with(int probe, std::vector<Interval>& intervals) {
    probe_ = probe;
    for (Interval& interval : intervals) interval.probe = probe;
  }

  // The caller owns the intervals' bounds until they are queued. Returns a guess of the steps left.
  std::size_t put(std::vector<Interval>& intervals, int finished_column) {
    std::vector<Entry> entries;
    for (Interval& interval : intervals) {
      if (!search_.search_for(interval)) continue;
      RelaxedCost floor = kNoRelaxedCost;
      for (int bin = interval.first; bin <= interval.last; ++bin)
        floor = std::min(floor, bounds_.floor(bin));
      entries.push_back({std::move(interval), floor});
    }
    intervals.clear();
    const std::lock_guard lock(mutex_);
    std::move(entries.begin(), entries.end(), std::back_inserter(entries_));
    if (finished_column >= 0) --users_[finished_column];
    --n_taken_;
    changed_.notify_all();
    std::size_t steps = n_taken_;
    for (const Entry& entry : entries_)
      steps += std::min(4, entry.interval.last - entry.interval.first + 1);
    return steps;
  }

  // Waits for an interval. Nothing means that all the work is done.
  std::optional<Interval> take(int last_column, Worker& worker) {
    std::unique_lock lock(mutex_);
    while (entries_.empty()) {
      if (n_taken_ == 0) return std::nullopt;
      changed_.wait_for(lock, std::chrono::milliseconds(5));
      lock.unlock();
      worker.poll();
      lock.lock();
    }
    // Staying in one column lets the histograms move by few rows. Below depth three there are
    // none to keep, and the lowest floor holds the bound down.
    const auto priority = [&](const Entry& entry) {
      const Interval& interval = entry.interval;
      const int column = root_.column_of(interval.first);
      const bool probes =
          interval.probe == probe_ && interval.first <= probe_ && probe_ <= interval.last;
      const Cost crowding = column == last_column ? -1 : users_[column];
      return std::pair(!probes, best_first_ ? entry.floor.units() : crowding);
    };
    const auto best = std::min_element(entries_.rbegin(), entries_.rend(),
                                       [&](auto& a, auto& b) { return priority(a) < priority(b); });
    Interval interval = std::move(best->interval);
    entries_.erase(std::prev(best.base()));
    ++users_[root_.column_of(interval.first)];
    ++n_taken_;
    return interval;
  }

 private:
  struct Entry {
    Interval interval;
    RelaxedCost floor;
  };

  const NodeData& root_;
  RootSearch& search_;
  const SplitBounds& bounds_;
  bool best_first_;
  int probe_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Entry> entries_;
  std::vector<int> users_;   // by column
  std::size_t n_taken_ = 1;  // at first, all the intervals are with the leading thread
};

// A chain is one interval. Categories do not help each other, so threads may share them out.
std::vector<Interval> first_intervals(const NodeData& root, int probe) {
  std::vector<Interval> intervals;
  for (auto column = root.columns().rbegin(); column != root.columns().rend(); ++column) {
    const int end = column->first_bin + column->n_splits();
    const int length = column->categorical ? 1 + column->n_splits() / 32 : column->n_splits();
    for (int first = column->first_bin; first < end; first += length) {
      intervals.push_back({first, std::min(first + length, end) - 1, {}, probe});
    }
  }
  return intervals;
}

}  // namespace

void search_root(const RowCosts& costs, int depth, const Masses& masses, SplitBounds& bounds,
                 RootGoal& goal, int probe, std::optional<RelaxedCost>* whole, Runtime& runtime,
                 Pace& pace) {
  const NodeData& root = costs.dataset().root();
  RootSearch search(costs, masses, bounds, goal);
  const ChildSolverFactory factory(root, depth, costs, runtime.kernels,
                                   runtime.control.bytes_free() / runtime.threads);
  Queue queue(root, search, bounds, depth > 3, probe);
  std::vector<Interval> intervals = first_intervals(root, probe);
  if (std::none_of(intervals.begin(), intervals.end(),
                   [&](Interval copy) { return search.search_for(copy); }))
    return;

  // The first thread fills the queue. The others prepare their solvers meanwhile.
  std::atomic<bool> led = false;
  run_on_team(runtime, [&](Worker& worker) {
    int column = -1;
    const bool leads = !led.exchange(true);
    const std::unique_ptr<ChildSolver> solver = factory.make(worker);
    if (leads) {
      if (whole) {
        const Solved shallower = solver->solve_whole(kNoRelaxedCost);
        *whole = shallower.cost;
        if (probe < 0 && shallower.tree.is_split())
          queue.start_with(root.find_bin(shallower.tree.split), intervals);
        search.bound_by_whole(**whole);
        goal.raised(0, root.n_bins() - 1);
      }
      pace.step(queue.put(intervals, column));
    }
    std::vector<Interval> rest;
    while (std::optional<Interval> interval = queue.take(column, worker)) {
      column = root.column_of(interval->first);
      if (SplitSearch* own = search.search_for(*interval))
        own->step(std::move(*interval), *solver, rest);
      pace.step(queue.put(rest, column));
    }
  });
}

}  // namespace paritree
