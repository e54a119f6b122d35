#include <algorithm>

#include "brute_force.hpp"
#include "harness.hpp"
#include "search/proof/session.hpp"
#include "tables.hpp"

using namespace paritree;

namespace {

SearchOptions at_depth(int depth, int threads = 1) {
  SearchOptions options;
  options.max_depth = depth;
  options.threads = threads;
  return options;
}

Rules parity(double bound) {
  Rules rules;
  rules.max_disparity = bound;
  return rules;
}

}  // namespace

TEST(the_search_finds_the_brute_force_optimum) {
  int n_infeasible = 0;
  FOR_SEEDS(150) {
    Maker maker(harness::seed);
    const int depth = 1 + maker.below(4);
    const int n_classes = maker.one_in(4) ? 3 : 2;
    const Problem problem =
        maker.problem(depth > 2 ? 11 + maker.below(6) : 15 + maker.below(30), 2 + maker.below(2), 6,
                      n_classes, 2 + maker.below(2), maker.rules(n_classes),
                      maker.one_in(8)   ? 1'000'000'000
                      : maker.one_in(3) ? 3
                                        : 1);
    BruteForce brute_force(problem);
    const std::optional<Cost> expected = brute_force.optimum(depth);
    SearchOptions options = at_depth(depth);
    options.watched = brute_force.tree();
    const Outcome outcome = search(problem, options);
    n_infeasible += !expected;
    CHECK(outcome.status == (expected ? Status::optimal : Status::infeasible));
    if (expected) CHECK(outcome.objective == *expected && outcome.lower_bound == *expected);
  }
  CHECK(n_infeasible > 0);
}

TEST(the_watch_names_the_step_that_cuts_off_the_optimum) {
  harness::seed = 0;
  const Problem problem = Maker(3).problem(200, 4, 12, 2, 2, parity(0.05));
  const Outcome best = search(problem, at_depth(3));
  SearchOptions options = at_depth(3);
  options.watched = best.tree;
  CHECK(search(problem, options).tree == best.tree);
  options.known_lower_bound = best.objective + 1;
  std::string message;
  try {
    search(problem, options);
  } catch (const std::logic_error& error) {
    message = error.what();
  }
  CHECK(message == "The optimum was cut off by the floor of all trees.");
}

TEST(threads_kernels_starts_and_parts_all_give_one_tree) {
  FOR_SEEDS(16) {
    Maker maker(harness::seed);
    const int depth = 2 + maker.below(3);
    const Rules rules = maker.one_in(4) ? Rules{} : parity(0.01 * (1 + maker.below(10)));
    const Problem problem =
        maker.problem(depth == 4 ? 90 : 500, 5, depth == 4 ? 8 : 30, 2, 2, rules);
    const Outcome alone = search(problem, at_depth(depth));
    CHECK(alone.status == Status::optimal);

    SearchOptions options = at_depth(depth, 3);
    options.kernels = simd::portable_kernels();
    options.watched = alone.tree;
    options.starts = {search(problem, at_depth(depth - 1)).tree};
    CHECK(search(problem, options).tree == alone.tree);

    // Two sessions take turns at shares, the last splits first, and tell a third what they find.
    options = at_depth(depth);
    options.watched = alone.tree;
    Session lead(problem, options), one(problem, options), other(problem, options);
    SearchOptions turn;
    turn.splits = {0, 0};
    for (Session* session : {&lead, &one, &other}) session->resume(turn);
    for (int end = static_cast<int>(lead.bounds().size()); end > 0; end = turn.splits->first) {
      turn.splits = {std::max(0, end - 1 - maker.below(40)), end};
      Session& searcher = maker.one_in(2) ? one : other;
      const Outcome share = searcher.resume(turn);
      CHECK(share.status == Status::optimal && share.lower_bound <= alone.objective);
      for (Session* session : {&lead, &one, &other}) session->offer(share.tree);
      lead.raise_bounds(0, searcher.bounds());
    }
    CHECK(std::ranges::min(lead.bounds()) >= alone.objective);
    CHECK(lead.resume({}).tree == alone.tree);
  }
}

TEST(a_share_searches_only_its_own_splits) {
  harness::seed = 0;
  const Problem problem = Maker(1).problem(600, 12, 30, 2, 2, {});
  const Outcome whole = search(problem, at_depth(3));
  SearchOptions options = at_depth(3), turn;
  options.starts = {whole.tree};
  Session session(problem, options);
  turn.splits = {0, 0};
  session.resume(turn);
  turn.splits = {0, 2};
  CHECK(5 * session.resume(turn).subproblems < whole.subproblems);
}

TEST(each_point_of_the_frontier_is_the_optimum_at_its_disparity) {
  FOR_SEEDS(10) {
    const auto make = [](const Rules& rules) {
      return Maker(harness::seed).problem(60, 3, 8, 2, 2, rules);
    };
    const Problem problem = make({});
    const std::vector<Outcome> points = frontier(problem, at_depth(2 + harness::seed % 2, 2));
    for (int percent = 0; percent <= 40; percent += 4) {
      const Problem bounded = make(parity(0.01 * percent));
      const auto point = std::find_if(points.begin(), points.end(), [&](const Outcome& o) {
        return recount(bounded, o.tree).feasible;
      });
      CHECK(point != points.end() && point->status == Status::optimal);
      CHECK(point->objective == search(bounded, at_depth(2 + harness::seed % 2)).objective);
    }
  }
}

TEST(a_stop_keeps_a_feasible_tree_and_a_true_bound) {
  harness::seed = 0;
  const Problem problem = Maker(1).problem(1500, 12, 200, 2, 2, parity(0.02));
  SearchOptions timed = at_depth(6, 2);
  timed.time_limit = 1.0;
  SearchOptions cancelled = at_depth(6, 2);
  int reports = 0;
  cancelled.progress = [&](const Outcome&) { return ++reports == 5; };
  SearchOptions starved = at_depth(6, 2);
  starved.memory_limit = 1000;
  for (const auto& [options, status] :
       {std::pair(timed, Status::time_limit), std::pair(cancelled, Status::interrupted),
        std::pair(starved, Status::memory_limit)}) {
    const Outcome outcome = search(problem, options);
    const Recount counted = recount(problem, outcome.tree);
    CHECK(outcome.status == status && counted.feasible && counted.objective == outcome.objective);
    CHECK(outcome.lower_bound < outcome.objective);
  }
}

TEST(every_reported_bound_is_at_most_the_optimum) {
  FOR_SEEDS(6) {
    const Problem problem = Maker(harness::seed).problem(200, 4, 12, 2, 2, parity(0.02));
    const Outcome whole = search(problem, at_depth(3));
    for (const double share : {0.1, 0.3, 0.6, 0.9}) {
      SearchOptions options = at_depth(3, 2);
      options.time_limit = share * whole.seconds;
      const Outcome cut = search(problem, options);
      CHECK(cut.lower_bound <= whole.objective && cut.objective >= whole.objective);
    }
    for (std::size_t bytes = 20'000; bytes < 2'000'000; bytes *= 2) {
      SearchOptions options = at_depth(3);
      options.memory_limit = bytes;
      const Outcome cut = search(problem, options);
      CHECK(cut.lower_bound <= whole.objective && cut.objective >= whole.objective);
    }
  }
}

TEST(a_price_on_a_bound_that_no_tree_breaks_changes_nothing) {
  FOR_SEEDS(6) {
    const Problem problem = Maker(harness::seed).problem(150, 4, 12, 2, 2, parity(1));
    SearchOptions options = at_depth(3);
    options.multipliers = {1000, 0};
    CHECK(search(problem, options).tree == search(problem, at_depth(3)).tree);
  }
}

TEST(a_deep_perfect_fit_ends_without_a_time_limit) {
  harness::seed = 0;
  const Problem problem = Maker(2).problem(300, 6, 1000, 2, 2, {});
  const Outcome outcome = search(problem, at_depth(kMaxDepth, 2));
  CHECK(outcome.status == Status::optimal && outcome.objective == outcome.lower_bound);
}
