#include "core/monotone.hpp"

#include <cmath>

namespace paritree {
namespace {

struct Test {
  int node;
  bool left;
};

// Two inputs that differ in one column part ways at a split on it. So two leaves are ordered if
// they lie on either side of such a split, each has present values of that column, and their
// boxes meet in all the others.
class OrderedLeaves {
 public:
  OrderedLeaves(const Monotonicity& rule, const Tree& tree, bool only_violations)
      : rule_(rule), tree_(tree), only_violations_(only_violations) {}

  // Calls `found(low, high)` for each pair until it returns true. The tests then stay as they were.
  template <class Found>
  bool find(int index, Found& found) {
    const Node& node = tree_[index];
    if (node.is_leaf()) return false;
    if (const int direction = rule_.direction(node.feature)) {
      column_ = node.feature;
      n_shared_ = n_low_ = tests_.size();
      const auto from_low = [&](int low) {
        if (only_violations_ && !selects(low)) return false;
        n_low_ = tests_.size();
        const auto at_high = [&](int high) {
          return !(only_violations_ && selects(high)) && found(low, high);
        };
        const bool stops = follow({index, direction < 0}, at_high);
        if (!stops) n_low_ = n_shared_;
        return stops;
      };
      if (follow({index, direction > 0}, from_low)) return true;
    }
    for (const bool left : {true, false}) {
      tests_.push_back({index, left});
      if (find(left ? node.left : node.right, found)) return true;
      tests_.pop_back();
    }
    return false;
  }

  // The pairs (upper, lower) of splits that would part the last two leaves found, or empty one of
  // them, if `lower` had a threshold no less than that of `upper`. An upper of -1 is infinity.
  std::vector<std::pair<int, int>> separations() const {
    std::vector<std::pair<int, int>> pairs;
    for (std::size_t i = 0; i < tests_.size(); ++i) {
      const Node& lower = tree_[tests_[i].node];
      if (tests_[i].left || lower.category >= 0) continue;
      pairs.emplace_back(-1, tests_[i].node);
      for (std::size_t j = 0; j < tests_.size(); ++j) {
        const bool crosses = std::min(i, j) >= n_shared_ && (i < n_low_) != (j < n_low_);
        if (tests_[j].left && tree_[tests_[j].node].feature == lower.feature &&
            !(crosses && lower.feature == column_)) {
          pairs.emplace_back(tests_[j].node, tests_[i].node);
        }
      }
    }
    return pairs;
  }

 private:
  bool selects(int leaf) const { return rule_.is_positive[tree_[leaf].decision]; }

  // A category never seen passes unless some test goes left.
  bool admits_category(int column) const {
    const auto is_own = [&](Test test) { return tree_[test.node].feature == column; };
    const auto left = std::ranges::find_if(tests_, [&](Test t) { return t.left && is_own(t); });
    return left == tests_.end() || std::ranges::any_of(tree_[left->node].members(), [&](int code) {
             return std::ranges::all_of(tests_, [&](Test test) {
               return !is_own(test) || tree_[test.node].sends_left(code) == test.left;
             });
           });
  }

  // Whether some input passes all the tests on the last one's column.
  bool is_reachable() const {
    const int column = tree_[tests_.back().node].feature;
    if (tree_[tests_.back().node].category >= 0) return admits_category(column);
    double low = -INFINITY, high = INFINITY;
    bool admits_gap = column != column_;
    for (std::size_t i = 0; i < tests_.size(); ++i) {
      const auto [index, left] = tests_[i];
      const Node& node = tree_[index];
      if (node.feature != column || (column == column_ && i >= n_shared_ && i < n_low_)) continue;
      (left ? high : low) = left ? std::min(high, node.threshold) : std::max(low, node.threshold);
      admits_gap &= node.missing_left == left;
    }
    return low < high || admits_gap;
  }

  // Visits the leaves that can be reached through a test, until a visit returns true.
  template <class Visit>
  bool follow(Test test, const Visit& visit) {
    tests_.push_back(test);
    const int child = test.left ? tree_[test.node].left : tree_[test.node].right;
    if (is_reachable() &&
        (tree_[child].is_leaf() ? visit(child)
                                : follow({child, true}, visit) || follow({child, false}, visit)))
      return true;
    tests_.pop_back();
    return false;
  }

  const Monotonicity& rule_;
  const Tree& tree_;
  bool only_violations_;
  std::vector<Test> tests_;  // those that both leaves share, then the low leaf's, then the high's
  std::size_t n_shared_ = 0;
  std::size_t n_low_ = 0;
  int column_ = -1;
};

constexpr auto kFirstPair = [](int, int) { return true; };

}  // namespace

std::vector<std::pair<int, int>> Monotonicity::ordered_leaves(const Tree& tree) const {
  std::vector<std::pair<int, int>> pairs;
  auto keep = [&](int low, int high) { return pairs.emplace_back(low, high), false; };
  OrderedLeaves(*this, tree, false).find(0, keep);
  return pairs;
}

bool Monotonicity::holds(const Tree& tree) const {
  return directions.empty() || !OrderedLeaves(*this, tree, true).find(0, kFirstPair);
}

// Any monotone choice parts the two leaves in one of these ways, and is no lower than the
// thresholds after that step. So raising alone misses none.
bool Monotonicity::repair(Tree& tree, std::span<const double> highest) const {
  OrderedLeaves leaves(*this, tree, true);
  if (!leaves.find(0, kFirstPair)) return true;
  for (const auto& [upper, lower] : leaves.separations()) {
    const double before = tree[lower].threshold;
    const double raised = upper < 0 ? INFINITY : tree[upper].threshold;
    if (raised <= before || raised > highest[lower]) continue;
    tree[lower].threshold = raised;
    if (repair(tree, highest)) return true;
    tree[lower].threshold = before;
  }
  return false;
}

}  // namespace paritree
