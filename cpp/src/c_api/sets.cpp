#include <algorithm>
#include <bit>
#include <numeric>

#include "c_api/boundary.hpp"
#include "c_api/fit.hpp"

namespace paritree::c_api {
namespace {

using Chain = CategorySets::Chain;

// These and the orders below are those of problem/sets.py, and a test compares the trees.
constexpr int kEverySet = 6;
constexpr double kSmoothingRows = 20;
constexpr int kMostMonotoneCategories = 1000;
constexpr double kCodeLimit = 1e6;  // a chain has an entry for each code

std::size_t n_codes(const CodedColumn& column) {
  return static_cast<std::size_t>(column.values.back()) + 1;
}

// Each set that lacks the last category, as bits, joined into chains unless they must stay apart.
std::vector<Chain> every_set(int count, bool apart) {
  std::vector<std::vector<unsigned>> nests;
  for (int size = 2; size < count - !apart; ++size) {
    // The first category has the highest bit, so that the sets come in lexicographic order.
    for (unsigned set = (1u << count) - 2; set > 0; set -= 2) {
      if (std::popcount(set) != size) continue;
      const auto nest = std::ranges::find_if(nests, [=](auto& n) { return !(n.back() & ~set); });
      (apart || nest == nests.end() ? nests.emplace_back() : *nest).push_back(set);
    }
  }
  std::vector<Chain> chains(nests.size(), Chain(count));
  for (std::size_t at = 0; at < nests.size(); ++at) {
    for (const unsigned set : nests[at]) {
      for (int rank = 0; rank < count; ++rank) chains[at][rank] += !(set >> (count - 1 - rank) & 1);
    }
  }
  return chains;
}

// What deciding a row so saves against the mean of its decisions.
double gain(const Targets& targets, const Rules& rules, std::size_t row, int decision) {
  const auto cost = [&](int k) {
    const int label = targets.labels[row];
    if (!rules.costs.empty()) return rules.costs[row * targets.n_classes + k];
    return k == label ? 0 : rules.class_weight.empty() ? 1 : rules.class_weight[label];
  };
  double sum = 0;
  for (int k = 0; k < targets.n_classes; ++k) sum += cost(k);
  return sum / targets.n_classes - cost(decision);
}

CategorySets choose_sets(const CodedColumn& column, const Targets& targets, const Rules& rules) {
  const auto total = [](const auto& all) { return std::accumulate(all.begin(), all.end(), 0.0); };
  const auto by_rank = [&](auto value_of) {
    std::vector<double> sums(column.values.size());
    for (std::size_t row = 0; row < column.ranks.size(); ++row)
      sums[column.ranks[row]] +=
          value_of(row) * (targets.weights.empty() ? 1 : targets.weights[row]);
    return sums;
  };
  const std::vector<double> sizes = by_rank([](std::size_t) { return 1.0; });
  std::vector<int> present;
  for (int rank = 0; rank < std::ssize(sizes); ++rank) {
    if (sizes[rank] > 0) present.push_back(rank);
  }
  const int count = static_cast<int>(present.size());
  const bool apart = !rules.space.monotone.is_empty();
  require(!apart || count <= kMostMonotoneCategories,
          "Beside a monotone column, the limit is 1,000 categories. List the sets.");
  std::vector<Chain> chains = count <= kEverySet ? every_set(count, apart) : std::vector<Chain>();
  const double all = total(sizes);
  const auto n_rows = std::ssize(column.ranks) - std::ranges::count(targets.weights, 0.0);
  const double prior = kSmoothingRows * all / static_cast<double>(n_rows);
  for (int k = targets.n_classes == 2; count > kEverySet && k < targets.n_classes; ++k) {
    const auto sums = by_rank([&](std::size_t row) { return gain(targets, rules, row, k); });
    const double expected = prior * total(sums) / all;
    Chain order(count), levels(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int at) {
      return (sums[present[at]] + expected) / (sizes[present[at]] + prior);
    });
    for (int level = 0; level < count; ++level) levels[order[level]] = level;
    if (!apart) chains.push_back(levels);
    for (int cut = 1; apart && cut < count - 1; ++cut) {
      for (std::int32_t& level : chains.emplace_back(levels)) level = level > cut;
    }
  }
  CategorySets sets;
  for (const Chain& chain : chains) {
    Chain& by_code = sets.chains.emplace_back(n_codes(column), CategorySets::kAbsent);
    for (int at = 0; at < count; ++at)
      by_code[static_cast<std::size_t>(column.values[present[at]])] = chain[at];
  }
  return sets;
}

}  // namespace

CategorySets read_sets(const paritree_category_sets& given, const CodedColumn& column,
                       const Targets& targets, const Rules& rules) {
  require(column.categorical, "The column holds numbers, which are cut at a threshold.");
  require(column.values.back() < kCodeLimit, "The column's codes must be below a million.");
  if (given.n_listed == 0) return choose_sets(column, targets, rules);
  CategorySets sets{{}, true};
  for (const paritree_set& set : entries(given.listed, given.n_listed, "listed")) {
    require(set.n_codes > 0, "A listed set is empty.");
    Chain& chain = sets.chains.emplace_back(n_codes(column), 1);
    for (const std::int32_t code : entries(set.codes, set.n_codes, "codes")) {
      require(std::ranges::binary_search(column.values, static_cast<double>(code)),
              "A set lists the code " + std::to_string(code) + ", which the column lacks.");
      chain[code] = 0;
    }
  }
  return sets;
}

}  // namespace paritree::c_api
