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

// The recent rows of a leaf whose probability fell in one range.
struct Band {
  double rows = 0;
  double in_group_one = 0;
};

struct Leaf {
  static constexpr int kBands = 8;

  Cells counts;         // with those estimated at the parent's split
  double mistakes = 0;  // recent ones: the more, the more its statistics are worth
  std::array<Band, kBands> bands;
  std::unique_ptr<LeafStatistics> statistics;  // null while the leaf rests

  void estimate(const Row& row, LeafModel model, Estimate& out) const;
  void learn(const Row& row, int label, int group, LeafModel model, const Estimate& estimate);

  // The share of group 1 among this leaf's rows of about this probability.
  double group_share(double probability, double overall_share) const;
  void count_group(double probability, int group);

 private:
  double frequency() const;
  double naive_bayes(const Row& row) const;
  double logistic(const Row& row, std::vector<double>& log_odds) const;
};

}  // namespace paritree::stream
