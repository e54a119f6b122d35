#include "search/lagrangian/closure.hpp"

#include <algorithm>
#include <utility>

#include "search/lagrangian/cutting_planes.hpp"

namespace paritree {
namespace {

constexpr int kMostRows = 256;         // Each pair of them is compared.
constexpr int kLeastClosureDepth = 5;  // Shallower trees are soon listed.
constexpr int kMostTrials = 32;

// A monotone tree that selects the first row selects the second. A column with gaps orders nothing.
std::vector<std::pair<int, int>> ordered_rows(const Dataset& dataset) {
  const NodeData& root = dataset.root();
  std::vector<std::pair<int, int>> pairs;
  for (int low = 0; low < root.size(); ++low) {
    for (int high = 0; high < root.size(); ++high) {
      const auto is_ordered = [&](const Column& column) {
        const int rise = root.bins_in(column.feature)[high] - root.bins_in(column.feature)[low];
        return rise == 0 || (rise * dataset.direction({column.feature, 0}) > 0 &&
                             !dataset.has_gaps(column.feature));
      };
      if (low != high && std::ranges::all_of(root.columns(), is_ordered))
        pairs.emplace_back(low, high);
    }
  }
  return pairs;
}

}  // namespace

// This is a minimum cut: gains flow along the pairs to pay for losses, and what a surplus still
// reaches is in.
std::vector<char> best_closure(std::vector<std::int64_t> gains,
                               const std::vector<std::pair<int, int>>& pairs) {
  struct Arc {
    int to;
    std::int64_t room;
  };
  std::vector<Arc> arcs;  // each beside its reverse
  std::vector<std::vector<int>> leaving(gains.size());
  for (const auto& [low, high] : pairs) {
    for (const auto& [from, arc] :
         {std::pair(low, Arc{high, INT64_MAX}), std::pair(high, Arc{low, 0})}) {
      leaving[from].push_back(static_cast<int>(arcs.size()));
      arcs.push_back(arc);
    }
  }
  while (true) {
    std::vector<char> reached(gains.size());
    std::vector<int> queue;
    std::vector<int> via(gains.size(), -1);
    for (int node = 0; node < std::ssize(gains); ++node) {
      if ((reached[node] = gains[node] > 0)) queue.push_back(node);
    }
    std::size_t next = 0;
    for (; next < queue.size() && gains[queue[next]] >= 0; ++next) {
      for (const int arc : leaving[queue[next]]) {
        if (arcs[arc].room == 0 || std::exchange(reached[arcs[arc].to], true)) continue;
        via[arcs[arc].to] = arc;
        queue.push_back(arcs[arc].to);
      }
    }
    if (next == queue.size()) return reached;
    const int sink = queue[next];
    int source = sink;
    std::int64_t flow = -gains[sink];
    for (; via[source] >= 0; source = arcs[via[source] ^ 1].to)
      flow = std::min(flow, arcs[via[source]].room);
    flow = std::min(flow, gains[source]);
    gains[source] -= flow;
    gains[sink] += flow;
    for (int node = sink; node != source; node = arcs[via[node] ^ 1].to) {
      arcs[via[node]].room -= flow;
      arcs[via[node] ^ 1].room += flow;
    }
  }
}

// Each tree's decisions are among those that keep the rows' order, so none has a lower relaxed cost
// than the best of those.
Cost least_monotone_loss(const Dataset& dataset, const ConstraintBasis& basis, int depth,
                         Runtime& runtime) {
  if (dataset.space().monotone.is_empty() || dataset.problem().split_cost() == 0 ||
      dataset.n_classes() != 2 || dataset.selects(0) == dataset.selects(1) ||
      depth < kLeastClosureDepth || dataset.n_rows() > kMostRows)
    return 0;
  const std::vector<std::pair<int, int>> pairs = ordered_rows(dataset);
  Worker worker(runtime);
  const int selecting = dataset.selects(1);
  std::vector<CandidatePtr> tried;
  Multipliers multipliers(basis.n_constraints(), 0);
  Cost least = 0, unit = 0;
  while (std::ssize(tried) < kMostTrials) {
    const RelaxedProblem relaxed(Relaxation(dataset, basis, multipliers, dataset.total_cost()),
                                 worker);
    std::vector<std::int64_t> gains;
    for (int row = 0; row < dataset.n_rows(); ++row)
      gains.push_back(relaxed.costs.weights(row)[0] * (selecting == 1 ? -1 : 1));
    const std::vector<char> selected = best_closure(gains, pairs);
    Candidate best{{}, 0, std::vector<std::int64_t>(dataset.n_cells(), 0)};
    for (int row = 0; row < dataset.n_rows(); ++row) {
      for (const auto& [cell, weight] : dataset.weights_of(row)) {
        best.objective += weight * dataset.error_cost(cell, selected[row] == selecting);
        best.selected[cell] += weight * selected[row];
        unit = std::gcd(unit, std::gcd(weight * dataset.error_cost(cell, 0),
                                       weight * dataset.error_cost(cell, 1)));
      }
    }
    const Cost scaled =
        (relaxed.relaxed_cost(best.objective, best.selected) - relaxed.allowance(basis)).units();
    least = std::max(least, (scaled + relaxed.scale() - 1) / relaxed.scale());
    tried.push_back(std::make_shared<const Candidate>(std::move(best)));
    worker.tick(pairs.size() * dataset.n_rows());
    multipliers = CuttingPlaneModel(tried, basis, dataset.total_cost()).best();
    if (multipliers == relaxed.multipliers()) break;
  }
  return unit > 0 ? (least + unit - 1) / unit * unit : 0;  // every loss is a multiple of it
}

}  // namespace paritree
