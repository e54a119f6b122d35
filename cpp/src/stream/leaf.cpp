#include "stream/leaf.hpp"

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

// The likelihood of label 1 over that of label 0, for a category.
class CategoryOdds {
 public:
  explicit CategoryOdds(const Cells& counts)
      : scale_{counts.total() / counts.with_label(0), counts.total() / counts.with_label(1)} {}

  double likelihood(const Cells& category, int label) const {
    return category.with_label(label) * scale_[label] + kPriorRows;
  }

 private:
  std::array<double, 2> scale_;
};

// The log-odds of a number are (log(precision_ratio) + distance) / 2.
struct NumberOdds {
  double precision_ratio = 1;
  double distance = 0;
};

inline NumberOdds number_odds(const NumericObserver& observer, double value) {
  const auto& [no, yes] = observer.by_label;
  const double apart = yes.mean - no.mean;
  // Each label's variance gets one row of this spread, so a constant label still has a density.
  const double spread = no.squares + yes.squares + apart * apart;
  if (std::isnan(value) || no.rows == 0 || yes.rows == 0 || spread < 1e-60) return {};
  const double rows = no.rows + yes.rows;
  const double no_precision = rows * no.rows / (rows * no.squares + spread);
  const double yes_precision = rows * yes.rows / (rows * yes.squares + spread);
  const double from_no = value - no.mean;
  const double from_yes = value - yes.mean;
  return {yes_precision / no_precision,
          no_precision * from_no * from_no - yes_precision * from_yes * from_yes};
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
         features.numeric().size() * sizeof(NumericObserver) +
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
  const NumericObserver* observer = observers.numeric.data();
  for (const double value : row.numbers) {
    const NumberOdds odds = number_odds(*observer++, value);
    twice_log_odds += odds.distance;
    multiply(odds.precision_ratio);
  }
  // A likelihood lies between 1 and 1e12 for any stream under 1e12 rows, so eight cannot overflow.
  constexpr std::size_t kBlock = 8;
  const CategoryOdds odds(observers.counts);
  for (std::size_t start = 0; start < row.slots.size(); start += kBlock) {
    double no = 1;
    double yes = 1;
    for (std::size_t at = start; at < std::min(row.slots.size(), start + kBlock); ++at) {
      const Cells& category = observers.categories[row.slots[at]];
      no *= odds.likelihood(category, 0);
      yes *= odds.likelihood(category, 1);
    }
    multiply((yes / no) * (yes / no));
  }
  const double yes = counts.with_label(1) * std::sqrt(squared_odds);
  return yes / (yes + counts.with_label(0) * std::exp(-twice_log_odds / 2));
}

double Leaf::logistic(const Row& row, std::vector<double>& log_odds) const {
  const Observers& observers = statistics->observers;
  const Weights& weights = statistics->weights;
  log_odds.assign(1 + row.numbers.size() + row.slots.size(), 0);
  double* input = log_odds.data();
  *input = std::log((counts.with_label(1) + 1) / (counts.with_label(0) + 1));
  double sum = weights.bias.value + weights.prior.value * *input++;
  if (!has_both_labels(observers.counts)) return sigmoid(sum);

  const auto add = [&](const Weight& weight, double value) {
    *input = std::clamp(value, -kMaxLogOdds, kMaxLogOdds);
    sum += weight.value * *input++;
  };
  for (std::size_t at = 0; at < row.numbers.size(); ++at) {
    const NumberOdds odds = number_odds(observers.numeric[at], row.numbers[at]);
    add(weights.numeric[at], (std::log(odds.precision_ratio) + odds.distance) / 2);
  }
  const CategoryOdds odds(observers.counts);
  for (std::size_t at = 0; at < row.slots.size(); ++at) {
    const Cells& category = observers.categories[row.slots[at]];
    add(weights.categorical[at],
        std::log(odds.likelihood(category, 1) / odds.likelihood(category, 0)));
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
