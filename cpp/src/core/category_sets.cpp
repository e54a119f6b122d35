#include "core/category_sets.hpp"

#include <algorithm>

namespace paritree {

std::vector<std::int32_t> CategorySets::members(int chain, std::int32_t level) const {
  std::vector<std::int32_t> set;
  for (std::int32_t code = 0; code < std::ssize(chains[chain]); ++code) {
    if (chains[chain][code] != kAbsent && chains[chain][code] <= level) set.push_back(code);
  }
  return set;
}

std::optional<CategorySets::Place> CategorySets::find(std::span<const std::int32_t> set) const {
  std::optional<Place> mirrored;
  for (int index = 0; index < std::ssize(chains); ++index) {
    const Chain& chain = chains[index];
    std::int32_t lowest = INT32_MAX, highest = kAbsent;
    for (const std::int32_t code : set) {
      const std::int32_t level = code < std::ssize(chain) ? chain[code] : kAbsent;
      lowest = std::min(lowest, level);
      highest = std::max(highest, level);
    }
    if (lowest == kAbsent) return std::nullopt;
    const auto is_all_from = [&](std::int32_t low, std::int32_t high) {
      const auto is_within = [&](std::int32_t level) { return low <= level && level <= high; };
      return std::ranges::count_if(chain, is_within) == std::ssize(set);
    };
    if (is_all_from(0, highest)) return Place{index, highest, false};
    if (!listed && is_all_from(lowest, INT32_MAX)) mirrored = {index, lowest - 1, true};
  }
  return mirrored;
}

std::optional<std::vector<std::int32_t>> CategorySets::shorter(
    std::span<const std::int32_t> set) const {
  if (listed || chains.empty()) return std::nullopt;
  std::vector<std::int32_t> rest = members(0, INT32_MAX);
  std::erase_if(rest, [&](std::int32_t code) { return std::ranges::binary_search(set, code); });
  if (rest.empty() || rest.size() >= set.size()) return std::nullopt;
  return rest;
}

}  // namespace paritree
