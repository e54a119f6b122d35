#include "stream/tree/leaf.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace paritree::stream {
namespace {

// Each category starts with this many rows at the leaf's own class shares, so that a rare one
// is weak evidence and an unseen one is none.
constexpr double kPriorRows = 4;
constexpr double kLearningRate = 0.1;
constexpr double kMaxLogOdds = 4;

// The likelihoods of a category under labels 0 and 1, up to a common factor.
class Likelihoods {
 public:
  Likelihoods(const Observers& observers, Pair seen, double divisor = 1)
      : categories_(observers.categories.data()),
        scale_(seen.sum() / (seen * divisor)),
        prior_(kPriorRows / divisor) {}

  Pair of(std::size_t slot, std::size_t groups) const {
    const Lanes* cells = categories_ + slot * groups;
    const Pair rows = groups == 2 ? Pair(cells[0]) + cells[1] : by_label({cells, groups});
    return rows * scale_ + prior_;
  }

 private:
  const Lanes* categories_;
  Pair scale_;
  Pair prior_;
};

// For two numbers. The log-odds of each are (log(precision_ratio) + distance) / 2.
struct NumberOdds {
  Pair precision_ratio;
  Pair distance;
};

inline NumberOdds number_odds(const std::array<Gaussians, 2>& by_label, const double* numbers) {
  const auto& [no, yes] = by_label;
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

bool has_both_labels(Pair rows) { return rows.first() > 0 && rows.second() > 0; }

// Read as an integer, a positive double is its binary logarithm, to within 0.09 and a constant.
double rough_log_ratio(double above, double below) {
  const auto apart = std::bit_cast<std::int64_t>(above) - std::bit_cast<std::int64_t>(below);
  return static_cast<double>(apart) * (std::numbers::ln2 / 0x1p52);
}

// Twice the log-odds by naive Bayes, to within 0.06; or 0 if a product leaves the range of doubles.
double rough_bayes(const Observers& observers, const Row& row, Pair rows, std::size_t groups) {
  const Pair seen = by_label({observers.counts.data(), groups});
  if (!has_both_labels(seen)) return 0;
  // No factor is above 1, so an underflow on the way shows at the end.
  const Likelihoods likelihoods(observers, seen, seen.sum() + kPriorRows);
  Pair distance = 0.0;
  Pair ratio = 1.0;
  Pair least = 1.0;
  const double* numbers = row.numbers.data();
  for (const auto& gaussians : observers.by_label) {
    const NumberOdds odds = number_odds(gaussians, numbers);
    distance = distance + odds.distance;
    ratio = ratio * odds.precision_ratio;
    least = lesser(ratio, least);
    numbers += 2;
  }
#pragma GCC unroll 4
  for (const std::int32_t slot : row.slots) rows = rows * likelihoods.of(slot, groups);
  const Pair halves = ratio * rows.second();
  const double above = halves.first() * halves.second();
  if ((Pair(1e-70) > lesser(least, rows)).any() || !(above < 1e300)) return 0;
  return distance.sum() + rough_log_ratio(above, rows.first() * rows.first());
}

double sigmoid(double log_odds) { return 1 / (1 + std::exp(-log_odds)); }

void descend(Weight& one, Weight& other, Pair gradient) {
  const Pair squares = Pair(one.squares, other.squares) + gradient * gradient;
  const Pair value = Pair(one.value, other.value) - kLearningRate * gradient / root(squares);
  one = {value.first(), squares.first()};
  other = {value.second(), squares.second()};
}

void descend(std::vector<Weight>& weights, const double* inputs, double error) {
  for (std::size_t at = 0; at < weights.size(); at += 2) {
    const std::size_t next = std::min(at + 1, weights.size() - 1);
    descend(weights[at], weights[next], error * Pair(inputs[at], inputs[next]));
  }
}

}  // namespace

Tally Tally::of(Cells cells) {
  Tally tally{{cells[0]}};
  stream::by_label(cells.subspan(1)).store(tally.rows[1]);
  return tally;
}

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
  // The struct and the allocator's headers. What they take beyond this is charged to the leaf.
  constexpr std::size_t kFixed = 232;
  const std::size_t weights = features.numeric().size() + features.categorical().size();
  return kFixed + Observers::bytes(features) +
         (model == LeafModel::kLogistic ? weights * sizeof(Weight) : 0);
}

double Leaf::frequency() const {
  const Pair rows = counts.by_label();
  return rows.sum() > 0 ? rows.second() / rows.sum() : 0.5;
}

// Multiplies odds rather than adding their logarithms, which would take most of a row's time.
[[gnu::noinline]] double Leaf::naive_bayes(const Row& row) const {
  const Observers& observers = statistics->observers;
  const Pair seen = by_label(observers.counts);
  if (!has_both_labels(seen)) return frequency();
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
      const NumberOdds odds = number_odds(observers.by_label[at / 2], &row.numbers[at]);
      distance = distance + odds.distance;
      ratio = ratio * odds.precision_ratio;
    }
    multiply(ratio.first() * ratio.second());
  }
  const Likelihoods likelihoods(observers, seen);
  for (std::size_t start = 0; start < row.slots.size(); start += kBlock) {
    Pair product = 1.0;
    for (std::size_t at = start; at < std::min(row.slots.size(), start + kBlock); ++at) {
      product = product * likelihoods.of(row.slots[at], observers.groups());
    }
    const double odds = product.second() / product.first();
    multiply(odds * odds);
  }
  twice_log_odds += distance.first() + distance.second();
  const Pair rows = counts.by_label();
  const double yes = rows.second() * std::sqrt(squared_odds);
  return yes / (yes + rows.first() * std::exp(-twice_log_odds / 2));
}

[[gnu::noinline]] double Leaf::logistic(const Row& row, std::vector<double>& log_odds) const {
  const Observers& observers = statistics->observers;
  const Weights& weights = statistics->weights;
  log_odds.assign(1 + weights.numeric.size() + weights.categorical.size(), 0);
  double* input = log_odds.data();
  const Pair rows = counts.by_label() + 1.0;
  *input = std::log(rows.second() / rows.first());
  double sum = weights.bias.value + weights.prior.value * *input++;
  const Pair seen = by_label(observers.counts);
  if (!has_both_labels(seen)) return sigmoid(sum);

  const auto add = [&](const Weight& weight, double value) {
    *input = std::clamp(value, -kMaxLogOdds, kMaxLogOdds);
    sum += weight.value * *input++;
  };
  for (std::size_t at = 0; at < row.numbers.size(); at += 2) {
    const auto [ratio, distance] = number_odds(observers.by_label[at / 2], &row.numbers[at]);
    add(weights.numeric[at], (std::log(ratio.first()) + distance.first()) / 2);
    if (at + 1 == weights.numeric.size()) break;
    add(weights.numeric[at + 1], (std::log(ratio.second()) + distance.second()) / 2);
  }
  const Likelihoods likelihoods(observers, seen);
  for (std::size_t at = 0; at < row.slots.size(); ++at) {
    const Pair likelihood = likelihoods.of(row.slots[at], observers.groups());
    add(weights.categorical[at], std::log(likelihood.second() / likelihood.first()));
  }
  return sigmoid(sum);
}

PARITREE_STREAM_CLONED void Leaf::estimate(const Row& row, LeafModel model, Precision precision,
                                           Estimate& out) const {
  if (!statistics || model == LeafModel::kMajority) {
    out.probability = frequency();
  } else if (model == LeafModel::kLogistic) {
    out.probability = logistic(row, out.log_odds);
  } else {
    const Observers& observers = statistics->observers;
    const auto roughly = [&](auto groups) {
      return rough_bayes(observers, row, counts.by_label(), groups);
    };
    const double rough = precision == Precision::kSide ? observers.with_groups(roughly) : 0;
    out.bayes = std::abs(rough) > 0.07 ? rough > 0 : naive_bayes(row);
    // Without a branch, which would follow the leaves and so be unpredictable.
    const Mask leads = Pair(statistics->bayes_lead) >= 0.0;
    out.probability = where(leads, Pair(out.bayes), frequency()).first();
  }
}

PARITREE_STREAM_CLONED void Leaf::learn(const Row& row, int label, int group, LeafModel model,
                                        const Estimate& estimate) {
  if (statistics) {
    statistics->observers.add(row, label, group);
    if (model == LeafModel::kAdaptiveBayes) {
      const Pair rows = counts.by_label();
      const int majority = rows.second() > rows.first();
      const int bayes = estimate.bayes > 0.5;
      statistics->bayes_lead += (bayes == label) - (majority == label);
    } else if (model == LeafModel::kLogistic) {
      const double error = estimate.probability - label;
      const double* input = estimate.log_odds.data();
      Weights& weights = statistics->weights;
      descend(weights.bias, weights.prior, error * Pair(1, input[0]));
      descend(weights.numeric, input + 1, error);
      descend(weights.categorical, input + 1 + weights.numeric.size(), error);
    }
  }
  Lanes& own = counts.rows[group > 0];
  (own + Pair(1 - label, label)).store(own);
  mistakes += static_cast<int>(estimate.probability > 0.5) ^ label;
}

}  // namespace paritree::stream
