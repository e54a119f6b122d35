#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace paritree {

// A stable partition with no branch to mispredict. Rows stay in the order of their memory.
template <class GoesLeft>
std::array<std::span<std::int32_t>, 2> divide_rows(std::span<std::int32_t> rows,
                                                   GoesLeft goes_left) {
  std::vector<std::int32_t> right(rows.size());
  std::size_t n_left = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::int32_t row = rows[i];
    right[i - n_left] = rows[n_left] = row;
    n_left += goes_left(row);
  }
  std::copy_n(right.begin(), rows.size() - n_left, rows.begin() + n_left);
  return {rows.first(n_left), rows.subspan(n_left)};
}

}  // namespace paritree
