#include "search/dp/sparse/solver.hpp"

#include <algorithm>
#include <bit>
#include <optional>

namespace paritree::sparse {
namespace {

// Each level takes some hundred bytes of a thread's stack.
constexpr std::size_t kMostLevels = 400;

Side other(Side side) { return side == kLeft ? kRight : kLeft; }

Subtree tree_of(const Node& node, Part part, const Attained& attained) {
  return attained.size.splits == 0 ? Subtree::leaf(node.best_class(part)) : attained.tree;
}

}  // namespace

// Aims at a node's one best tree. Some tree with the fewest splits is among the best, so a split
// can be passed over if it is wasted, or if its neighbour does as well with no more splits.
class Solver::Cheapest {
 public:
  Cheapest(const NodeData& root, Level& level, RelaxedCost split_cost, RelaxedCost cap,
           Known& known)
      : root_(root),
        node_(level.node),
        is_outdone_(level.is_outdone),
        split_cost_(split_cost),
        cap_(std::min(cap, known.best.cost)),
        known_(known) {}

  // If one side can grow to the next split and be a leaf at no more cost, the other only shrinks.
  void mark_outdone() {
    is_outdone_.assign(node_.n_splits(), false);
    for (const auto [first, last] : node_.chains()) {
      for (int split = first; split < last; ++split)
        is_outdone_[split] = node_.leaf({split + 1, kLeft}) <= node_.bound(kLeft, split);
      for (int split = last; split > first; --split) {
        is_outdone_[split] |= !is_outdone_[split - 1] &&
                              node_.leaf({split - 1, kRight}) <= node_.bound(kRight, split);
      }
    }
  }

  RelaxedCost cap(int split) const { return is_needless(split) ? 0 : cap_; }
  bool is_met() const { return known_.is_exact(); }
  void visited() {}
  void settled(int split, const Attained& left, const Attained& right) {
    const RelaxedCost cost = left.cost + right.cost + split_cost_;
    if (cost >= cap_) return;
    cap_ = cost;
    known_.best = {
        cost,
        {1 + std::max(left.size.depth, right.size.depth), 1 + left.size.splits + right.size.splits},
        Subtree::branch(root_.split_at(node_.root_bin(split)), tree_of(node_, {split, kLeft}, left),
                        tree_of(node_, {split, kRight}, right))};
  }

  RelaxedCost lowest() const {
    RelaxedCost lowest = kNoRelaxedCost;
    for (int split = 0; split < node_.n_splits(); ++split)
      lowest = std::min(lowest, is_needless(split) ? kNoRelaxedCost : node_.floor(split));
    return lowest + split_cost_;
  }

 private:
  bool is_needless(int split) const { return is_outdone_[split] | node_.is_wasted(split); }

  const NodeData& root_;
  Node& node_;
  std::vector<char>& is_outdone_;
  RelaxedCost split_cost_;
  RelaxedCost cap_;
  Known& known_;
};

// Aims at the top node's splits that a goal wants, and keeps its bounds by bin up to date.
class Solver::Wanted {
 public:
  Wanted(Solver& solver, Goal& goal, SplitBounds& bounds)
      : node_(solver.level(0).node),
        bins_(solver.bins_),
        split_cost_(solver.split_cost_),
        goal_(goal),
        bounds_(bounds) {}

  RelaxedCost cap(int split) const {
    return bounds_.settled[bins_[split]] ? 0 : goal_.cap(bins_[split]);
  }
  bool is_met() const { return false; }
  void visited() {
    for (const Side side : {kLeft, kRight}) {
      for (int split = 0; split < node_.n_splits(); ++split) {
        RelaxedCost& bound = bounds_.sides[side][bins_[split]];
        bound = node_.bound(side, split) = std::max(bound, node_.bound(side, split));
      }
    }
    bounds_.check("the bounds of a sparse tree");
    goal_.raised(0, static_cast<int>(bounds_.settled.size()) - 1);
  }
  void settled(int split, const Attained& left, const Attained& right) {
    const int bin = bins_[split];
    const RelaxedCost cost = left.cost + right.cost + split_cost_;
    bounds_.sides[kLeft][bin] = left.cost;
    bounds_.sides[kRight][bin] = right.cost;
    bounds_.settled[bin] = true;
    if (cost >= goal_.cap(bin)) return;
    goal_.found(bin, cost, tree_of(node_, {split, kLeft}, left),
                tree_of(node_, {split, kRight}, right));
  }

 private:
  Node& node_;
  const std::vector<int>& bins_;
  RelaxedCost split_cost_;
  Goal& goal_;
  SplitBounds& bounds_;
};

Solver::Solver(const NodeData& data, const RowCosts& costs, Worker& worker)
    : root_(costs.dataset().root()),
      split_cost_(costs.split_cost()),
      worker_(worker),
      shared_(costs.sparse(worker)),
      bins_(level(0).node.open(data, costs.dataset())) {}

Solver::Level& Solver::level(std::size_t index) {
  if (index < levels_.size()) return *levels_[index];
  if (index == kMostLevels) {
    worker_.control().stop(Status::memory_limit);
    throw Stopped{};
  }
  return *levels_.emplace_back(new Level{Node(shared_.table, split_cost_, worker_), {}, {}});
}

Known Solver::solve(Size limit, RelaxedCost cap) {
  Known known = solve_part(0, {}, limit, 0, cap);
  if (known.is_exact()) known.best.tree = tree_of(level(0).node, {}, known.best);
  return known;
}

void Solver::settle(std::array<Size, 2> sides, RelaxedCost whole, Size limit, Goal& goal,
                    SplitBounds& bounds) {
  Node& top = level(0).node;
  top.reset_bounds(sides);
  top.bound_by_part({}, whole, limit);
  Wanted wanted(*this, goal, bounds);
  wanted.visited();
  search(0, wanted);
}

Known Solver::solve_part(int index, Part part, Size limit, RelaxedCost floor, RelaxedCost cap) {
  Node& parent = levels_[index]->node;
  const RelaxedCost leaf = parent.leaf(part);
  floor = std::max(floor, limit.splits == 0 ? leaf : std::min(leaf, split_cost_));
  Known known{floor, {leaf, {0, 0}}};
  if (known.is_exact()) return known;

  Node& node = level(index + 1).node;
  node.take_rows(parent, part);
  const auto is_open = [&] { return !known.is_exact() && known.floor < cap; };
  // Where a glance must settle it, that costs less than keeping the answer.
  std::optional<SetCache::Key> key;
  if (cap > 2 * split_cost_ && limit.splits > 1)
    shared_.cache.recall(key.emplace(node.rows()), limit, known);
  if (is_open()) {
    parent.count(part, node);
    glance(parent, part, limit, known);
    if (is_open()) {
      node.open(parent, part);
      expand(index + 1, limit, cap, known);
    }
    if (key) shared_.cache.store(*key, limit, known);
  }
  if (parent.has_counted(part)) parent.bound_by_part(part, known.floor, limit);
  return known;
}

// Any tree but a leaf or a stump has two splits and a leaf beside the first, or has three splits.
void Solver::glance(const Node& parent, Part part, Size limit, Known& known) {
  worker_.count_subproblem();
  const auto [two_leaves, cheapest_leaf] = parent.glance(part);
  if (two_leaves + split_cost_ < known.best.cost) known.best = {two_leaves + split_cost_, {1, 1}};
  RelaxedCost floor = known.best.cost;
  if (limit.splits >= 2) floor = std::min(floor, 2 * split_cost_ + cheapest_leaf);
  if (limit.splits >= 3) floor = std::min(floor, 3 * split_cost_);
  known.floor = std::max(known.floor, floor);
}

void Solver::expand(int index, Size limit, RelaxedCost cap, Known& known) {
  if (done_ && *done_) throw Overtaken{};
  Node& parent = levels_[index - 1]->node;
  Node& node = levels_[index]->node;
  Cheapest cheapest(root_, *levels_[index], split_cost_, cap, known);
  RelaxedCost lowest = kNoRelaxedCost;
  for_each_division(limit, std::min(cap, known.best.cost), split_cost_, [&](auto sides) {
    if (known.is_exact()) return;
    node.reset_bounds(sides);
    node.bound_by_parent(parent);
    cheapest.mark_outdone();
    search(index, cheapest);
    lowest = std::min(lowest, cheapest.lowest());
    parent.bound_by_child(node);
  });
  known.floor = std::max(known.floor, std::min(known.best.cost, lowest));
}

// The split next to the roundest rank in the run, so that different nodes cut at the same
// thresholds and meet in the cache.
int Solver::middle_of(const Node& node, Run run) const {
  if (run.first == run.last) return run.first;
  const int start = root_.columns()[root_.column_of(node.root_bin(run.first))].first_bin;
  const auto low = static_cast<unsigned>(node.root_bin(run.first) - start);
  const auto high = static_cast<unsigned>(node.root_bin(run.last) - start + 1);
  const int end = start + static_cast<int>(high & ~(std::bit_floor(low ^ high) - 1));
  while (run.first < run.last) {
    const int middle = (run.first + run.last + 1) / 2;
    node.root_bin(middle) < end ? run.first = middle : run.last = middle - 1;
  }
  return run.first;
}

template <class Aim>
void Solver::search(int index, Aim& aim) {
  const Node& node = levels_[index]->node;
  std::vector<Pending>& pending = levels_[index]->pending;
  const auto is_wanted = [&](int split) {
    return node.floor(split) + split_cost_ < aim.cap(split);
  };
  pending.clear();
  for (const Run chain : node.chains()) {
    float purity = -1;
    for (int split = chain.first; split <= chain.last; ++split) {
      if (is_wanted(split)) purity = std::max(purity, node.purity(split));
    }
    if (purity >= 0) pending.push_back({chain, purity});
  }
  worker_.tick(8 * node.n_splits());
  std::ranges::sort(pending, {}, &Pending::purity);
  if (seat_ > 0 && index <= 2 && !pending.empty())
    std::rotate(pending.begin(), pending.begin() + (seat_ * 7919 + index) % pending.size(),
                pending.end());

  while (!pending.empty() && !aim.is_met()) {
    Run run = pending.back().run;
    pending.pop_back();
    while (run.first <= run.last && !is_wanted(run.first)) ++run.first;
    while (run.first < run.last && !is_wanted(run.last)) --run.last;
    if (run.first > run.last) continue;
    const int middle = middle_of(node, run);
    int split = middle;
    for (int distance = 1; run.first < split && split < run.last && !is_wanted(split); ++distance)
      split += distance % 2 ? -distance : distance;
    visit(index, run, split, aim);
    aim.visited();
    if (split < run.last) pending.push_back({{split + 1, run.last}, 0});
    if (split > run.first) pending.push_back({{run.first, split - 1}, 0});
  }
}

// Settles the split or rules it out. The work grows steeply with a cap, so the side that looks
// cheaper is first asked for only half of what the two must reach.
template <class Aim>
void Solver::visit(int index, Run run, int split, Aim& aim) {
  Node& node = levels_[index]->node;
  std::array<Known, 2> sides;
  const auto needed = [&](Side side, int at) {
    return aim.cap(at) - split_cost_ - node.bound(other(side), at);
  };
  const auto raise = [&](Side side, RelaxedCost cap) {
    if (sides[side].is_exact() || cap <= node.bound(side, split)) return;
    sides[side] = solve_part(index, {split, side}, node.limit(side), node.bound(side, split), cap);
    node.bound_chain(run, {split, side}, sides[side].floor);
  };
  // In a long run it pays to ask for enough to rule out the neighbours too.
  const auto useful = [&](Side side) {
    const bool is_long = run.last - run.first + 1 >= tuning::kLongRun;
    const int first = is_long && side == kRight ? run.first : split;
    const int last = is_long && side == kLeft ? run.last : split;
    RelaxedCost cap = 0;
    for (int at = first; at <= last; ++at) {
      if (node.bound(side, at) < needed(side, at)) cap = std::max(cap, needed(side, at));
    }
    return cap;
  };

  Side first = node.leaf({split, kLeft}) <= node.leaf({split, kRight}) ? kLeft : kRight;
  const RelaxedCost half = RelaxedCost::of((aim.cap(split) - split_cost_).units() / 2);
  if (half > split_cost_ && half > node.bound(first, split)) {
    raise(first, std::min(half, needed(first, split)));
    if (!sides[first].is_exact()) first = other(first);
  }
  raise(first, useful(first));
  raise(other(first), useful(other(first)));
  if (sides[kLeft].is_exact() && sides[kRight].is_exact())
    aim.settled(split, sides[kLeft].best, sides[kRight].best);
}

}  // namespace paritree::sparse
