#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace paritree {

// The sets of categories that the splits on one column may test.
struct CategorySets {
  // Nested sets, as each category's level by its code. Those up to any level make a set.
  using Chain = std::vector<std::int32_t>;

  std::vector<Chain> chains;
  // Whether they are the only tests. If not, each category may be tested alone, and a set may be
  // written as the other categories.
  bool listed = false;

  struct Place {
    int chain;
    std::int32_t level;
    bool mirrored;  // the set holds the categories above the level
  };

  std::vector<std::int32_t> members(int chain, std::int32_t level) const;
  // Where a set is, which is ascending. A match as it stands comes before a mirrored one.
  std::optional<Place> find(std::span<const std::int32_t> set) const;
  bool allows(std::span<const std::int32_t> set) const {
    return (!listed && set.size() == 1) || find(set);
  }
  // The categories outside a set, if it may be written as those and they are fewer.
  std::optional<std::vector<std::int32_t>> shorter(std::span<const std::int32_t> set) const;

  // The level of a category that has no weight, and so is in no set that is not listed.
  static constexpr std::int32_t kAbsent = -1;
};

}  // namespace paritree
