#include "stream/tree/leaf.hpp"

#include <algorithm>
#include <cmath>

namespace paritree::stream {
namespace {

// Each category starts with this many rows at the leaf's own class shares, so that a rare one
// is weak evidence and an unseen one is none.
constexpr double kPriorRows = 4;
constexpr double kLearningRate = 0.1;
constexpr double kMaxLogOdds = 4;
constexpr double kBandPriorRows = 16;
constexpr double kBandMemory = 1024;

// The likelihoods of a category under labels 0 and 1, up to a common factor.
class Likelihoods {
 public:
  explicit Likelihoods(const Cells& counts) : scale_(counts.total() / by_label(counts)) {}

  Pair of(const Cells& category) const { return by_label(category) * scale_ + kPriorRows; }

 private:
  static Pair by_label(const Cells& cells) {
    return Pair(cells.at[0], cells.at[2]) + Pair(cells.at[1], cells.at[3]);
  }

  Pair scale_;
};

// For two numbers. The log-odds of each are (log(precision_ratio) + distance) / 2.
struct NumberOdds {
  Pair precision_ratio;
  Pair distance;
};

inline NumberOdds number_odds(const NumericObserver& observer, const double* numbers) {
  const auto& [no, yes] = observer.by_label;
  const Pair value(numbers[0], numbers[1]);
  const Pair no_rows = no.rows;
  const Pair yes_rows = yes.rows;
  const Pair rows = no_rows + yes_rows;
  const Pair apart = Pair(yes.mean) - no.mean;
  // Each label's variance gets one row of this spread, so a constant label still has a density.
  const Pair spread = Pair(no.squares) + yes.squares + apart * apart;
  const Pair no_squares = rows * no.squares + spread;
  const Pair yes_squares = rows * yes.squares + spread;
  const Mask usable = is_number(value) & (no_rows * yes_rows >= 1.0) & (spread >= 1e-60);
  const Pair from_no = value - no.mean;
  const Pair from_yes = value - yes.mean;
  const Pair distance = rows * no_rows / no_squares * (from_no * from_no) -
                        rows * yes_rows / yes_squares * (from_yes * from_yes);
  return {where(usable, yes_rows * no_squares / (no_rows * yes_squares), 1.0),
          distance.or_zero(usable)};
}

bool has_both_labels(const Cells& counts) {
  return counts.with_label(0) > 0 && counts.with_label(1) > 0;
}

double sigmoid(double log_odds) { return 1 / (1 + std::exp(-log_odds)); }

void descend(Weight& weight, double gradient) {
  weight.squares += gradient * gradient;
  weight.value -= kLearningRate * gradient / std::sqrt(weight.squares);
}

int band_of(double probability) {
  return probability > 0
             ? static_cast<int>(std::min(probability * Leaf::kBands, Leaf::kBands - 1.0))
             : 0;
}

}  // namespace

void Weights::loosen() {
  const auto forget = [](Weight& weight) { weight.squares = 1 + (weight.squares - 1) / 10; };
  forget(bias);
  forget(prior);
  std::for_each(numeric.begin(), numeric.end(), forget);
  std::for_each(categorical.begin(), categorical.end(), forget);
}

void LeafStatistics::extend(const Features& features, LeafModel model) {
  observers.extend(features);
  if (model != LeafModel::kLogistic) return;
  resize_exactly(weights.numeric, features.numeric().size());
  resize_exactly(weights.categorical, features.categorical().size());
}

std::size_t LeafStatistics::bytes(const Features& features, LeafModel model) {
  constexpr std::size_t kAllocations = 5 * 16;
  const std::size_t weights = features.numeric().size() + features.categorical().size();
  return sizeof(LeafStatistics) + kAllocations +
         features.numeric_pairs() * sizeof(NumericObserver) +
         features.slot_capacity() * sizeof(Cells) +
         (model == LeafModel::kLogistic ? weights * sizeof(Weight) : 0);
}

double Leaf::frequency() const {
  const double rows = counts.total();
  return rows > 0 ? counts.with_label(1) / rows : 0.5;
}

// Multiplies odds rather than adding their logarithms, which would take most of a row's time.
double Leaf::naive_bayes(const Row& row) const {
  const Observers& observers = statistics->observers;
  if (!has_both_labels(observers.counts)) return frequency();
  double twice_log_odds = 0;
  double squared_odds = 1;
  const auto multiply = [&](double factor) {
    squared_odds *= factor;
    if (squared_odds > 1e100 || squared_odds < 1e-100) {
      twice_log_odds += std::log(squared_odds);
      squared_odds = 1;
    }
  };
  // Under 1e12 rows, a likelihood lies between 1 and 1e12 and a precision ratio within 1e24 of 1,
  // so eight of either cannot overflow.
  constexpr std::size_t kBlock = 8;
  Pair distance = 0.0;
  for (std::size_t start = 0; start < row.numbers.size(); start += kBlock) {
    Pair ratio = 1.0;
    for (std::size_t at = start; at < std::min(row.numbers.size(), start + kBlock); at += 2) {
      const NumberOdds odds = number_odds(observers.numeric[at / 2], &row.numbers[at]);
      distance = distance + odds.distance;
      ratio = ratio * odds.precision_ratio;
    }
    multiply(ratio.first() * ratio.second());
  }
  const Likelihoods likelihoods(observers.counts);
  for (std::size_t start = 0; start < row.slots.size(); start += kBlock) {
    Pair product = 1.0;
    for (std::size_t at = start; at < std::min(row.slots.size(), start + kBlock); ++at) {
      product = product * likelihoods.of(observers.categories[row.slots[at]]);
    }
    const double odds = product.second() / product.first();
    multiply(odds * odds);
  }
  twice_log_odds += distance.first() + distance.second();
  const double yes = counts.with_label(1) * std::sqrt(squared_odds);
  return yes / (yes + counts.with_label(0) * std::exp(-twice_log_odds / 2));
}

double Leaf::logistic(const Row& row, std::vector<double>& log_odds) const {
  const Observers& observers = statistics->observers;
  const Weights& weights = statistics->weights;
  log_odds.assign(1 + weights.numeric.size() + weights.categorical.size(), 0);
  double* input = log_odds.data();
  *input = std::log((counts.with_label(1) + 1) / (counts.with_label(0) + 1));
  double sum = weights.bias.value + weights.prior.value * *input++;
  if (!has_both_labels(observers.counts)) return sigmoid(sum);

  const auto add = [&](const Weight& weight, double value) {
    *input = std::clamp(value, -kMaxLogOdds, kMaxLogOdds);
    sum += weight.value * *input++;
  };
  for (std::size_t at = 0; at < row.numbers.size(); at += 2) {
    const auto [ratio, distance] = number_odds(observers.numeric[at / 2], &row.numbers[at]);
    add(weights.numeric[at], (std::log(ratio.first()) + distance.first()) / 2);
    if (at + 1 == weights.numeric.size()) break;
    add(weights.numeric[at + 1], (std::log(ratio.second()) + distance.second()) / 2);
  }
  const Likelihoods likelihoods(observers.counts);
  for (std::size_t at = 0; at < row.slots.size(); ++at) {
    const Pair likelihood = likelihoods.of(observers.categories[row.slots[at]]);
    add(weights.categorical[at], std::log(likelihood.second() / likelihood.first()));
  }
  return sigmoid(sum);
}

void Leaf::estimate(const Row& row, LeafModel model, Estimate& out) const {
  if (!statistics || model == LeafModel::kMajority) {
    out.probability = frequency();
  } else if (model == LeafModel::kLogistic) {
    out.probability = logistic(row, out.log_odds);
  } else {
    out.bayes = naive_bayes(row);
    out.probability = statistics->bayes_lead < 0 ? frequency() : out.bayes;
  }
}

void Leaf::learn(const Row& row, int label, int group, LeafModel model, const Estimate& estimate) {
  if (statistics) {
    if (model == LeafModel::kAdaptiveBayes) {
      const int majority = counts.with_label(1) > counts.with_label(0);
      const int bayes = estimate.bayes > 0.5;
      statistics->bayes_lead += (bayes == label) - (majority == label);
    } else if (model == LeafModel::kLogistic) {
      const double error = estimate.probability - label;
      const double* input = estimate.log_odds.data();
      Weights& weights = statistics->weights;
      descend(weights.bias, error);
      descend(weights.prior, error * *input++);
      for (Weight& weight : weights.numeric) descend(weight, error * *input++);
      for (Weight& weight : weights.categorical) descend(weight, error * *input++);
    }
    statistics->observers.add(row, label, group);
  }
  counts.at[Cells::index(label, group)] += 1;
  mistakes += static_cast<int>(estimate.probability > 0.5) != label;
}

double Leaf::group_share(double probability, double overall_share) const {
  const double at_leaf = (counts.in_group(1) + overall_share) / (counts.total() + 1);
  const Band& band = bands[band_of(probability)];
  return (band.in_group_one + kBandPriorRows * at_leaf) / (band.rows + kBandPriorRows);
}

void Leaf::count_group(double probability, int group) {
  Band& band = bands[band_of(probability)];
  band.rows += 1;
  band.in_group_one += group;
  if (band.rows >= kBandMemory) band = {band.rows / 2, band.in_group_one / 2};
}

}  // namespace paritree::stream
