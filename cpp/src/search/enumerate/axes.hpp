#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "search/lagrangian/relaxation.hpp"

namespace paritree {

// Linear forms of a value, each with a limit that every wanted tree is within: the objective, the
// constraints' left sides, and weighted sums of those.
//
// Coordinates and limits are rounded down to 32 bits. The coordinates of a tree's parts then add up
// to no more than the whole's, so a sum above a limit proves that the tree is not wanted.
class Axes {
 public:
  using Coordinate = std::int32_t;

  // Each of the `guides` weighs the constraints of one sum.
  Axes(const ConstraintBasis& basis, const Dataset& dataset, std::span<const Multipliers> guides);

  std::size_t size() const { return limits_.size(); }
  const Coordinate* limits() const { return limits_.data(); }
  void limit_objective(Cost limit);
  void place(const Cost* value, Coordinate* coordinates) const;

  // For steering only: the first guide's axis, and the measure of a box with these sides.
  std::size_t leading() const { return forms_.size() % size(); }
  std::size_t widest(const Coordinate* sides) const;
  float length(const Coordinate* sides) const;

 private:
  struct Form {
    Form(int constraint, double span);
    Coordinate round(Cost side) const;

    int constraint;  // or -1 for the objective
    int shift;       // to the right
    Cost most;       // no tree's side is farther from 0
  };
  struct Weight {
    std::size_t form;
    std::int64_t share;
  };

  void weigh(Coordinate* coordinates) const;

  const ConstraintBasis& basis_;
  std::vector<Form> forms_;
  std::vector<std::vector<Weight>> sums_;
  std::vector<Coordinate> limits_;
  std::vector<float> worth_;  // of a step along each axis
};

}  // namespace paritree
