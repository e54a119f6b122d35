// Mixes of all the rules, against every tree on a small grid of inputs.
#include <bit>
#include <numeric>
#include <set>

#include "core/recount.hpp"
#include "harness.hpp"
#include "search/proof/root/proof.hpp"
#include "search/search.hpp"
#include "tables.hpp"

using namespace paritree;

namespace {

int n_sifted = 0, n_with_budgets = 0;

using Inputs = std::uint64_t;  // one bit for each point of the grid

// Each column has its values and one more: a gap, or a category that no row has.
struct Grid {
  std::vector<int> sizes;
  std::vector<char> categorical;
  std::vector<int> points;  // by row

  int n_columns() const { return static_cast<int>(sizes.size()); }
  int stride(int column) const {
    return column == 0 ? 1 : stride(column - 1) * (sizes[column - 1] + 1);
  }
  int n_points() const { return stride(n_columns()); }
  int code(int point, int column) const { return point / stride(column) % (sizes[column] + 1); }
  double value(int point, int column) const {
    return code(point, column) < sizes[column] || categorical[column] ? code(point, column) : NAN;
  }
  Inputs left_of(const Node& node) const {
    Inputs left = 0;
    for (int point = 0; point < n_points(); ++point)
      left |= Inputs{node.sends_left(value(point, node.feature))} << point;
    return left;
  }
  Inputs selected_by(const Tree& tree, int index = 0) const {
    const Node& node = tree[index];
    if (node.is_leaf()) return node.decision ? ~Inputs{0} : 0;
    return (left_of(node) & selected_by(tree, node.left)) |
           (~left_of(node) & selected_by(tree, node.right));
  }
};

class EveryTree {
 public:
  EveryTree(const Problem& problem, const Grid& grid) : problem_(problem), grid_(grid) {
    const TreeSpace& space = problem.space();
    for (int column = 0; column < grid.n_columns(); ++column) {
      const auto rule = space.thresholds.find(column);
      for (int code = 0; code < grid.sizes[column]; ++code) {
        const bool is_last = code + 1 == grid.sizes[column];
        if (rule != space.thresholds.end() && code != rule->second.listed[0] && !is_last) continue;
        for (const bool missing_left : {false, true}) {
          tests_.insert(
              {column, grid.left_of({column, 1.0 * code, grid.categorical[column] ? code : -1,
                                     missing_left})});
        }
      }
      Inputs has_next = 0;
      for (int point = 0; point < grid.n_points(); ++point)
        has_next |= Inputs{grid.code(point, column) + 1 < grid.sizes[column]} << point;
      has_next_.push_back(has_next);
    }
  }

  bool is_monotone(Inputs selected, Inputs box = ~Inputs{0}) const {
    for (int column = 0; column < grid_.n_columns(); ++column) {
      const int direction = problem_.space().monotone.direction(column);
      const Inputs next = selected >> grid_.stride(column);
      const Inputs pairs = has_next_[column] & box & box >> grid_.stride(column);
      if (direction != 0 && (pairs & (direction > 0 ? selected & ~next : next & ~selected)))
        return false;
    }
    return true;
  }

  std::optional<Cost> optimum(int depth) {
    std::optional<Cost> best;
    const Cells& cells = problem_.cells();
    for (const auto& [key, splits] : subtrees(~Inputs{0} >> (64 - grid_.n_points()), depth)) {
      std::vector<int> used;
      for (int column = 0; column < grid_.n_columns(); ++column) {
        if (key.second >> column & 1) used.push_back(column);
      }
      std::vector<std::int64_t> selected(cells.size(), 0);
      if (cells.split_cell >= 0) selected[cells.split_cell] = splits;
      Cost objective = splits * problem_.split_cost();
      for (const Partition& partition : cells.partitions) {
        for (std::size_t row = 0; row < grid_.points.size(); ++row) {
          const int cell = partition.cells[row], decision = key.first >> grid_.points[row] & 1;
          if (cell < 0) continue;
          selected[cell] += decision * partition.amounts[row];
          objective += partition.amounts[row] * cells.costs_of(cell)[decision];
        }
      }
      if (objective < best.value_or(INT64_MAX) && problem_.space().affords(used) &&
          satisfies(problem_.constraints(), selected))
        best = objective;
    }
    return best;
  }

 private:
  // The fewest splits, by the inputs selected and the columns used.
  using Subtrees = std::map<std::pair<Inputs, int>, int>;

  const Subtrees& subtrees(Inputs box, int depth) {
    Subtrees& all = known_[{box, depth}];
    if (!all.empty()) return all;
    all = {{{0, 0}, 0}, {{box, 0}, 0}};
    const auto is_leaf_sized = [&](Inputs part) {
      return problem_.space().allows_leaf(std::count_if(
          grid_.points.begin(), grid_.points.end(), [&](int point) { return part >> point & 1; }));
    };
    for (const auto& [column, left] : tests_) {
      if (depth == 0 || !is_leaf_sized(box & left) || !is_leaf_sized(box & ~left)) continue;
      const int own = problem_.space().column_budgets.empty() ? 0 : 1 << column;
      const Subtrees &lefts = subtrees(box & left, depth - 1),
                     &rights = subtrees(box & ~left, depth - 1);
      for (const auto& [a, a_splits] : lefts) {
        for (const auto& [b, b_splits] : rights) {
          if (!is_monotone(a.first | b.first, box)) continue;
          int& fewest = all.try_emplace({a.first | b.first, a.second | b.second | own}, INT32_MAX)
                            .first->second;
          fewest = std::min(fewest, a_splits + b_splits + 1);
        }
      }
    }
    return all;
  }

  const Problem& problem_;
  const Grid& grid_;
  std::set<std::pair<int, Inputs>> tests_;
  std::vector<Inputs> has_next_;
  std::map<std::pair<Inputs, int>, Subtrees> known_;
};

Problem make_policy(Maker& maker, Grid& grid, int n_rows, bool is_sparse) {
  std::vector<std::vector<double>> numbers(grid.n_columns());
  std::vector<std::vector<std::int32_t>> codes(grid.n_columns());
  std::vector<ColumnView> views;
  Rules rules = maker.one_in(2) ? maker.rules(2) : Rules{};
  grid.points.assign(n_rows, 0);
  for (int column = 0; column < grid.n_columns(); ++column) {
    const bool categorical = grid.categorical.emplace_back(column > 0 && maker.one_in(3));
    const int n_codes = grid.sizes[column] + (!categorical && maker.one_in(3));
    for (int row = 0; row < n_rows; ++row) {
      codes[column].push_back(row < grid.sizes[column] ? row : maker.below(n_codes));
      grid.points[row] += codes[column].back() * grid.stride(column);
      numbers[column].push_back(grid.value(grid.points[row], column));
    }
    views.push_back({categorical ? nullptr : numbers[column].data(),
                     categorical ? codes[column].data() : nullptr});
    rules.space.monotone.directions.push_back(
        categorical || (column > 0 && maker.one_in(2)) ? 0 : 1 - 2 * maker.below(2));
    if (!categorical && maker.one_in(8))
      rules.space.thresholds[column].listed = {1.0 * maker.below(grid.sizes[column] - 1)};
  }
  std::vector<std::int32_t> labels, groups, others;
  std::vector<double> values, costs;
  for (int row = 0; row < n_rows; ++row) {
    labels.push_back(row < 4 ? row % 2 : maker.below(2));
    groups.push_back(row < 4 ? row / 2 : maker.below(2));
    others.push_back(row < 3 ? row : maker.below(4) - 1);
    values.push_back(0.25 * (maker.below(20) - 5));
    costs.insert(costs.end(), {0.5 * maker.below(4), maker.below(9) - 3.0});
  }
  if (maker.one_in(4))
    rules.parities.push_back(
        {others, 3, Fairness::demographic_parity, 0.1 * maker.below(5), {}, maker.below(4) - 1});
  if (maker.one_in(4))
    rules.totals.push_back({values, false, true, maker.below(n_rows),
                            maker.one_in(2) ? std::optional(0.3 * n_rows) : std::nullopt});
  if (maker.one_in(4)) rules.totals.push_back({values, true, true, 0.1 * maker.below(15), {}});
  // Beside one heavy row the others are light, so the sieve takes their thresholds together.
  if (harness::seed % 5 < 2) costs[1] = 2000;
  if (rules.class_weight.empty() && maker.one_in(2)) rules.costs = costs;
  if (maker.one_in(4)) rules.space.max_leaves = 1 + maker.below(5);
  if (maker.one_in(4))
    rules.space.column_budgets.push_back(
        {std::vector(grid.n_columns(), 1.0), 1.0 + maker.below(2)});
  if (is_sparse && rules.space.max_leaves == INT64_MAX) {
    rules.leaf_penalty = 0.01 * maker.below(4);
    if (rules.leaf_penalty == 0) rules.space.max_leaves = 5 + maker.below(3);
  }
  return {std::make_shared<Table>(views, n_rows), {labels, 2, groups, 2, {}}, rules};
}

// The sieve and the listing alone, with no bound from a pass, must reach the watched optimum.
void check_sieve(const Problem& problem, int depth, const Outcome& optimum, Maker& maker) {
  TreeSpace space = problem.space();
  space.max_depth = depth = static_cast<int>(std::min<std::int64_t>(depth, space.max_leaves - 1));
  Control control{std::nullopt, std::nullopt, {}};
  Runtime runtime{control, simd::best_kernels(), 1 + maker.below(2)};
  Worker worker(runtime);
  const Dataset dataset(problem, space, problem.constraints(), worker);
  if (!has_sieve(dataset, depth) || optimum.tree.size() == 1) return;
  const Watch watch(dataset, dataset.from_tree(optimum.tree));
  runtime.watch = &watch;
  const ConstraintBasis basis(dataset, problem.constraints());
  Multipliers multipliers;
  for (int index = 0; index < basis.n_constraints(); ++index)
    multipliers.push_back(basis.can_break(index) * maker.below(2) * 0.3 * dataset.sample_cost());
  Incumbent incumbent(dataset, basis, dataset.total_cost() + 16 * problem.split_cost(),
                      optimum.objective + 1 + maker.below(3));
  Proof proof(dataset, depth, runtime);
  proof.serve(basis, incumbent, multipliers);
  proof.duals.at(multipliers);
  for (Routine listing = list_splits(proof, {}, true); !listing.is_done();) listing.step(runtime);
  CHECK(incumbent.objective() == optimum.objective ||
        (incumbent.overspent() && !keeps_column_budgets(dataset)));
  ++n_sifted;
  n_with_budgets += keeps_column_budgets(dataset);
}

void check_policies(std::optional<int> depth, std::vector<int> sizes, int n_rows) {
  Maker maker(harness::seed);
  Grid grid{std::move(sizes), {}, {}};
  const Problem problem = make_policy(maker, grid, n_rows + maker.below(2 * n_rows), !depth);
  EveryTree every_tree(problem, grid);
  // Each split on a path takes away at least one value of its column.
  const std::optional<Cost> expected =
      every_tree.optimum(depth.value_or(std::reduce(grid.sizes.begin(), grid.sizes.end())));
  SearchOptions options;
  options.max_depth = depth;
  const Outcome outcome = search(problem, options);
  CHECK(outcome.status == (expected ? Status::optimal : Status::infeasible));
  if (!expected) return;
  CHECK(outcome.objective == *expected && every_tree.is_monotone(grid.selected_by(outcome.tree)));
  if (depth) check_sieve(problem, *depth, outcome, maker);
  options.watched = outcome.tree;
  options.threads = 2;
  CHECK(search(problem, options).tree == outcome.tree);
}

// The same rows and rules with a third class that no row has, which the sieve does not take.
std::array<Problem, 2> make_twins(Maker& maker, int n_rows, int n_columns, int most_values) {
  std::vector<std::vector<double>> numbers(n_columns);
  std::vector<std::vector<std::int32_t>> codes(n_columns);
  std::vector<ColumnView> views;
  std::vector<std::int32_t> labels, groups;
  std::vector<double> weights;
  for (int row = 0; row < n_rows; ++row) {
    labels.push_back(maker.below(2));
    groups.push_back(row < 2 ? row : maker.one_in(3) ? labels[row] : maker.below(2));
    weights.push_back(row == 0 && maker.one_in(2) ? 40 * n_rows : 1 + maker.below(3));
  }
  Rules rules;
  rules.positive = {1};
  for (int column = 0; column < n_columns; ++column) {
    const bool categorical = maker.one_in(4), has_gaps = maker.one_in(4);
    const int n_values = 2 + maker.below(categorical ? 3 : most_values - 1);
    for (int row = 0; row < n_rows; ++row) {
      codes[column].push_back(std::max(maker.below(n_values), labels[row] * maker.below(n_values)));
      numbers[column].push_back(has_gaps && maker.one_in(6) ? NAN : codes[column].back());
    }
    views.push_back({categorical ? nullptr : numbers[column].data(),
                     categorical ? codes[column].data() : nullptr});
    rules.space.monotone.directions.push_back(categorical || maker.one_in(3) ? 0
                                              : maker.one_in(4)              ? -1
                                                                             : 1);
  }
  if (weights[0] <= 3 && most_values >= 5) rules.max_disparity = 0.1 * (1 + maker.below(3));
  if (maker.one_in(2)) rules.space.min_samples_leaf = 2 + maker.below(n_rows / 10);
  if (maker.one_in(2) || most_values < 5) rules.space.max_leaves = 5 + maker.below(2);
  if (maker.one_in(2))
    rules.space.column_budgets.push_back({std::vector(n_columns, 1.0), 3.0 + (most_values < 5)});
  const auto table = std::make_shared<Table>(views, n_rows);
  return {Problem(table, {labels, 2, groups, 2, weights}, rules),
          Problem(table, {labels, 3, groups, 2, weights}, rules)};
}

}  // namespace

TEST(sifting_changes_no_tree) {
  FOR_SEEDS(48) {
    Maker maker(harness::seed);
    SearchOptions options;
    options.max_depth = harness::seed % 4 ? 3 : 4;
    const auto [sifted, plain] =
        make_twins(maker, 40 + maker.below(60), 5, options.max_depth == 3 ? 14 : 4);
    const Outcome expected = search(plain, options);
    options.watched = expected.tree;
    options.threads = 1 + maker.below(2);
    const Outcome outcome = search(sifted, options);
    CHECK(outcome.status == Status::optimal && outcome.tree == expected.tree);
    check_sieve(sifted, *options.max_depth, expected, maker);
  }
  CHECK(n_sifted > 30 && n_with_budgets > 3);
}

TEST(a_policy_has_the_brute_force_optimum_to_depth_two) {
  FOR_SEEDS(200) {
    check_policies(harness::seed % 8 ? 2 : 1,
                   harness::seed % 2 ? std::vector{3, 3, 3} : std::vector{6, 7}, 9);
  }
}

TEST(a_policy_has_the_brute_force_optimum_deeper) {
  FOR_SEEDS(60) {
    check_policies(harness::seed % 6 ? 3 : 4,
                   harness::seed % 2 ? std::vector{2, 3, 2} : std::vector{4, 3}, 8);
  }
}

TEST(a_sparse_policy_has_the_brute_force_optimum_at_any_depth) {
  FOR_SEEDS(80) {
    check_policies(std::nullopt, harness::seed % 2 ? std::vector{2, 3} : std::vector{3, 2}, 10);
  }
}

TEST(a_bound_holds_on_weights_that_have_no_exact_form) {
  FOR_SEEDS(30) {
    Maker maker(harness::seed);
    constexpr int kRows = 400;
    std::vector<std::int32_t> labels, groups;
    std::vector<double> x, weights;
    for (int row = 0; row < kRows; ++row) {
      groups.push_back(row % 2);
      x.push_back(maker.below(30) + 10 * groups.back());
      labels.push_back(x.back() + maker.below(20) > 30);
      weights.push_back(std::exp(0.1 * maker.below(40)) * (groups.back() ? 1e-9 : 1));
    }
    const ColumnView view{x.data(), nullptr};
    Rules rules;
    rules.max_disparity = 0.02;
    rules.selection_rate = {0.2, 0.8};
    SearchOptions options;
    options.max_depth = 2;
    const Outcome outcome = search({std::make_shared<Table>(std::span(&view, 1), kRows),
                                    {labels, 2, groups, 2, weights},
                                    rules},
                                   options);
    CHECK(outcome.status == Status::optimal);
    std::vector<std::int32_t> leaves(kRows);
    apply(outcome.tree, {&view, 1}, leaves);
    double selected[2] = {}, total[2] = {};
    for (int row = 0; row < kRows; ++row) {
      total[groups[row]] += weights[row];
      selected[groups[row]] += weights[row] * outcome.tree[leaves[row]].decision;
    }
    CHECK(std::abs(selected[0] / total[0] - selected[1] / total[1]) <= 0.02);
  }
}

// The first row's share is over the bound by far less than the rounding allows for.
TEST(a_tree_just_outside_a_rounded_bound_is_refused) {
  harness::seed = 0;
  std::vector<double> x(3000, 1), values(3000, std::sqrt(2.0));
  std::vector<std::int32_t> labels(3000, 0);
  x[0] = 0;
  labels[0] = 1;
  const ColumnView view{x.data(), nullptr};
  for (const double margin : {0.0, -1e-7}) {
    Rules rules;
    rules.totals.push_back({values, false, true, values[0] + margin, {}});
    const Outcome outcome = search(
        {std::make_shared<Table>(std::span(&view, 1), x.size()), {labels, 2, {}, 1, {}}, rules},
        {});
    CHECK(outcome.status == Status::optimal && outcome.objective == (margin < 0));
  }
}
