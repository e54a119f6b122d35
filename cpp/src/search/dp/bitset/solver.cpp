#include "search/dp/bitset/solver.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <utility>

#include "search/dp/bitset/tests.hpp"
#include "search/dp/lanes.hpp"

namespace paritree {
namespace {

template <class Lane>
class BitsetSolver final : public ChildSolver {
 public:
  BitsetSolver(const NodeData& node, int depth, const RowCosts& costs, Worker& worker)
      : node_(node),
        costs_(costs),
        worker_(worker),
        kernels_(worker.kernels().get<Lane>()),
        split_cost_(costs.split_cost()),
        planes_(costs.n_planes()),
        tests_(node, costs, kernels_.width, worker),
        words_(tests_.words()),
        stride_(tests_.stride()),
        table_size_(planes_ * stride_ * stride_),
        lanes_(worker.control(),
               (2 * depth - 4) * table_size_ + (simd::kPairScratchLines + planes_ + 1) * stride_),
        memory_(worker.control(), node.rows().size() * (32 + sizeof(Lane) * (planes_ + 1))),
        levels_(depth + 1),
        moved_(node.size()),
        weighted_(node.size()),
        sums_(planes_ + 1) {
    Lane* next = lanes_.data();
    for (int at = 3; at <= depth; ++at) {
      Level& level = levels_[at];
      level.held = std::exchange(next, next + table_size_);
      if (at > 3) level.rest = std::exchange(next, next + table_size_);
      level.held_rows.resize(words_);
      level.child_rows.resize(words_);
    }
    Lane* table = std::exchange(next, next + table_size_);
    sides_ = std::exchange(next, next + planes_ * stride_);
    pair_costs_ = std::exchange(next, next + stride_);
    scratch_ = next;
    weights_.reserve(node.rows().size() * (planes_ + 1));
    for (const std::int32_t row : tests_.rows())
      weights_.insert(weights_.end(), costs.weights(row), costs.weights(row) + planes_ + 1);

    all_tests_.resize(tests_.size());
    std::iota(all_tests_.begin(), all_tests_.end(), 0);
    std::iota(moved_.begin(), moved_.end(), 0);
    const std::int64_t base = count(all_tests_, moved_.size(), moved_.size(), true, table);
    top_ = {tests_.bits(0), node.size(), base, table, nullptr, &all_tests_, PathKey(node.path())};
    Level& level = levels_[depth];
    level.live = all_tests_;
    level.held_test = -1;
  }

  Solved solve(int bin, Side side, RelaxedCost floor, RelaxedCost cap, Hint&) override {
    const auto [test, flipped] = tests_.test_of(bin);
    return solve_child(top_, depth(), test, (side == kLeft) != flipped, floor, cap);
  }

  Solved solve_whole(RelaxedCost cap) override { return solve_shallower(top_, depth(), 0, cap); }

 private:
  struct Subproblem {
    const Word* rows;
    int n_rows;
    std::int64_t base;
    // Its pair table is `part`, or at depth two `whole` less `part` if that is given.
    const Lane* part;
    const Lane* whole;
    const std::vector<std::int32_t>* live;  // the table's lines
    PathKey key;
  };

  // What the subproblem in hand at one depth needs for its children. It holds the pair table of one
  // side of one test, and gets the other by subtraction.
  struct Level {
    std::vector<std::int32_t> live;
    int held_test = -1;
    bool holds_passing = false;
    int n_held = 0;
    std::int64_t held_base = 0;
    Lane* held = nullptr;
    Lane* rest = nullptr;
    std::vector<Word> held_rows;
    std::vector<Word> child_rows;
  };

  int depth() const { return static_cast<int>(levels_.size()) - 1; }
  Split split_of(int test) const { return node_.split_at(tests_.bin_of(test)); }
  simd::PairShape shape(const std::vector<std::int32_t>& live) const {
    return {stride_, planes_, live.data(), live.size()};
  }
  int count_common(const Word* a, const Word* b) const {
    return static_cast<int>(worker_.kernels().count_common(a, b, words_));
  }

  // Adds the first `n_added` of the moved rows to a table, and takes the others away. Returns the
  // change in the base.
  std::int64_t count(const std::vector<std::int32_t>& live, std::size_t n_added,
                     std::size_t n_moved, bool fresh, Lane* table) {
    const std::size_t width = planes_ + 1;
    std::int64_t base = 0;
    for (std::size_t i = 0; i < n_moved; ++i)
      base += (i < n_added ? 1 : -1) * std::int64_t{weights_[moved_[i] * width + planes_]};
    for (int k = 0; k < planes_; ++k) {
      std::size_t n = 0;
      for (std::size_t i = 0; i < n_moved; ++i) {
        const Lane weight = weights_[moved_[i] * width + k];
        weighted_[n] = {tests_.answers(moved_[i]), i < n_added ? weight : Lane(-weight)};
        n += weight != 0;
      }
      // In pieces, so that a stop is noticed.
      constexpr std::size_t kPiece = 4096;
      for (std::size_t begin = 0; begin == 0 || begin < n; begin += kPiece) {
        const std::size_t size = std::min(kPiece, n - begin);
        kernels_.count_pairs(shape(live), &weighted_[begin], size, fresh && begin == 0,
                             table + k * stride_ * stride_, scratch_);
        worker_.tick((size / 16 + 1) * live.size() * stride_ / kernels_.width);
      }
    }
    return base;
  }

  // Appends the rows in `word_at(0)`, `word_at(1)` and so on to the moved ones.
  template <class WordAt>
  std::size_t list(std::size_t n_moved, WordAt word_at) {
    for (std::size_t i = 0; i < words_; ++i) {
      for (Word word = word_at(i); word != 0; word &= word - 1)
        moved_[n_moved++] = static_cast<std::int32_t>(64 * i + std::countr_zero(word));
    }
    return n_moved;
  }

  // Brings a level's table to whichever side of a test is the fewest rows away, from it or from
  // none.
  void hold(const Subproblem& parent, Level& level, int test) {
    if (level.held_test == test) return;
    const Word* bits = tests_.bits(test);
    Word* held = level.held_rows.data();
    const int n_passing = count_common(parent.rows, bits);
    const int apart =
        level.held_test < 0 ? n_passing : level.n_held + n_passing - 2 * count_common(held, bits);
    const auto nearer = [&](int rows) { return std::min(rows, parent.n_rows - rows); };
    const bool fresh = nearer(n_passing) <= nearer(apart);
    level.held_test = -1;
    level.holds_passing = 2 * (fresh ? n_passing : apart) <= parent.n_rows;
    if (fresh) std::fill_n(held, words_, 0);

    const Word flip = level.holds_passing ? 0 : ~Word{0};
    const auto side = [&](std::size_t i) { return parent.rows[i] & (bits[i] ^ flip); };
    const std::size_t n_added = list(0, [&](std::size_t i) { return side(i) & ~held[i]; });
    const std::size_t n_moved =
        fresh ? n_added : list(n_added, [&](std::size_t i) { return held[i] & ~side(i); });
    for (std::size_t i = 0; i < words_; ++i) held[i] = side(i);
    level.held_base =
        (fresh ? 0 : level.held_base) + count(level.live, n_added, n_moved, fresh, level.held);
    level.n_held = level.holds_passing ? n_passing : parent.n_rows - n_passing;
    level.held_test = test;
  }

  // The rows of a subproblem of this depth that pass a test, or that fail it.
  Solved solve_child(const Subproblem& parent, int depth, int test, bool passing, RelaxedCost floor,
                     RelaxedCost cap) {
    const int bin = tests_.bin_of(test);
    const PathKey key =
        parent.key.with(node_.split_at(bin), node_.columns()[node_.column_of(bin)].categorical,
                        passing ? kLeft : kRight);
    return costs_.through_cache(key, depth - 1, floor, cap, [&](RelaxedCost known) {
      Level& level = levels_[depth];
      hold(parent, level, test);
      Subproblem child{level.held_rows.data(),
                       level.n_held,
                       level.held_base,
                       level.held,
                       nullptr,
                       &level.live,
                       key};
      if (passing != level.holds_passing) {
        child.n_rows = parent.n_rows - level.n_held;
        child.base = parent.base - level.held_base;
        child.whole = parent.part;
        if (depth > 3) take_rest(parent, level, child);
      }
      return search(child, depth - 1, known, cap);
    });
  }

  void take_rest(const Subproblem& parent, Level& level, Subproblem& child) {
    for (std::size_t i = 0; i < words_; ++i)
      level.child_rows[i] = parent.rows[i] & ~level.held_rows[i];
    for (int k = 0; k < planes_; ++k) {
      for (const std::int32_t test : level.live) {
        const std::size_t line = (k * stride_ + test) * stride_;
        kernels_.subtract(level.rest + line, parent.part + line, level.held + line,
                          stride_ / kernels_.width);
      }
    }
    child.rows = level.child_rows.data();
    child.part = level.rest;
    child.whole = nullptr;
  }

  Solved solve_shallower(const Subproblem& problem, int depth, RelaxedCost floor, RelaxedCost cap) {
    return costs_.through_cache(problem.key, depth - 1, floor, cap, [&](RelaxedCost known) {
      return search(problem, depth - 1, known, cap);
    });
  }

  // Always the optimum, whatever the cap.
  RowCosts::Known solve_depth_two(const Subproblem& problem) {
    worker_.tick(planes_ * problem.live->size() * stride_ / kernels_.width + 64);
    // A split that costs more than a lane holds could never pay.
    const auto split_cost = static_cast<Lane>(
        std::min<std::int64_t>(split_cost_.units(), std::numeric_limits<Lane>::max()));
    const Lane least = kernels_.pair_stumps(shape(*problem.live), problem.part, problem.whole,
                                            split_cost, sides_, pair_costs_);
    for (int k = 0; k < planes_; ++k) sums_[k] = sides_[k * stride_];
    sums_[planes_] = problem.base;
    const Solved leaf = costs_.best_leaf(sums_.data());
    // Test 0 leaves one side empty, so its cost is that of the best stump.
    const RelaxedCost stump = RelaxedCost::of(problem.base + pair_costs_[0]);
    const RelaxedCost deeper = RelaxedCost::of(problem.base + least) + split_cost_;
    if (leaf.cost <= std::min(stump, deeper)) return {leaf, true};
    if (stump <= deeper) return {{stump, {}}, true};
    const auto test = std::find(pair_costs_, pair_costs_ + stride_, least) - pair_costs_;
    return {{deeper, Subtree::over_stumps(split_of(static_cast<int>(test)))}, true};
  }

  // Of the tests that divide the rows alike, the first stands for all.
  void find_live_tests(const Subproblem& problem, Level& level) {
    partitions_.reset({problem.rows, words_});
    level.live.clear();
    for (const std::int32_t test : *problem.live) {
      if (partitions_.add(tests_.bits(test)).index == std::ssize(level.live))
        level.live.push_back(test);
    }
    level.held_test = -1;
    worker_.tick(problem.live->size() * words_);
  }

  RowCosts::Known search(const Subproblem& problem, int depth, RelaxedCost floor, RelaxedCost cap) {
    worker_.count_subproblem();
    if (depth == 2) return solve_depth_two(problem);
    Solved best = solve_shallower(problem, depth, floor, kNoRelaxedCost);
    // A tree that needs all of the depth has a split on each level.
    const RelaxedCost least_full = std::max(floor, times(depth, split_cost_));
    if (best.cost <= least_full) return {best, true};
    if (cap <= least_full) return {{least_full, {}}, false};

    Level& level = levels_[depth];
    find_live_tests(problem, level);
    RelaxedCost lowest = best.cost;  // the least cost or bound seen
    const auto attempt = [&](int test) {
      const RelaxedCost room = std::min(cap, best.cost) - split_cost_;
      const bool first = 2 * count_common(problem.rows, tests_.bits(test)) >= problem.n_rows;
      Solved larger = solve_child(problem, depth, test, first, 0, room);
      Solved smaller;
      if (larger.cost < room)
        smaller = solve_child(problem, depth, test, !first, 0, room - larger.cost);
      const RelaxedCost cost = larger.cost + smaller.cost + split_cost_;
      lowest = std::min(lowest, cost);
      if (cost - split_cost_ >= room) return;
      if (!first) std::swap(larger, smaller);
      best = {cost,
              Subtree::branch(split_of(test), std::move(larger.tree), std::move(smaller.tree))};
    };
    // The shallower tree's split is likely to be good, which lowers the cap for the rest.
    const int bin = best.tree.is_split() ? node_.find_bin(best.tree.split) : -1;
    int probe = bin < 0 ? 0 : tests_.test_of(bin).index;
    if (!std::binary_search(level.live.begin(), level.live.end(), probe)) probe = 0;
    if (probe > 0) attempt(probe);
    for (std::size_t i = 1; i < level.live.size() && best.cost > least_full; ++i) {
      if (level.live[i] != probe) attempt(level.live[i]);
    }
    if (best.cost < cap || best.cost <= std::max(least_full, lowest)) return {best, true};
    return {{std::max(least_full, lowest), {}}, false};
  }

  static RelaxedCost times(int count, RelaxedCost cost) {
    return cost.units() > kNoCost / count ? kNoRelaxedCost : count * cost;
  }

  const NodeData& node_;
  const RowCosts& costs_;
  Worker& worker_;
  const simd::Kernels<Lane>& kernels_;
  RelaxedCost split_cost_;
  int planes_;
  Tests tests_;
  std::size_t words_;
  std::size_t stride_;
  std::size_t table_size_;
  Lanes<Lane> lanes_;
  Reservation memory_;
  Lane *sides_, *pair_costs_, *scratch_;
  std::vector<Lane> weights_;  // by row: the planes, then the base
  std::vector<std::int32_t> all_tests_;
  Subproblem top_;
  std::vector<Level> levels_;  // by depth
  Partitions partitions_;
  Buffer<std::int32_t> moved_;
  Buffer<simd::WeightedRow<Lane>> weighted_;
  std::vector<std::int64_t> sums_;
};

}  // namespace

std::unique_ptr<ChildSolver> make_bitset_solver(const NodeData& node, int depth,
                                                const RowCosts& costs, Worker& worker) {
  return with_lane_for(node.sum(costs.masses()), [&](auto lane) -> std::unique_ptr<ChildSolver> {
    return std::make_unique<BitsetSolver<decltype(lane)>>(node, depth, costs, worker);
  });
}

}  // namespace paritree
