// Lists the subtrees of the root's open splits. A run of splits is sifted as a whole where that can
// rule it out, and halved where not.
#include <algorithm>
#include <map>

#include "search/proof/root/proof.hpp"

namespace paritree {
namespace {

struct Run {
  int first;
  int last;
  const DualPoint* dual = nullptr;  // the sieve's, once there is one
  Sieve sieve{};
  Cost step = 0;  // above its bound, up to which a single split is listed next
};

class Listing {
 public:
  Listing(Proof& proof, Scope scope, bool sifts)
      : proof_(proof), bounds_(proof.bounds), scope_(scope), sifts_(sifts) {
    for (const Column& column : proof.dataset.root().columns())
      put({column.first_bin, column.first_bin + column.n_splits() - 1});
    proof.pace.start(n_steps_);
  }

  // For one turn. A run whose work is halted stays in the queue.
  bool run() {
    run_on_team(proof_.runtime, [&](Worker& worker) {
      OpenNode root{proof_.dataset.root()};
      while (std::optional<Run> run = take()) {
        try {
          work_on(*run, root, worker);
        } catch (const Stopped&) {
          put(*run);
          throw;
        }
      }
    });
    return queue_.empty();
  }

 private:
  bool is_open(int bin) const { return bounds_[bin] <= bounds_.limit(bin, scope_); }
  bool trim(Run& run) const {
    while (run.first <= run.last && !is_open(run.first)) ++run.first;
    while (run.first < run.last && !is_open(run.last)) --run.last;
    return run.first <= run.last;
  }

  // Sieves take memory, so their runs go first. Cheap splits go in order, since the counts then
  // follow the split, and dear ones by their bounds.
  void put(Run run) {
    if (!trim(run)) return;
    Cost least = kNoCost;
    std::size_t n_open = 0;
    for (int bin = run.first; bin <= run.last; ++bin) {
      least = std::min(least, bounds_[bin]);
      n_open += is_open(bin);
    }
    const std::size_t steps = sifts_ ? std::bit_width(n_open) : n_open;
    const std::lock_guard lock(mutex_);
    n_steps_ += steps;
    queue_[{!run.dual, proof_.strategy.has_dear_splits ? least : 0, run.first}] = {std::move(run),
                                                                                   steps};
  }

  std::optional<Run> take() {
    const std::lock_guard lock(mutex_);
    if (queue_.empty() || proof_.runtime.is_turn_over()) return std::nullopt;
    auto [run, steps] = std::move(queue_.extract(queue_.begin()).mapped());
    n_steps_ -= steps;
    return std::move(run);
  }

  void work_on(Run run, OpenNode& root, Worker& worker) {
    if (!trim(run)) return;
    const int middle = (run.first + run.last) / 2;
    const bool is_single = run.first == run.last;
    if (sifts_ || is_single) {
      const DualPoint& dual = run.dual ? *run.dual : *proof_.duals.best(middle);
      Rooted trees = dual.trees(run.first, run.last, proof_.depth, proof_.least_loss);
      if (run.dual || !sifts_) trees.sieve = run.sieve;
      Enumerator enumerator(dual.relaxed, *proof_.basis, *dual.sets, proof_.duals.guides(middle),
                            worker);
      const Cost most = bounds_.limit(run.first, scope_);  // the first split wins the ties
      const bool is_refined = enumerator.refine(trees, most);
      if (is_refined) {
        const Cost bound = std::min(most + 1, dual.objective_bound(trees.sieve.least));
        for (int bin = run.first; bin <= run.last; ++bin)
          proof_.bounds.raise(bin, bound, "the sieve");
        run = {run.first, run.last, &dual, trees.sieve};
      } else if (is_single) {
        list(run, enumerator, trees, most, root);
      }
      if (is_refined || is_single) {
        put(std::move(run));
        return proof_.pace.step(n_steps_);
      }
    }
    put({run.first, middle, run.dual, run.sieve});
    put({middle + 1, run.last, run.dual, run.sieve});
  }

  // A sieve's bound is often all but attained, and a lower target is far quicker to list.
  void list(Run& run, Enumerator& enumerator, Rooted& trees, Cost most, OpenNode& root) {
    const int bin = run.first;
    if (run.dual) {
      run.step =
          std::max({2 * proof_.dataset.sample_cost(), 4 * run.step, (most - bounds_[bin]) / 16});
      most = std::min(most, bounds_[bin] + run.step);
    }
    const std::optional<Cost> best = enumerator.best_objective(root, trees, most);
    if (best && *best <= proof_.incumbent->limit(proof_.depth, bin))
      proof_.incumbent->submit(measure(proof_.dataset, enumerator.first_tree(root, trees, *best)));
    proof_.bounds.raise(bin, best.value_or(most + 1), "the enumeration");
    if (best) run.last = -1;  // it may stay open, if that tree overspends a column budget
  }

  Proof& proof_;
  const RootBounds& bounds_;
  Scope scope_;
  bool sifts_;
  std::mutex mutex_;
  std::map<std::tuple<bool, Cost, int>, std::pair<Run, std::size_t>> queue_;
  std::atomic<std::size_t> n_steps_ = 0;  // a guess of those left
};

}  // namespace

Routine list_splits(Proof& proof, Scope scope, bool sifts) {
  Listing listing(proof, scope, sifts);
  co_await [&] { return listing.run(); };
}

}  // namespace paritree
