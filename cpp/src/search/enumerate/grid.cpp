#include "search/enumerate/grid.hpp"

#include <algorithm>
#include <numeric>

namespace paritree {

Grid::Grid(const RowCosts& costs, std::span<const std::int32_t> rows, const Demand& demand,
           RelaxedCost grain, Worker& worker)
    : costs_(costs), dataset_(costs.dataset()), worker_(worker), memory_(worker.control()) {
  std::vector<ListedNode> used;  // by feature
  for (const Column& column : dataset_.root().columns()) {
    const int last = column.n_splits() - 1;
    used.push_back(demand.outlines ? ListedNode{{column.feature, last}, -1}
                                   : ListedNode{{column.feature, 0}, last});
  }
  for (std::size_t index = 0; demand.outlines && index < demand.outlines->size(); ++index) {
    for (const ListedNode node : demand.outlines->tree(index)) {
      if (node.is_leaf()) continue;
      ListedNode& own = used[node.split.feature];
      own = {{node.split.feature, std::min(own.split.code, node.split.code)},
             std::max(own.last, node.last)};
    }
  }
  std::erase_if(used, [&](ListedNode own) {
    return own.last < 0 || demand.depth == 0 || !demand.affords(demand.columns_of({&own, 1}));
  });

  for (const std::int32_t row : rows) {
    const Cost* weights = costs.weights(row);
    members_.push_back({{weights[1], weights[1] + weights[0]}, dataset_.samples()[row]});
  }
  cells_.resize(rows.size() * used.size());
  for (const ListedNode splits : used) add_axis(splits, rows, grain, used.size());
  all_.emplace_back();
  memory_.resize(4 * cells_.size() + sizeof(Sums) * (2 * rows.size() + 4 * all_.size()));
  for (std::size_t member = 0; member < rows.size(); ++member) add(all_, member, 1);
  worker.tick(2 * cells_.size() + 8 * rows.size());
}

void Grid::add_axis(ListedNode splits, std::span<const std::int32_t> rows, RelaxedCost grain,
                    std::size_t n_axes) {
  const int feature = splits.split.feature;
  const Column& column = dataset_.root().columns()[feature];
  const std::int32_t* bins = dataset_.root().bins_in(feature);
  std::vector<RelaxedCost> masses(column.n_bins, 0);
  for (const std::int32_t row : rows) masses[bins[row] - column.first_bin] += costs_.masses()[row];

  Axis& axis = axes_.emplace_back(Axis{column.categorical, all_.size()});
  std::vector<std::uint32_t> cells(column.n_bins, UINT32_MAX);
  auto cell = static_cast<std::uint32_t>(axis.first_cell);
  if (!column.categorical) std::fill_n(cells.begin(), splits.split.code, cell);
  for (int code = splits.split.code; code <= splits.last; ++code, cell += 2) {
    const Split first{feature, code};
    const int direction = dataset_.direction(first);
    cells[code] = cell;
    // Only a column's first and last split can part gaps from values, and so have no direction.
    const auto is_alike = [&](int next) {
      return (next > 1 && next + 1 < column.n_splits()) ||
             dataset_.direction({feature, next}) == direction;
    };
    RelaxedCost mass = 0;
    while (!column.categorical && code < splits.last && mass + masses[code + 1] <= grain &&
           is_alike(code + 1)) {
      mass += masses[++code];
      cells[code] = cell + 1;
    }
    doubt_ = std::max(doubt_, mass);
    axis.pieces.push_back({first, code});
    axis.directions.push_back(direction);
  }
  all_.resize(cell + 1);  // the last cell has the rows that no piece sends left
  for (std::size_t member = 0; member < rows.size(); ++member)
    cells_[member * n_axes + axes_.size() - 1] =
        std::min(cell, cells[bins[rows[member]] - column.first_bin]);
  worker_.tick(4 * (rows.size() + cells.size()));
}

void Grid::add(Table& table, std::size_t member, int sign) const {
  Sums own;
  own.add(members_[member], sign);
  for (const std::uint32_t cell : std::span(cells_).subspan(member * axes_.size(), axes_.size()))
    table[cell].add(own);
  table.back().add(own);
}

const Grid::Table& Grid::take(std::size_t axis, std::size_t piece, Side side) {
  const Axis& own = axes_[axis];
  if (std::exchange(axis_, axis) != axis) {
    const auto cell = [&](std::size_t member) {
      return cells_[member * axes_.size() + axis] - own.first_cell;
    };
    starts_.assign(2 * own.pieces.size() + 3, 0);
    for (std::size_t member = 0; member < members_.size(); ++member) ++starts_[cell(member) + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    order_.resize(members_.size());
    for (std::int32_t member = 0; member < std::ssize(order_); ++member)
      order_[starts_[cell(member) + 1]++] = member;
    sides_ = {Table(all_.size()), all_};
    ranges_ = {};
    worker_.tick(4 * (order_.size() + all_.size()));
  }
  // Pieces come in order, so both ends only rise.
  const Range target{own.categorical ? starts_[2 * piece] : 0, starts_[2 * piece + 1 + side]};
  const int sign = side == kLeft ? 1 : -1;
  auto& [begin, end] = ranges_[side];
  worker_.tick(2 * axes_.size() * (target.end - end));
  for (; begin < std::min(end, target.begin); ++begin) add(sides_[side], order_[begin], -sign);
  begin = target.begin;
  for (end = std::max(end, begin); end < target.end; ++end) add(sides_[side], order_[end], sign);
  return sides_[side];
}

TreeList Grid::shallow_trees(const Table& table, const Demand& demand, Cost spare) const {
  TreeList list(1, worker_);
  const Sums total = table.back();
  const Cost least_samples = dataset_.space().min_samples_leaf - spare;
  if (total.samples < least_samples) return list;
  for (const int decision : {0, 1}) {
    const std::array leaf{ListedNode::leaf(decision)};
    if (total.costs[decision] <= demand.budget_for(leaf).units())
      list.add(&total.costs[decision], leaf);
  }
  const int rise = dataset_.selects(1) - dataset_.selects(0);
  for (const Axis& axis : std::span(axes_).first(demand.depth > 0 ? axes_.size() : 0)) {
    const std::size_t step = axis.categorical ? 1 : axis.pieces.size();
    for (std::size_t first = 0; first < axis.pieces.size(); first += step) {
      for (const int decision : {0, 1}) {  // on the left
        const ListedNode all{axis.pieces[first].split, axis.pieces[first + step - 1].last};
        std::array stump{all, ListedNode::leaf(decision), ListedNode::leaf(1 - decision)};
        const Cost budget = demand.budget_for(stump).units();
        const int wrong_way = decision == 0 ? -rise : rise;
        const auto is_allowed = [&](std::size_t piece) {
          return axis.directions[piece] * wrong_way <= 0;
        };
        if (budget < 0 || !(is_allowed(first) || is_allowed(first + step - 1))) continue;
        Cost least = kNoCost, samples = 0;
        Cost cost = total.costs[1 - decision] + costs_.split_cost().units();
        for (std::size_t piece = first; piece < first + step; ++piece) {
          const Sums &left = table[axis.first_cell + 2 * piece], &doubt = (&left)[1];
          cost += left.costs[decision] - left.costs[1 - decision] - doubt.costs[1 - decision];
          samples += left.samples;
          if (cost <= budget && is_allowed(piece) &&
              std::min(samples + doubt.samples, total.samples - samples) >= least_samples) {
            if (least == kNoCost) stump[0].split = axis.pieces[piece].split;
            stump[0].last = axis.pieces[piece].last;
            least = std::min(least, cost);
          }
          cost += doubt.costs[decision];
          samples += doubt.samples;
        }
        if (least < kNoCost) list.add(&least, stump);
        worker_.tick(2 * step);
      }
    }
  }
  worker_.tick(64 * axes_.size());
  return list;
}

}  // namespace paritree
