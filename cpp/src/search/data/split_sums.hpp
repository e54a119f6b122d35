#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "search/data/node_data.hpp"

namespace paritree {

// Calls `visit(column, bin, left)` for the splits of a node, in order, where `left` sums the
// `values` of the members on the split's left. Each member has `width` values, the last of them
// positive. Splits whose own bin has no member are left out.
template <class Value, class Visit>
void for_each_split_sum(const NodeData& node, std::span<const std::int32_t> members,
                        const Value* values, std::size_t width, Visit visit) {
  std::vector<Value> left(width);
  const auto add = [width](Value* to, const Value* from) {
    if (width == 3) {  // two classes, unrolled
      const Value a = from[0], b = from[1], c = from[2];
      to[0] += a;
      to[1] += b;
      to[2] += c;
    } else {
      for (std::size_t k = 0; k < width; ++k) to[k] += from[k];
    }
  };
  const auto clear = [&] { std::fill(left.begin(), left.end(), 0); };

  // A few members are sorted, so that the work does not follow the node's bins.
  if (8 * members.size() * node.n_columns() < static_cast<std::size_t>(node.n_bins())) {
    std::vector<std::pair<int, std::size_t>> sorted(members.size());
    for (int index = 0; index < node.n_columns(); ++index) {
      const Column& column = node.columns()[index];
      for (std::size_t i = 0; i < members.size(); ++i)
        sorted[i] = {node.bins_in(index)[members[i]], i};
      std::sort(sorted.begin(), sorted.end());
      clear();
      for (std::size_t i = 0; i < sorted.size(); ++i) {
        const int bin = sorted[i].first;
        add(left.data(), &values[sorted[i].second * width]);
        if (i + 1 < sorted.size() && sorted[i + 1].first == bin) continue;
        if (bin < column.first_bin + column.n_splits()) visit(column, bin, left.data());
        if (column.categorical) clear();
      }
    }
    return;
  }

  Buffer<Value> sums(node.n_bins() * width, 0);
  node.for_each_entry(
      members.size(), [&](std::size_t i) { return members[i]; },
      [&, width](std::size_t i, std::size_t bin) { add(&sums[bin * width], &values[i * width]); });
  for (const Column& column : node.columns()) {
    clear();
    for (int bin = column.first_bin; bin < column.first_bin + column.n_splits(); ++bin) {
      const Value* own = &sums[bin * width];
      if (own[width - 1] == 0) continue;
      if (!column.categorical) add(left.data(), own);
      visit(column, bin, column.categorical ? own : left.data());
    }
  }
}

}  // namespace paritree
