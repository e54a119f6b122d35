#include "core/forms/cells.hpp"

#include <algorithm>
#include <cmath>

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
    if (!partition.residuals.empty()) errors[cell] += std::abs(partition.residuals[sample]);
  }
  if (!partition.cells.empty()) partitions.push_back(std::move(partition));
  return first;
}

Partition round_amounts(std::vector<std::int32_t> cells, std::span<const double> amounts) {
  Partition partition{std::move(cells), {}, {}};
  for (const double amount : amounts) {
    const std::int64_t whole = std::max<std::int64_t>(std::llround(amount), amount > 0);
    partition.amounts.push_back(whole);
    partition.residuals.push_back(static_cast<float>(amount - static_cast<double>(whole)));
  }
  return partition;
}

void Constraint::allow_for_rounding(const Cells& all) {
  for (std::size_t term = 0; term < cells.size(); ++term) {
    const double error = all.errors[cells[term]];
    if (error > 0) slack += BigInt(std::abs(coefficients[term])) * (std::llround(error) + 2);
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
                             std::span<const double> residuals) const {
  if (slack == 0) return activity(selected) <= upper;
  double excess = (activity(selected) - upper + slack).to_double();
  double unit = 0;
  for (std::size_t term = 0; term < cells.size(); ++term) {
    excess += static_cast<double>(coefficients[term]) * residuals[cells[term]];
    unit = std::max(unit, std::abs(static_cast<double>(coefficients[term])));
  }
  return excess <= unit;
}

bool satisfies(std::span<const Constraint> constraints, std::span<const std::int64_t> selected) {
  return std::all_of(constraints.begin(), constraints.end(), [&](const Constraint& constraint) {
    return constraint.activity(selected) <= constraint.upper;
  });
}

}  // namespace paritree
