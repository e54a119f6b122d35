#include "c_api/boundary.hpp"
#include "c_api/fit.hpp"

namespace paritree::c_api {
namespace {

constexpr char kRepeated[] = "An earlier entry names the same column. Keep one of the two.";

// An error names the entry, as in "parities[1]: ...".
template <class Struct, class Use>
void for_each(const Struct* first, std::size_t count, const char* name, Use use) {
  for (std::size_t index = 0; const Struct& entry : entries(first, count, name)) {
    try {
      use(read(&entry, "this entry"));
      ++index;
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(name + ("[" + std::to_string(index) + "]: ") + error.what());
    }
  }
}

Parity read_parity(const paritree_parity& given, std::size_t n_rows) {
  const Parity parity{{&required(given.groups, "groups"), n_rows},
                      given.n_groups,
                      choice(given.fairness, Fairness::equalized_odds, "fairness"),
                      unless_none(given.max_disparity),
                      unless_none(given.min_ratio),
                      given.reference};
  require(parity.max_disparity || parity.min_ratio,
          "It bounds nothing. Set max_disparity, min_ratio or both.");
  return parity;
}

Total read_total(const paritree_total& given, std::size_t n_rows) {
  const Total total{.values = {&required(given.values, "values"), n_rows},
                    .mean = given.mean != 0,
                    .at_most = unless_none(given.at_most),
                    .at_least = unless_none(given.at_least)};
  require(total.at_most || total.at_least, "It bounds nothing. Set at_most, at_least or both.");
  require(!total.at_least || !(given.at_least > given.at_most),
          "at_least is above at_most. Exchange them.");
  return total;
}

Thresholds read_thresholds(const paritree_thresholds& given) {
  require(given.step == 0 || given.n_values == 0, "Set a step or list the values, not both.");
  const auto values = entries(given.values, given.n_values, "values");
  return {given.step, {values.begin(), values.end()}};
}

}  // namespace

void add_policy(Rules& rules, const paritree_policy& policy, const paritree_data& data,
                int n_classes) {
  if (policy.costs) rules.costs = {policy.costs, data.n_rows * n_classes};
  for_each(policy.parities, policy.n_parities, "parities",
           [&](const auto& given) { rules.parities.push_back(read_parity(given, data.n_rows)); });
  for_each(policy.totals, policy.n_totals, "totals",
           [&](const auto& given) { rules.totals.push_back(read_total(given, data.n_rows)); });

  TreeSpace& space = rules.space;
  for_each(policy.thresholds, policy.n_thresholds, "thresholds", [&](const auto& given) {
    require(space.thresholds.emplace(given.column, read_thresholds(given)).second, kRepeated);
  });
  for_each(policy.column_budgets, policy.n_column_budgets, "column_budgets",
           [&](const auto& given) {
             std::vector<double> costs(data.n_columns, 1);
             if (given.costs) costs.assign(given.costs, given.costs + data.n_columns);
             space.column_budgets.push_back({std::move(costs), given.at_most});
           });
  if (policy.monotonic_cst)
    space.monotone.directions.assign(policy.monotonic_cst, policy.monotonic_cst + data.n_columns);
  if (policy.max_leaf_nodes != 0) space.max_leaves = policy.max_leaf_nodes;
}

void add_sets(Rules& rules, const paritree_policy& policy, const Table& table,
              const Targets& targets) {
  auto& sets = rules.space.sets;
  for_each(policy.category_sets, policy.n_category_sets, "category_sets", [&](const auto& given) {
    require(static_cast<std::size_t>(given.column) < table.n_columns(), "There is no such column.");
    require(!sets.contains(given.column), kRepeated);
    sets[given.column] = read_sets(given, table.column(given.column), targets, rules);
  });
  std::erase_if(sets, [](const auto& entry) { return entry.second.chains.empty(); });
}

}  // namespace paritree::c_api

using namespace paritree::c_api;

paritree_code paritree_parity_init(paritree_parity* parity, size_t size) {
  const paritree_parity defaults{sizeof defaults, nullptr,       2, PARITREE_DEMOGRAPHIC_PARITY,
                                 PARITREE_NONE,   PARITREE_NONE, -1};
  return guarded([&] { write(parity, size, defaults, "parity"); });
}

paritree_code paritree_total_init(paritree_total* total, size_t size) {
  const paritree_total defaults{sizeof defaults, nullptr, PARITREE_NONE, PARITREE_NONE, 0};
  return guarded([&] { write(total, size, defaults, "total"); });
}
