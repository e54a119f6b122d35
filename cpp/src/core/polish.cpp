#include "core/polish.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <limits>

#include "core/divide_rows.hpp"
#include "core/recount.hpp"

namespace paritree {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The double nearest to digits * 10^exponent. With no decimal point, no locale can change it.
double decimal(long long digits, int exponent) {
  char text[48];
  std::snprintf(text, sizeof text, "%llde%d", digits, exponent);
  return std::strtod(text, nullptr);
}

class Polisher {
 public:
  Polisher(const Problem& problem, const Tree& tree)
      : problem_(problem),
        source_(tree),
        keeps_monotone_(!problem.space().monotone.is_empty() &&
                        problem.space().monotone.holds(tree)) {}

  Tree run() {
    if (keeps_monotone_) round_within_gaps();
    std::vector<std::int32_t> rows;
    for (std::size_t row = 0; row < problem_.table().n_rows(); ++row) {
      if (problem_.weights()[row] > 0) rows.push_back(static_cast<std::int32_t>(row));
    }
    copy(0, rows);
    return std::move(polished_);
  }

 private:
  using Rows = std::span<std::int32_t>;

  bool agree(int first, int second, Rows rows) const {
    return std::all_of(rows.begin(), rows.end(), [&](std::int32_t row) {
      return decide(problem_.table(), source_, first, row) ==
             decide(problem_.table(), source_, second, row);
    });
  }

  double round(int column, double below, double above) const {
    if (below == -kInfinity || above == kInfinity) return below == -kInfinity ? below : above;
    // Such a column's values are the allowed thresholds.
    return problem_.space().thresholds.count(column) ? below : roundest_between(below, above);
  }

  // Thresholds that stay between the same values of the whole column keep their order.
  void round_within_gaps() {
    for (Node& node : source_) {
      if (node.is_leaf() || node.category >= 0) continue;
      const std::vector<double>& values = problem_.table().column(node.feature).values;
      const auto above = std::upper_bound(values.begin(), values.end(), node.threshold);
      node.threshold = round(node.feature, above == values.begin() ? -kInfinity : above[-1],
                             above == values.end() ? kInfinity : *above);
    }
  }

  // Makes a change that no training row sees, unless other inputs would lose their order by it.
  bool change(int index, Node node) {
    std::swap(source_[index], node);
    if (!keeps_monotone_ || problem_.space().monotone.holds(source_)) return true;
    source_[index] = node;
    return false;
  }

  void round_split(int index, Rows left, Rows right) {
    Node node = source_[index];
    const CodedColumn& column = problem_.table().column(node.feature);
    const std::int32_t gap = column.missing_rank();
    std::int32_t below = -1, above = gap;
    bool saw_missing = false;
    std::int64_t left_surplus = 0;
    for (const std::int32_t row : left) {
      const std::int32_t rank = column.ranks[row];
      below = std::max(below, rank == gap ? -1 : rank);
      saw_missing |= rank == gap;
      left_surplus += problem_.weights()[row];
    }
    for (const std::int32_t row : right) {
      above = std::min(above, column.ranks[row]);
      saw_missing |= column.ranks[row] == gap;
      left_surplus -= problem_.weights()[row];
    }
    node.threshold = round(node.feature, below < 0 ? -kInfinity : column.values[below],
                           above == gap ? kInfinity : column.values[above]);
    change(index, node);
    node = source_[index];
    if (!saw_missing) node.missing_left = left_surplus >= 0;
    change(index, node);
  }

  // Tests the other categories where they are fewer, which turns the split round.
  bool shorten_set(int index) {
    Node node = source_[index];
    const CategorySets* sets = problem_.space().sets_of(node.feature);
    const auto rest = sets ? sets->shorter(node.members()) : std::nullopt;
    if (!rest) return false;
    node.set_members(*rest);
    std::swap(node.left, node.right);
    return change(index, node);
  }

  std::int32_t copy(int index, Rows rows) {
    Node node = source_[index];
    const auto position = static_cast<std::int32_t>(polished_.size());
    if (node.is_leaf()) {
      polished_.push_back({.decision = node.decision});
      return position;
    }
    const CodedColumn& column = problem_.table().column(node.feature);
    // Rows that stay in order are read from the table in order.
    const RankTest test(problem_.table(), node);
    auto [left, right] = divide_rows(rows, [&](std::int32_t row) { return test.sends_left(row); });
    for (const auto& [kept, others] : {std::pair(node.left, right), std::pair(node.right, left)}) {
      if (others.empty()) source_[index] = source_[kept];
      if (others.empty() || (agree(node.left, node.right, others) && change(index, source_[kept])))
        return copy(index, rows);
    }

    if (column.categorical) {
      if (shorten_set(index)) std::swap(left, right);
      node = source_[index];
      node.threshold = 0;
      node.missing_left = false;
    } else {
      round_split(index, left, right);
      node = source_[index];
    }
    if (node.threshold == -kInfinity) {  // only gaps went left
      node.threshold = kInfinity;
      node.missing_left = false;
      std::swap(node.left, node.right);
      std::swap(left, right);
    }
    node.decision = -1;
    polished_.emplace_back();
    node.left = copy(node.left, left);
    node.right = copy(node.right, right);
    polished_[position] = node;
    return position;
  }

  const Problem& problem_;
  Tree source_;
  bool keeps_monotone_;
  Tree polished_;
};

}  // namespace

double roundest_between(double below, double above) {
  if (below <= 0 && 0 < above) return 0;
  const double middle = below / 2 + above / 2;
  const int top = static_cast<int>(std::floor(std::log10(std::max(-below, above))));
  for (int exponent = top; exponent > std::max(top - 16, -300); --exponent) {
    const double scaled = middle / std::pow(10.0, exponent);
    const auto down = static_cast<long long>(std::floor(scaled));
    const bool up_is_nearer = scaled - std::floor(scaled) > 0.5;
    for (const long long digits : {down + up_is_nearer, down + !up_is_nearer}) {
      const double candidate = decimal(digits, exponent);
      if (below <= candidate && candidate < above) return candidate;
    }
  }
  return below;
}

Tree polish(const Problem& problem, const Tree& tree) {
  check_tree(tree, problem);
  // Removing a split below can leave the one above it idle.
  Tree polished = Polisher(problem, tree).run();
  return polished.size() < tree.size() ? polish(problem, polished) : polished;
}

}  // namespace paritree
