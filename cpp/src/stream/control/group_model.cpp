#include "stream/control/group_model.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace paritree::stream {
namespace {

constexpr double kGroupLearningRate = 0.1;
constexpr double kCaution = 5;  // slows a coefficient's first steps
constexpr double kMaxDeviations = 3;
constexpr double kSlopeMemory = 4000;  // rows

inline Guess::Input input_of(std::size_t first, double value, const GroupModel::Moments& moments) {
  if (std::isnan(value)) return {first + 2, 1};
  const Pair z = (value - moments.mean) * rough_inverse_root(Pair(moments.variance));
  return {first + (value > moments.mean), std::min(std::abs(z.first()), kMaxDeviations)};
}

// (1 + x / 256)^256, which serves as well as the exponential in a third of its time.
inline Pair rough_exp(Pair x) {
  Pair power = 1.0 + greater(lesser(x, 30.0), -30.0) * (1.0 / 256);
  for (int step = 0; step < 8; ++step) power = power * power;
  return power;
}

inline double sum_of_lanes(const std::vector<Lanes>& pairs) {
  double sum = 0;
  for (const Pair pair : pairs) sum += pair.sum();
  return sum;
}

}  // namespace

PARITREE_STREAM_CLONED void GroupModel::guess(const Row& row, double probability,
                                              Guess& out) const {
  out.inputs.resize(1 + moments.size());
  out.inputs[0] = {0, 1};
  out.inputs[1] = input_of(1, probability, moments[0]);
  for (std::size_t at = 1; at < moments.size(); ++at)
    out.inputs[1 + at] = input_of(1 + kInputsPerNumber * at, row.numbers[at - 1], moments[at]);
  const std::size_t pairs = rows.size();
  out.lift.resize(pairs);
  for (std::size_t pair = 0; pair < pairs; ++pair) {
    // Two sums, since each addition waits for the one before it.
    Pair score = 0.0;
    Pair other = 0.0;
    const auto add = [&](Pair term) { score = std::exchange(other, score + term); };
    for (const std::int32_t slot : row.slots) add(categorical[slot * pairs + pair].value);
    for (const auto& [at, value] : out.inputs) add(Pair(numeric[at * pairs + pair].value) * value);
    (rows[pair] * rough_exp(score + other)).store(out.lift[pair]);
  }
  const Pair totals(sum_of_lanes(out.lift), sum_of_lanes(rows));
  const Pair scale = (1.0 / totals).or_zero(totals > 0.0);
  for (std::size_t pair = 0; pair < pairs; ++pair)
    (Pair(out.lift[pair]) * scale.first() - Pair(rows[pair]) * scale.second())
        .store(out.lift[pair]);
}

double GroupModel::calibration_slope() const {
  return std::clamp(products / (squares + 1), 0.0, 1.0);
}

PARITREE_STREAM_CLONED void GroupModel::learn(const Row& row, const Guess& guess, int group,
                                              double kept) {
  const std::size_t pairs = rows.size();
  const double all = sum_of_lanes(rows);
  for (double* sum : {&products, &squares}) *sum *= 1 - 1 / kSlopeMemory;
  for (std::size_t pair = 0; pair < pairs; ++pair) {
    const Pair own(2 * static_cast<int>(pair) == group, 2 * static_cast<int>(pair) + 1 == group);
    const Pair lift = guess.lift[pair];
    const Pair surprise = all > 0 ? own - Pair(rows[pair]) / all : 0.0;
    (Pair(rows[pair]) * kept + own).store(rows[pair]);
    products += (lift * surprise).sum();
    squares += (lift * lift).sum();
    const auto descend = [=](Coefficients& weights, Pair gradient) {
      const Pair history = Pair(weights.squares) * kept + (1 - kept + gradient * gradient);
      history.store(weights.squares);
      const Pair step = kGroupLearningRate * gradient * rough_inverse_root(history + kCaution);
      (weights.value - step).store(weights.value);
    };
    const Pair error = lift - surprise;
    Coefficients* const by_input = numeric.data() + pair;
    Coefficients* const by_slot = categorical.data() + pair;
    for (const auto& [at, value] : guess.inputs) descend(by_input[at * pairs], error * value);
    for (const std::int32_t slot : row.slots) descend(by_slot[slot * pairs], error);
  }
}

void GroupModel::measure(const Row& row, double probability, double kept) {
  for (std::size_t at = 0; at < moments.size(); ++at) {
    const double value = at == 0 ? probability : row.numbers[at - 1];
    if (std::isnan(value)) continue;
    Moments& own = moments[at];
    own.rows = kept * own.rows + 1;
    const double step = value - own.mean;
    const double share = 1 / own.rows;
    own.mean += share * step;
    own.variance = (1 - share) * (own.variance + share * step * step);
  }
}

void GroupModel::extend(const Features& features, std::size_t groups) {
  const std::size_t pairs = (groups + 1) / 2;
  resize_exactly(moments, 1 + features.numeric().size());
  grow(numeric, rows.size(), 1 + kInputsPerNumber * moments.size(), pairs);
  grow(categorical, rows.size(), features.slot_capacity(), pairs);
  resize_exactly(rows, pairs);
}

std::size_t GroupModel::bytes() const {
  return moments.size() * sizeof(Moments) +
         (numeric.size() + categorical.size()) * sizeof(Coefficients);
}

}  // namespace paritree::stream
