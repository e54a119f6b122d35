#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "stream/tree/observers.hpp"

namespace paritree::stream {

// One coefficient of a logistic leaf, trained by AdaGrad.
struct Weight {
  double value = 0.5;
  double squares = 1;  // of its gradients
};

struct Weights {
  Weight bias{0};
  Weight prior{1};
  std::vector<Weight> numeric;
  std::vector<Weight> categorical;

  // Lets inherited weights move quickly again.
  void loosen();
};

// Deciding without a controller, and learning, need no more than the side of 1/2 that naive Bayes
// is on. That is found sooner, and given as a probability of 0 or 1.
enum class Precision : bool { kSide, kExact };

// What a leaf makes of a row. Learning reuses it, so that nothing is computed twice.
struct Estimate {
  double probability = 0;
  double bayes = 0;              // adaptive Bayes: the probability by naive Bayes
  std::vector<double> log_odds;  // logistic: the prior's, the numbers', then the categories'
};

// Everything that a leaf gives up when memory runs short.
struct LeafStatistics {
  Observers observers;
  Weights weights;
  double bayes_lead = 0;  // rows that naive Bayes got right, less those that the majority did
  std::int64_t since_attempt = 0;

  void extend(const Features& features, LeafModel model);
  static std::size_t bytes(const Features& features, LeafModel model);
};

// A leaf's rows, with those estimated at its parent's split.
struct Tally {
  std::array<Lanes, 2> rows{};  // at [group > 0][label]

  static Tally of(Cells cells);
  Pair by_label() const { return Pair(rows[0]) + rows[1]; }
};

struct Leaf {
  Tally counts;
  double mistakes = 0;  // recent ones: the more, the more its statistics are worth
  std::unique_ptr<LeafStatistics> statistics;  // null while the leaf rests

  void estimate(const Row& row, LeafModel model, Precision precision, Estimate& out) const;
  void learn(const Row& row, int label, int group, LeafModel model, const Estimate& estimate);

 private:
  double frequency() const;
  double naive_bayes(const Row& row) const;
  double logistic(const Row& row, std::vector<double>& log_odds) const;
};

}  // namespace paritree::stream
