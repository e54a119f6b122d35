#pragma once

#include <cstdint>
#include <vector>

#include "stream/tree/features.hpp"
#include "stream/tree/observers.hpp"

namespace paritree::stream {

// What the model makes of a row. Learning reuses it.
struct Guess {
  struct Input {
    std::size_t weights = 0;  // a row of GroupModel::numeric
    double value = 0;
  };

  std::vector<Input> inputs;
  std::vector<Lanes> lift;  // each group's chance given the row, less its share of all rows
};

// Tells a row's group from its features and its probability, for a controller that may not read
// it: a softmax regression, trained by AdaGrad. It needs no labels, so late or one-sided ones do
// not bias it.
struct GroupModel {
  // A number has one slope below its mean and one above it, and a weight for being missing.
  static constexpr std::size_t kInputsPerNumber = 3;

  struct Coefficients {
    Lanes value{};
    Lanes squares{1, 1};  // of the gradients
  };

  struct Moments {
    double rows = 0;
    double mean = 0;
    double variance = 0;
  };

  // Group g is lane g % 2 of pair g / 2.
  std::vector<Lanes> rows;
  std::vector<Moments> moments;           // of the probability, then of each numeric feature
  std::vector<Coefficients> numeric;      // at [input][pair]; the first input is the constant 1
  std::vector<Coefficients> categorical;  // at [slot][pair]
  // Recent sums for the regression of the true groups on the lifts.
  double products = 0;
  double squares = 0;

  void guess(const Row& row, double probability, Guess& out) const;
  // The part of a lift that is borne out. Where the features say nothing of the groups it is near
  // 0, so that the controller does not act on noise.
  double calibration_slope() const;
  // `kept` is the share of its memory that outlasts a row.
  void learn(const Row& row, const Guess& guess, int group, double kept);
  // Adds the row to the moments.
  void measure(const Row& row, double probability, double kept);

  void extend(const Features& features, std::size_t groups);
  std::size_t bytes() const;
};

}  // namespace paritree::stream
