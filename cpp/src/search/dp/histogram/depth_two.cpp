#include "search/dp/histogram/depth_two.hpp"

#include <utility>

#include "search/dp/histogram/stump_search.hpp"

namespace paritree {
namespace {

class DepthTwoSolver final : public ChildSolver {
 public:
  DepthTwoSolver(const NodeData& node, const RowCosts& costs, Worker& worker)
      : node_(node), stumps_(make_stump_search(node, costs, false, worker)) {}

  Solved solve(int bin, Side side, RelaxedCost, RelaxedCost, Hint&) override {
    if (std::exchange(bin_, bin) != bin) {
      const int column = node_.column_of(bin);
      const int bucket = stumps_->buckets().bucket_of(column, bin);
      const Range range = stumps_->buckets().range(column, bucket, bucket);
      const int end = node_.range_of(bin).end;
      sides_ = solve({bin, column, bucket, end == range.end ? -1 : end - range.begin});
    }
    return {sides_[side].least(), {}};
  }

  Solved solve_whole(RelaxedCost) override { return {solve({})[kLeft].least(), {}}; }

 private:
  SideBounds solve(const Division& division) {
    SideBounds sides;
    stumps_->solve(division, sides, kNoRelaxedCost);
    return sides;
  }

  const NodeData& node_;
  std::unique_ptr<StumpSearch> stumps_;
  int bin_ = -1;
  SideBounds sides_;
};

}  // namespace

std::unique_ptr<ChildSolver> make_depth_two_solver(const NodeData& node, const RowCosts& costs,
                                                   Worker& worker) {
  return std::make_unique<DepthTwoSolver>(node, costs, worker);
}

}  // namespace paritree
