#pragma once

#include <memory>
#include <mutex>
#include <span>

#include "search/data/dataset.hpp"
#include "search/dp/path_cache.hpp"
#include "search/dp/relaxed_cost.hpp"

namespace paritree {

namespace sparse {
struct Shared;
}

// A fixed cost for each row and decision, with the subproblems solved under them.
//
// The solvers work with shifted costs, in which each row's cheapest decision costs 0. A set's
// optimum then never falls when rows are added, and rises by at most their mass.
class RowCosts {
 public:
  // `cell_costs` is for one unit of each cell's weight, by cell and then decision.
  RowCosts(const Dataset& dataset, std::vector<RelaxedCost> cell_costs, RelaxedCost split_cost,
           Worker& worker);

  const Dataset& dataset() const { return dataset_; }
  RelaxedCost split_cost() const { return split_cost_; }
  const RelaxedCost* cell_costs(int cell) const {
    return &cell_costs_[std::size_t{1} * cell * n_classes_];
  }

  // With two classes there is one plane: the second's cost minus the first's, and the base is the
  // first's shifted cost. With more, each plane is what its class saves on the dearest, the base.
  int n_planes() const { return n_classes_ == 2 ? 1 : n_classes_; }
  const std::int64_t* weights(int row) const {  // the planes, then the base
    return &weights_[static_cast<std::size_t>(row) * (n_planes() + 1)];
  }
  // The best class and its shifted cost, given the summed planes and base of some rows.
  Solved best_leaf(const std::int64_t* sums) const;
  // The least that a row loses by any decision but its best.
  RelaxedCost regret(int row) const;

  std::span<const RelaxedCost> shifts() const { return shifts_; }
  std::span<const RelaxedCost> masses() const { return masses_; }  // a row's dearest shifted cost
  RelaxedCost total_shift() const { return total_shift_; }

  struct Known {
    Solved solved;
    bool exact = false;
  };
  // The answer for a node from the cache, or else from `solve(floor)`, which returns a Known.
  template <class Solve>
  Solved through_cache(const PathKey& path, int depth, RelaxedCost floor, RelaxedCost cap,
                       Solve solve) const {
    if (const auto known = cache_.find(path, depth)) {
      if (known->exact || known->solved.cost >= cap) return known->solved;
      floor = std::max(floor, known->solved.cost);
    }
    Known found = solve(floor);
    cache_.store(path, depth, found);
    return std::move(found.solved);
  }
  // The tables and the cache of the search for sparse trees, made by the first call.
  sparse::Shared& sparse(Worker& worker) const;

 private:
  const Dataset& dataset_;
  int n_classes_;
  std::vector<RelaxedCost> cell_costs_;
  RelaxedCost split_cost_;
  Buffer<std::int64_t> weights_;
  Buffer<RelaxedCost> shifts_;
  Buffer<RelaxedCost> masses_;
  RelaxedCost total_shift_ = 0;
  mutable PathCache<Known> cache_;
  mutable std::mutex sparse_mutex_;
  mutable std::shared_ptr<sparse::Shared> sparse_;
  Reservation memory_;
};

}  // namespace paritree
