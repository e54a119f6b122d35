#include "search/lagrangian/constraint_basis.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace paritree {
namespace {

using Signature = std::vector<std::pair<int, std::int64_t>>;

int index_of(std::map<Signature, int>& known, Signature signature) {
  return known.emplace(std::move(signature), static_cast<int>(known.size())).first->second;
}

}  // namespace

ConstraintBasis::ConstraintBasis(const Dataset& dataset, std::vector<Constraint> constraints)
    : constraints_(std::move(constraints)),
      rows_(constraints_.size()),
      cell_terms_(dataset.n_cells()) {
  std::vector<std::vector<Term>> forms(constraints_.size());  // over cells
  for (std::size_t index = 0; index < constraints_.size(); ++index) {
    const Constraint& constraint = constraints_[index] = dataset.restate(constraints_[index]);
    BigInt most;
    double span = 0;
    for (std::size_t term = 0; term < constraint.cells.size(); ++term) {
      const int cell = constraint.cells[term];
      const std::int64_t coefficient = constraint.coefficients[term];
      const std::int64_t weight = dataset.cells()[cell].weight;
      forms[index].push_back({cell, coefficient});
      if (coefficient > 0) most += BigInt(weight) * coefficient;
      span += std::abs(static_cast<double>(coefficient)) * static_cast<double>(weight);
    }
    if (most <= constraint.upper) forms[index].clear();
    // One that nothing can meet still needs a term to fail on. Cell 0 always has weight.
    if (constraint.cells.empty() && constraint.upper < 0) {
      constraints_[index] = {{0}, {1}, -1};
      forms[index] = {{0, 1}};
      span = static_cast<double>(dataset.cells()[0].weight);
    }
    rows_[index] = {
        {}, span, constraint.upper.to_double(), span < 0x1p60, constraint.upper.to_int64()};
  }
  const std::vector<int> counters = group_cells(forms);
  const int n_counters = *std::max_element(counters.begin(), counters.end()) + 1;
  if (!use_directions(forms, n_counters)) use_counters(forms, counters);
}

// Cells that every constraint weighs alike share a counter. Those that none weighs get -1.
std::vector<int> ConstraintBasis::group_cells(const std::vector<std::vector<Term>>& forms) const {
  std::vector<Signature> signatures(cell_terms_.size());
  for (int index = 0; index < std::ssize(forms); ++index) {
    for (const Term& term : forms[index])
      signatures[term.index].emplace_back(index, term.coefficient);
  }
  std::map<Signature, int> known;
  std::vector<int> counters;
  for (Signature& signature : signatures) {
    counters.push_back(signature.empty() ? -1 : index_of(known, std::move(signature)));
  }
  return counters;
}

// One dimension for each left side, up to its sign: parity between two groups needs only one.
bool ConstraintBasis::use_directions(const std::vector<std::vector<Term>>& forms, int at_most) {
  std::map<Signature, int> known;
  std::vector<Term> directions(forms.size(), {-1, 0});
  for (std::size_t index = 0; index < forms.size(); ++index) {
    if (forms[index].empty()) continue;
    Signature signature;
    for (const Term& term : forms[index]) signature.emplace_back(term.index, term.coefficient);
    std::sort(signature.begin(), signature.end());
    const int sign = signature[0].second < 0 ? -1 : 1;
    for (auto& term : signature) term.second *= sign;
    directions[index] = {index_of(known, std::move(signature)), sign};
    if (!rows_[index].fits_int64 || std::ssize(known) > at_most) return false;
  }
  n_dimensions_ = static_cast<int>(known.size());
  for (const auto& [signature, dimension] : known) {
    for (const auto& [cell, coefficient] : signature)
      cell_terms_[cell].push_back({dimension, coefficient});
  }
  for (std::size_t index = 0; index < forms.size(); ++index) {
    const Term direction = directions[index];
    if (direction.index >= 0) rows_[index].terms = {direction};
    if (direction.index != 0) continue;
    const std::int64_t upper = rows_[index].exact_upper;
    if (direction.coefficient > 0) {
      first_window_.high = std::min(first_window_.high, upper);
    } else {
      first_window_.low = std::max(first_window_.low, -upper);
    }
  }
  return true;
}

void ConstraintBasis::use_counters(const std::vector<std::vector<Term>>& forms,
                                   const std::vector<int>& counters) {
  for (std::size_t cell = 0; cell < counters.size(); ++cell) {
    if (counters[cell] >= 0) cell_terms_[cell] = {{counters[cell], 1}};
    n_dimensions_ = std::max(n_dimensions_, counters[cell] + 1);
  }
  for (std::size_t index = 0; index < forms.size(); ++index) {
    std::map<int, std::int64_t> terms;
    for (const Term& term : forms[index]) terms[counters[term.index]] = term.coefficient;
    for (const auto& [counter, coefficient] : terms)
      rows_[index].terms.push_back({counter, coefficient});
  }
}

std::vector<std::int64_t> ConstraintBasis::activity(std::span<const std::int64_t> selected) const {
  std::vector<std::int64_t> total(n_dimensions_, 0);
  for (int cell = 0; cell < std::ssize(selected); ++cell)
    select(cell, selected[cell], total.data());
  return total;
}

bool ConstraintBasis::allow(const std::int64_t* activity) const {
  for (std::size_t index = 0; index < rows_.size(); ++index) {
    const Row& row = rows_[index];
    if (row.terms.empty()) continue;
    if (row.fits_int64) {
      if (left_side(static_cast<int>(index), activity) > row.exact_upper) return false;
    } else {
      BigInt sum;
      for (const Term& term : row.terms) sum += BigInt(activity[term.index]) * term.coefficient;
      if (sum > constraints_[index].upper) return false;
    }
  }
  return true;
}

double ConstraintBasis::excess(int constraint, const std::int64_t* activity) const {
  const Row& row = rows_[constraint];
  if (row.terms.empty()) return -1;
  double sum = 0;
  for (const Term& term : row.terms) {
    sum += static_cast<double>(term.coefficient) * static_cast<double>(activity[term.index]);
  }
  return (sum - row.upper) / row.span;
}

double ConstraintBasis::total_excess(const std::int64_t* activity) const {
  double total = 0;
  for (int index = 0; index < n_constraints(); ++index)
    total += std::max(0.0, excess(index, activity));
  return total;
}

}  // namespace paritree
