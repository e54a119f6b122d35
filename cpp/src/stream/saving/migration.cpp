#include "stream/saving/migration.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace paritree::stream {
namespace {

void start_multipliers(Multipliers& multipliers, const Ledger& ledger, double bound) {
  const Account& first = ledger.groups[0];
  const Account& second = ledger.groups[1];
  const double gap = first.rate() - second.rate();
  const double margin = std::sqrt(1 / first.rows + 1 / second.rows) / 2;
  const double used =
      std::clamp((std::abs(gap) - std::max(0.0, bound - margin)) / margin, 0.0, 0.8);
  const double multiplier = std::copysign(0.4 * used / (1 - used), gap) * ledger.all.rows;
  multipliers.groups[0].multiplier = multiplier / first.rows;
  multipliers.groups[1].multiplier = -multiplier / second.rows;
}

// Naive Bayes over all the leaves, at half strength since the features overlap.
void start_group_model(GroupModel& model, const Tree& tree) {
  constexpr double kStrength = 0.5;
  const Features& features = tree.features();
  struct Sums {
    std::array<double, 2> rows{}, values{};
    double squares = 0;
  };
  std::vector<Sums> numbers(features.numeric().size());
  std::vector<double> categories(2 * features.slot_capacity());
  walk(tree.root(), [&](const Node& node, bool in_rival) {
    if (in_rival || !node.leaf || !node.leaf->statistics) return;
    const Observers& observers = node.leaf->statistics->observers;
    for (std::size_t group = 0; group < 2; ++group)
      model.rows[0][group] += Pair(observers.counts[group]).sum();
    for (std::size_t at = 0; at < categories.size(); ++at)
      categories[at] += Pair(observers.categories[at]).sum();
    for (std::size_t at = 0; at < 4 * numbers.size(); ++at) {
      const std::size_t feature = at / 4, group = at % 2, lane = feature % 2;
      const Gaussians& cell =
          observers.by_cell[observers.cell_index(group, at / 2 % 2, feature / 2)];
      numbers[feature].rows[group] += cell.rows[lane];
      numbers[feature].values[group] += cell.rows[lane] * cell.mean[lane];
      numbers[feature].squares +=
          cell.squares[lane] + cell.rows[lane] * cell.mean[lane] * cell.mean[lane];
    }
  });
  if (model.rows[0][0] < 1 || model.rows[0][1] < 1) return;
  for (std::size_t at = 0; at < categories.size(); ++at) {
    const double share = model.rows[0][at % 2] / (model.rows[0][0] + model.rows[0][1]);
    const double expected = share * (categories[at] + categories[at ^ 1]);
    model.categorical[at / 2].value[at % 2] =
        kStrength * std::log((categories[at] + 4) / (expected + 4));
  }
  for (std::size_t feature = 0; feature < numbers.size(); ++feature) {
    const auto& [rows, values, squares] = numbers[feature];
    const double all = rows[0] + rows[1];
    const double mean = (values[0] + values[1]) / all;
    const double variance = squares / all - mean * mean;
    if (rows[0] < 1 || rows[1] < 1 || !(variance > 1e-9 * mean * mean)) continue;
    model.moments[1 + feature] = {all, mean, variance};
    const std::size_t below = 1 + GroupModel::kInputsPerNumber * (1 + feature);
    for (std::size_t group = 0; group < 2; ++group) {
      const double slope = kStrength * (values[group] / rows[group] - mean) / std::sqrt(variance);
      model.numeric[below].value[group] = -slope;
      model.numeric[below + 1].value[group] = slope;
    }
  }
  // Trusted, until a few hundred rows say otherwise.
  model.products = model.squares = 20;
}

}  // namespace

void start_from_version_1(Controller& controller, const Tree& tree) {
  Ledger& ledger = controller.ledger;
  const Account& first = ledger.groups[0];
  const Account& second = ledger.groups[1];
  ledger.all = {first.rows + second.rows, first.selected + second.selected};
  const Options& options = tree.options();
  if (!options.max_disparity || first.rows < 1 || second.rows < 1) return;
  start_multipliers(controller.multipliers, ledger, *options.max_disparity);
  controller.multipliers.mean_probability = ledger.all.rate();
  if (options.control == ControlBy::kLeaf) start_group_model(controller.group_model, tree);
}

void count_age(Controller& controller, std::span<const Outcomes> outcomes) {
  for (const Outcomes& group : outcomes)
    controller.multipliers.age += static_cast<double>(group.decided[0] + group.decided[1]);
}

}  // namespace paritree::stream
