#include "search/enumerate/axes.hpp"

#include <algorithm>
#include <cmath>

#include "search/enumerate/pareto_set.hpp"

namespace paritree {
namespace {

constexpr int kCoordinateBits = 27;  // which leaves room for the differences of sums
constexpr int kShareBits = 24;

}  // namespace

Axes::Form::Form(int constraint, double span)
    : constraint(constraint),
      shift(std::ilogb(span + 1) + 1 - kCoordinateBits),
      most(Cost{1} << (shift + kCoordinateBits + 1)) {}

Axes::Coordinate Axes::Form::round(Cost side) const {
  return static_cast<Coordinate>(shift >= 0 ? side >> shift : side << -shift);
}

Axes::Axes(const ConstraintBasis& basis, const Dataset& dataset,
           std::span<const Multipliers> guides)
    : basis_(basis) {
  const double total = static_cast<double>(dataset.total_cost()) +
                       static_cast<double>(dataset.max_splits()) *
                           static_cast<double>(dataset.problem().split_cost());
  forms_.emplace_back(-1, total);
  std::vector<double> highest(basis.n_constraints(), 0);
  for (const Multipliers& guide : guides)
    std::ranges::transform(highest, guide, highest.begin(),
                           [](double a, double b) { return std::max(a, b); });
  // Of very many constraints, those with multipliers come first.
  for (const bool has_multiplier : {true, false}) {
    for (int index = 0; index < basis.n_constraints(); ++index) {
      if ((highest[index] > 0) == has_multiplier && basis.is_narrow(index) &&
          forms_.size() < tuning::kMostAxes)
        forms_.emplace_back(index, basis.span(index));
    }
  }
  for (const Form& form : forms_) {
    const bool is_objective = form.constraint < 0;
    limits_.push_back(
        is_objective ? 0
                     : form.round(std::clamp(basis.upper(form.constraint), -form.most, form.most)));
    const double weight = is_objective
                              ? 1
                              : (highest[form.constraint] + tuning::kIdleMultiplier * total) /
                                    basis.span(form.constraint);
    worth_.push_back(static_cast<float>(std::ldexp(weight, form.shift)));
  }

  for (const Multipliers& guide : guides) {
    std::vector<double> weights;
    for (const Form& form : forms_) {
      const int index = form.constraint;
      weights.push_back(std::ldexp(index < 0 ? 1 : guide[index] / basis.span(index), form.shift));
    }
    const double all = sum(weights);
    if (all == weights[0]) continue;
    sums_.emplace_back();
    for (std::size_t form = 0; form < forms_.size(); ++form) {
      const auto share = static_cast<std::int64_t>(std::ldexp(weights[form] / all, kShareBits));
      if (share > 0) sums_.back().push_back({form, share});
    }
    limits_.push_back(0);
    worth_.push_back(static_cast<float>(all));
  }
}

void Axes::weigh(Coordinate* coordinates) const {
  Coordinate* out = coordinates + forms_.size();
  for (const std::vector<Weight>& weights : sums_) {
    std::int64_t total = 0;
    for (const auto [form, share] : weights) total += share * coordinates[form];
    *out++ = static_cast<Coordinate>(total >> kShareBits);
  }
}

void Axes::limit_objective(Cost limit) {
  limits_[0] = forms_[0].round(std::clamp(limit, Cost{-1}, forms_[0].most));
  weigh(limits_.data());
}

void Axes::place(const Cost* value, Coordinate* coordinates) const {
  coordinates[0] = forms_[0].round(value[kObjective]);
  for (std::size_t k = 1; k < forms_.size(); ++k)
    coordinates[k] = forms_[k].round(basis_.left_side(forms_[k].constraint, value + kActivity));
  weigh(coordinates);
}

std::size_t Axes::widest(const Coordinate* sides) const {
  std::size_t best = 0;
  for (std::size_t k = 1; k < size(); ++k) {
    if (static_cast<float>(sides[k]) * worth_[k] > static_cast<float>(sides[best]) * worth_[best])
      best = k;
  }
  return best;
}

float Axes::length(const Coordinate* sides) const {
  const std::size_t axis = widest(sides);
  return static_cast<float>(sides[axis]) * worth_[axis];
}

}  // namespace paritree
