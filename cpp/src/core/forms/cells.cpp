#include "core/forms/cells.hpp"

#include <algorithm>
#include <cmath>

#include "core/forms/weights.hpp"

namespace paritree {

int Cells::add(int count, Partition partition) {
  const int first = size();
  weights.resize(first + count, 0);
  errors.resize(first + count, 0);
  costs.resize(weights.size() * n_classes, 0);
  for (std::size_t sample = 0; sample < partition.cells.size(); ++sample) {
    if (partition.cells[sample] < 0) continue;
    const int cell = partition.cells[sample] += first;
    weights[cell] += partition.amounts[sample];
    if (partition.unrounded.empty()) continue;
    errors[cell] +=
        std::abs(partition.unrounded[sample] - static_cast<double>(partition.amounts[sample]));
  }
  if (!partition.cells.empty()) partitions.push_back(std::move(partition));
  return first;
}

Partition round_amounts(std::vector<std::int32_t> cells, std::vector<double> amounts) {
  Partition partition{std::move(cells), {}, std::move(amounts)};
  for (const double amount : partition.unrounded)
    partition.amounts.push_back(std::max<std::int64_t>(std::llround(amount), amount > 0));
  return partition;
}

void Constraint::allow_for_rounding(const Cells& all, double limit) {
  true_upper = limit;
  for (std::size_t term = 0; term < cells.size(); ++term) {
    const double error = all.errors[cells[term]];
    slack += BigInt(std::abs(coefficients[term])) * (std::llround(error) + 2);
  }
  upper += slack;
}

BigInt Constraint::activity(std::span<const std::int64_t> selected) const {
  BigInt sum;
  for (std::size_t term = 0; term < cells.size(); ++term) {
    sum += BigInt(selected[cells[term]]) * coefficients[term];
  }
  return sum;
}

bool Constraint::truly_holds(std::span<const std::int64_t> selected,
                             std::span<const double> unrounded) const {
  if (!true_upper) return activity(selected) <= upper;
  Sum sum;
  double size = 0;
  for (std::size_t term = 0; term < cells.size(); ++term) {
    const double amount = static_cast<double>(coefficients[term]) * unrounded[cells[term]];
    sum.add(amount);
    size += std::abs(amount);
  }
  return sum.value() - *true_upper <= 1e-14 * size;
}

bool satisfies(std::span<const Constraint> constraints, std::span<const std::int64_t> selected) {
  return std::all_of(constraints.begin(), constraints.end(), [&](const Constraint& constraint) {
    return constraint.activity(selected) <= constraint.upper;
  });
}

}  // namespace paritree
