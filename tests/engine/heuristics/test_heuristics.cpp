// Each heuristic's own promise: true figures, a tree within its space, and no step backwards.
#include <algorithm>
#include <functional>

#include "bench.hpp"
#include "core/polish.hpp"
#include "core/recount.hpp"
#include "search/heuristics/greedy.hpp"
#include "search/heuristics/last_level.hpp"
#include "search/heuristics/leaves.hpp"
#include "search/heuristics/local_search.hpp"
#include "search/heuristics/primal.hpp"
#include "search/search.hpp"

namespace {

// The same seeded table twice: once to see which columns are numeric, and then with rules on them.
Problem shaped_problem(Maker& maker, int n_rows, int depth, bool monotone) {
  const int n_classes = maker.one_in(4) ? 3 : 2;
  const auto make_with = [&](const Rules& rules) {
    return Maker(harness::seed).problem(n_rows, 5, 20, n_classes, 2, rules);
  };
  Rules rules = maker.rules(n_classes);
  rules.space.max_depth = depth;
  if (maker.one_in(4)) rules.space.max_leaves = 3 + maker.below(4);
  const Problem plain = make_with({});
  for (std::size_t column = 0; monotone && column < 5; ++column) {
    const bool numeric = !plain.table().column(column).categorical;
    rules.space.monotone.directions.push_back(numeric ? std::array{1, 1, 0, -1}[maker.below(4)]
                                                      : 0);
  }
  return make_with(rules);
}

Candidate grown(Bench& bench, int depth, int effort) {
  const Solved solved =
      Greedy(bench.relaxed.costs, bench.worker).grow(Region(bench.dataset.root()), depth, effort);
  std::vector<std::int32_t> rows = bench.dataset.root().rows();
  return measure(bench.dataset, complete_tree(bench.relaxed.costs, solved.tree, rows));
}

RelaxedCost shifted_cost(const Bench& bench, const Candidate& candidate) {
  return bench.relaxed.relaxed_cost(candidate.objective, candidate.selected) -
         bench.relaxed.costs.total_shift();
}

// With its idle splits left in.
RelaxedCost shifted_cost(const Bench& bench, const Subtree& tree) {
  const Candidate tidied = measure(bench.dataset, tree);
  return shifted_cost(bench, tidied) +
         (tree.n_leaves() - tidied.tree.n_leaves()) * bench.relaxed.split_cost();
}

bool is_in_space(const Bench& bench, const Subtree& tree) {
  const TreeSpace& space = bench.dataset.space();
  return tree.depth() <= space.max_depth && space.monotone.holds(bench.dataset.to_tree(tree)) &&
         space.allows_leaf(measure(bench.dataset, tree).smallest_leaf);
}

bool has_true_objective(const Bench& bench, const Candidate& candidate) {
  return recount(bench.problem, bench.dataset.to_tree(candidate.tree)).objective ==
         candidate.objective;
}

Subtree random_tree(const Bench& bench, int depth, Maker& maker) {
  if (depth == 0) return Subtree::leaf(maker.below(bench.dataset.n_classes()));
  const Column& column =
      bench.dataset.root().columns()[maker.below(bench.dataset.root().n_columns())];
  const Split split{column.feature, maker.below(column.n_splits())};
  Subtree left = random_tree(bench, depth - 1, maker);
  return Subtree::branch(split, std::move(left), random_tree(bench, depth - 1, maker));
}

// The leaves' classes are the digits of `code`.
Subtree with_classes(const Subtree& tree, int& code, int n_classes) {
  if (!tree.is_split()) return Subtree::leaf(std::exchange(code, code / n_classes) % n_classes);
  Subtree left = with_classes(tree.child(kLeft), code, n_classes);
  return Subtree::branch(tree.split, std::move(left),
                         with_classes(tree.child(kRight), code, n_classes));
}

std::vector<Subtree> prunings(const Subtree& tree) {
  std::vector<Subtree> all{Subtree::leaf(0)};
  if (!tree.is_split()) return all;
  for (const Subtree& left : prunings(tree.child(kLeft))) {
    for (const Subtree& right : prunings(tree.child(kRight)))
      all.push_back(Subtree::branch(tree.split, left, right));
  }
  return all;
}

// Columns in which every value differs, and groups that lean with the first.
Problem smooth_problem(int n_rows, int n_columns, double noise, const Rules& rules,
                       int n_groups = 2) {
  std::mt19937 random(harness::seed);
  const auto any = [&] { return random() / 0x1p31 - 1; };
  std::vector<std::vector<double>> columns(n_columns, std::vector<double>(n_rows));
  std::vector<ColumnView> views;
  for (std::vector<double>& column : columns) {
    std::ranges::generate(column, any);
    views.push_back({column.data(), nullptr});
  }
  std::vector<std::int32_t> labels, groups;
  for (int row = 0; row < n_rows; ++row) {
    labels.push_back(std::min(columns[0][row], columns[1][row]) + noise * any() > -0.4);
    groups.push_back(static_cast<int>((columns[0][row] + 3 * any() + 4) / 8 * n_groups));
  }
  return {std::make_shared<Table>(views, n_rows), {labels, 2, groups, n_groups, {}}, rules};
}

Cost constant_errors(const Problem& problem) {
  return std::min(recount(problem, {Node{.decision = 0}}).objective,
                  recount(problem, {Node{.decision = 1}}).objective);
}

}  // namespace

TEST(a_greedy_tree_is_in_its_space_and_costs_what_it_says) {
  FOR_SEEDS(80) {
    Maker maker(harness::seed);
    const int depth = 1 + maker.below(5);
    Bench bench(shaped_problem(maker, 300, depth, maker.one_in(2)), maker);
    std::mt19937_64 random(harness::seed);
    const Solved solved =
        Greedy(bench.relaxed.costs, bench.worker, maker.one_in(2) ? &random : nullptr)
            .grow(Region(bench.dataset.root()), depth, maker.below(8));
    std::vector<std::int32_t> rows = bench.dataset.root().rows();
    const Subtree tree = complete_tree(bench.relaxed.costs, solved.tree, rows);
    CHECK(is_in_space(bench, tree) && shifted_cost(bench, tree) == solved.cost);
    CHECK(solved.cost <= bench.optimum(rows, 0));
  }
}

TEST(enough_effort_makes_a_greedy_tree_optimal) {
  FOR_SEEDS(10) {
    Maker maker(harness::seed);
    Bench bench(maker.problem(60, 3, 5, 2, 2, {}), maker);
    CHECK(shifted_cost(bench, grown(bench, 3, 64)) ==
          bench.optimum(bench.dataset.root().rows(), 3));
  }
}

TEST(regrowing_the_bottom_never_loses_and_often_gains) {
  int n_gains = 0;
  FOR_SEEDS(20) {
    Maker maker(harness::seed);
    Bench bench(shaped_problem(maker, 600, 6, false), maker);
    const Candidate before = grown(bench, 6, 0);
    const Subtree open = Greedy(bench.relaxed.costs, bench.worker)
                             .regrow_bottom(before.tree, Region(bench.dataset.root()), 6, 3, 8);
    std::vector<std::int32_t> rows = bench.dataset.root().rows();
    const Subtree after = complete_tree(bench.relaxed.costs, open, rows);
    CHECK(is_in_space(bench, after) && shifted_cost(bench, after) <= shifted_cost(bench, before));
    n_gains += shifted_cost(bench, after) < shifted_cost(bench, before);
  }
  CHECK(n_gains >= 5);
}

TEST(monotone_labels_are_the_cheapest_of_all) {
  int n_bound = 0;
  FOR_SEEDS(60) {
    Maker maker(harness::seed);
    Bench bench(shaped_problem(maker, 120, 3, true), maker);
    const int n_classes = bench.dataset.n_classes();
    const Subtree tree = random_tree(bench, n_classes == 2 ? 3 : 2, maker);
    RelaxedCost best = kNoRelaxedCost;
    RelaxedCost best_of_any = kNoRelaxedCost;
    for (int code = 0; code < (n_classes == 2 ? 256 : 81); ++code) {
      int digits = code;
      const Subtree labelled = with_classes(tree, digits, n_classes);
      const RelaxedCost cost = shifted_cost(bench, labelled);
      best_of_any = std::min(best_of_any, cost);
      if (is_monotone(bench.dataset, labelled)) best = std::min(best, cost);
    }
    std::vector<std::int32_t> rows = bench.dataset.root().rows();
    const Solved solved = label_leaves(bench.relaxed.costs, tree, rows);
    CHECK(is_monotone(bench.dataset, solved.tree));
    CHECK(solved.cost == best && shifted_cost(bench, solved.tree) == best);
    n_bound += best > best_of_any;

    if (harness::seed >= 6) continue;
    const Solved large = label_leaves(bench.relaxed.costs, random_tree(bench, 9, maker), rows);
    CHECK(is_monotone(bench.dataset, large.tree) && shifted_cost(bench, large.tree) == large.cost);
  }
  CHECK(n_bound >= 10);
}

TEST(pruning_finds_the_cheapest_tree_of_each_size) {
  FOR_SEEDS(30) {
    Maker maker(harness::seed);
    Bench bench(shaped_problem(maker, 300, 4, false), maker);
    const Subtree tree = grown(bench, 4, 0).tree;
    const std::vector<Subtree> all = prunings(tree);
    std::vector<std::int32_t> rows = bench.dataset.root().rows();
    for (int most = 1; most <= tree.n_leaves(); ++most) {
      RelaxedCost best = kNoRelaxedCost;
      for (const Subtree& pruned : all) {
        if (pruned.n_leaves() <= most)
          best = std::min(best, label_leaves(bench.relaxed.costs, pruned, rows).cost);
      }
      const Solved solved = prune(bench.relaxed.costs, tree, rows, most);
      CHECK(solved.tree.n_leaves() <= most && solved.cost == best &&
            shifted_cost(bench, solved.tree) == best);
    }
  }
}

TEST(a_new_last_level_is_counted_truly_and_meets_the_rules) {
  int n_repaired = 0;
  FOR_SEEDS(120) {
    Maker maker(harness::seed);
    const int depth = 2 + maker.below(3);
    Bench bench(shaped_problem(maker, 300, depth, maker.one_in(2)), maker);
    const Candidate start = grown(bench, depth, 0);
    LastLevel last_level(bench.dataset, bench.basis, start.tree, depth, bench.worker);
    const Candidate cheapest = last_level.cheapest(bench.relaxed);
    CHECK(has_true_objective(bench, cheapest) && is_in_space(bench, cheapest.tree));
    CHECK(shifted_cost(bench, cheapest) <= shifted_cost(bench, start));

    const Cost limit = bench.dataset.total_cost();
    const std::optional<Candidate> found = last_level.feasible(bench.relaxed, limit);
    const bool was_feasible = recount(bench.problem, bench.dataset.to_tree(cheapest.tree)).feasible;
    if (was_feasible && cheapest.objective <= limit)
      CHECK(found && found->objective <= cheapest.objective);
    if (!found) continue;
    CHECK(has_true_objective(bench, *found) && found->objective <= limit);
    CHECK(recount(bench.problem, bench.dataset.to_tree(found->tree)).feasible);
    n_repaired += !was_feasible;
  }
  CHECK(n_repaired >= 10);
}

TEST(local_search_only_descends_and_stays_in_its_space) {
  int n_moved = 0;
  FOR_SEEDS(80) {
    Maker maker(harness::seed);
    const int depth = 2 + maker.below(4);
    Bench bench(shaped_problem(maker, 300, depth, maker.one_in(2)), maker);
    const double penalty = maker.below(4) * static_cast<double>(bench.dataset.total_cost());
    const auto score = [&](const Candidate& candidate) {
      return static_cast<double>(candidate.objective) +
             penalty * bench.basis.total_excess(bench.basis.activity(candidate.selected).data());
    };
    const Candidate start = grown(bench, depth, 0);
    const std::optional<Candidate> moved =
        improve_each_node(bench.dataset, bench.basis, start, depth, penalty, bench.worker);
    if (!moved) continue;
    CHECK(has_true_objective(bench, *moved) && is_in_space(bench, moved->tree));
    CHECK(score(*moved) < score(start));
    ++n_moved;
  }
  CHECK(n_moved >= 30);
}

TEST(a_sketch_keeps_the_thresholds_that_it_is_given_and_counts_truly) {
  FOR_SEEDS(20) {
    Maker maker(harness::seed);
    Bench bench(maker.problem(1500, 4, 3000, 2, 2, {}, 3), maker);
    const Candidate exact = grown(bench, 4, 0);
    const Tree tree = polish(bench.problem, bench.dataset.to_tree(exact.tree));
    const Sketch sketch(bench.problem.table(), {&tree, 1});
    const Dataset coarse(bench.problem, bench.problem.space(), {}, bench.worker, &sketch);
    for (const Column& column : coarse.root().columns()) CHECK(column.n_bins < 160);
    CHECK(measure(coarse, coarse.from_tree(tree)).objective == exact.objective);
    const Column& column = coarse.root().columns().back();
    for (int code = 0; code < column.n_splits(); ++code) {
      const Candidate stump = measure(
          coarse, Subtree::branch({column.feature, code}, Subtree::leaf(0), Subtree::leaf(1)));
      CHECK(recount(bench.problem, coarse.to_tree(stump.tree)).objective == stump.objective);
    }
  }
}

TEST(a_large_table_gets_a_good_tree_with_no_time_at_all) {
  FOR_SEEDS(5) {
    Rules rules;
    rules.max_disparity = 0.05;
    if (harness::seed == 1) rules.selection_rate = {0.7, 0.72};
    if (harness::seed == 2) rules.space.min_samples_leaf = 500;
    if (harness::seed == 3) rules.space.monotone.directions = {0, 1, -1, 1, 0, 0};
    if (harness::seed == 4) rules.space.max_leaves = 5;
    const Problem problem = smooth_problem(20'000, 6, 0.3, rules);
    SearchOptions options;
    options.max_depth = 12;
    options.time_limit = 0;
    const Outcome outcome = search(problem, options);
    CHECK(outcome.status == Status::time_limit && recount(problem, outcome.tree).feasible);
    CHECK(outcome.objective < 0.8 * constant_errors(problem));
  }
}

TEST(a_sketch_gives_way_to_a_proof_and_keeps_a_start) {
  harness::seed = 0;
  const Problem problem = smooth_problem(20'000, 6, 0, {});
  SearchOptions options;
  options.max_depth = 4;
  options.time_limit = 0;
  CHECK(search(problem, options).objective > 0);  // no quantile is the true threshold
  options.time_limit = std::nullopt;
  const Outcome proved = search(problem, options);
  CHECK(proved.status == Status::optimal && proved.objective == 0 && proved.tree.size() == 5);
  options.time_limit = 0;
  options.starts = {proved.tree};
  CHECK(search(problem, options).objective == 0);
}

TEST(hundreds_of_leaves_are_relabelled_to_meet_many_groups_bounds) {
  harness::seed = 0;
  Rules rules;
  rules.max_disparity = 0.1;
  Maker maker(0);
  Bench bench(smooth_problem(6000, 6, 1, rules, 4), maker);
  const RelaxedProblem free(
      Relaxation(bench.dataset, bench.basis, Multipliers(bench.basis.n_constraints(), 0), 6000),
      bench.worker);
  const Solved solved =
      Greedy(free.costs, bench.worker).grow(Region(bench.dataset.root()), kMaxDepth, 0);
  CHECK(!recount(bench.problem, bench.dataset.to_tree(solved.tree)).feasible);
  Incumbent incumbent(bench.dataset, bench.basis, bench.dataset.total_cost());
  for (const int decision : {0, 1}) incumbent.submit(constant_tree(bench.dataset, decision));
  PrimalHeuristics(bench.dataset, bench.basis, incumbent, kMaxDepth, free.multipliers())
      .resolve_last_level(solved.tree, bench.worker);
  CHECK(recount(bench.problem, bench.dataset.to_tree(incumbent.best()->tree)).feasible);
  CHECK(incumbent.objective() < 0.6 * constant_errors(bench.problem));
}

TEST(skewed_and_extreme_columns_are_ranked_in_order) {
  FOR_SEEDS(4) {
    Maker maker(harness::seed);
    std::vector<double> cells(40'000);
    const int widest = std::array{4, 60, 1000, 1070}[harness::seed % 4];
    for (double& cell : cells)
      cell = std::ldexp(maker.below(2001) - 1000, std::min(1013, maker.below(2 * widest) - widest));
    const ColumnView view{cells.data(), nullptr};
    const Table table({&view, 1}, cells.size());
    const CodedColumn& column = table.column(0);
    CHECK(std::ranges::adjacent_find(column.values, std::greater_equal()) == column.values.end());
    for (std::size_t row = 0; row < cells.size(); ++row)
      CHECK(column.values.at(column.ranks[row]) == cells[row]);
  }
}
