// Finds one value from each of several Pareto sets whose sum meets the constraints.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "search/enumerate/axes.hpp"
#include "search/enumerate/pareto_set.hpp"

namespace paritree {

// A branch and bound over groups of values. A group's corner is its least value along each axis, so
// no sum from some groups is feasible if the sum of their corners passes an axis's limit. Groups
// are halved only as far as that fails, and a set's unlisted sums are never formed one by one.
class Matcher {
 public:
  using Sets = std::initializer_list<ParetoPtr>;
  // Whether values of the first two sets may go together, by their places.
  using Filter = std::function<bool(std::size_t, std::size_t)>;

  // `split` is the value of one split. `guides` are multipliers that may rule out many sums.
  Matcher(const ConstraintBasis& basis, const Dataset& dataset, const std::vector<Cost>& split,
          std::vector<Multipliers> guides, Worker& worker);

  // The least objective, up to `limit`, of a feasible sum with `extra`. No such sum has a relaxed
  // cost above `budget`.
  std::optional<Cost> best_sum(Sets sets, const Cost* extra, RelaxedCost budget, Cost limit,
                               const Filter& accepts = {});
  bool has_sum(Sets sets, const Cost* extra, RelaxedCost budget, Cost limit);

 private:
  using Id = std::int32_t;
  struct Node {
    enum Kind : std::int8_t { value, sum, group, halved } kind;
    // A value's place in its set; a sum's two parts; a group's range of members_; or its halves.
    std::int32_t first = 0, second = 0;
    float rise = 0;  // of its halves' corners over its own
    const Cost* listed = nullptr;
  };
  // A choice of one node for each part of the sum.
  struct Branch {
    std::vector<Id> parts;
    std::vector<Axes::Coordinate> corner;
  };

  std::optional<Cost> match(Sets sets, const Cost* extra, RelaxedCost budget, Cost limit);
  void try_all_pairs(const ParetoSet& a, const ParetoSet& b, const Cost* extra, RelaxedCost budget);
  void consider(std::size_t first, std::size_t second);

  Axes::Coordinate* corner(Id id) { return &corners_[id * axes_->size()]; }
  Id add(Node node);
  Id node_of(const ParetoPtr& set);
  Id group_of(std::int32_t begin, std::int32_t end);
  Id sum_of(Id a, Id b);
  void append_pieces(Id id, float most, std::vector<Id>& pieces);
  std::vector<Axes::Coordinate> spread_of(Id group);
  void halve(Id id);

  bool fits(const Branch& branch, Id whole, Id half);
  void replace(Branch& branch, std::size_t part, Id half);
  void search(std::size_t level);

  const ConstraintBasis& basis_;
  const Dataset& dataset_;
  const std::vector<Cost>& split_;
  std::vector<Multipliers> guides_;
  Worker& worker_;
  std::optional<Axes> axes_;  // small sets are matched without any
  std::vector<Node> nodes_;
  Buffer<Axes::Coordinate> corners_;
  std::vector<Id> members_;
  std::unordered_map<ParetoPtr, Id> known_;
  Reservation memory_;

  // The match in hand.
  const Filter* accepts_ = nullptr;
  bool wants_best_ = true;
  Cost limit_ = 0;
  float room_ = 0;  // from the least sum to the limit, along the leading axis
  std::optional<Cost> best_;
  std::vector<Cost> sum_;
  std::deque<Branch> branches_;  // by level
};

}  // namespace paritree
