#include "stream/control/group_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace paritree::stream {
namespace {

constexpr double kGroupLearningRate = 0.1;
constexpr double kCaution = 5;  // slows a coefficient's first steps
constexpr double kMaxDeviations = 3;
constexpr double kTrustMemory = 4000;  // rows

Guess::Input input_of(std::size_t number, double value, const GroupModel::Moments& moments) {
  const std::size_t first = 1 + GroupModel::kInputsPerNumber * number;
  if (std::isnan(value)) return {first + 2, 1};
  const double z = moments.variance > 0 ? (value - moments.mean) / std::sqrt(moments.variance) : 0;
  return {first + (z > 0), std::min(std::abs(z), kMaxDeviations)};
}

void add(GroupModel::Moments& moments, double value, double kept) {
  if (std::isnan(value)) return;
  moments.rows = kept * moments.rows + 1;
  const double step = value - moments.mean;
  const double share = 1 / moments.rows;
  moments.mean += share * step;
  moments.variance = (1 - share) * (moments.variance + share * step * step);
}

}  // namespace

void GroupModel::guess(const Row& row, double probability, Guess& out) const {
  out.inputs.resize(1 + moments.size());
  out.inputs[0] = {0, 1};
  for (std::size_t at = 0; at < moments.size(); ++at) {
    out.inputs[1 + at] = input_of(at, at == 0 ? probability : row.numbers[at - 1], moments[at]);
  }
  const std::size_t groups = rows.size();
  out.lift.resize(groups);
  for (std::size_t group = 0; group < groups; ++group) {
    double score = 0;
    for (const auto& [at, value] : out.inputs) score += numeric[at * groups + group].value * value;
    for (const std::int32_t slot : row.slots) score += categorical[slot * groups + group].value;
    out.lift[group] = rows[group] * std::exp(std::clamp(score, -30.0, 30.0));
  }
  const double all = std::accumulate(rows.begin(), rows.end(), 0.0);
  const double odds = std::accumulate(out.lift.begin(), out.lift.end(), 0.0);
  for (std::size_t group = 0; group < groups; ++group) {
    out.lift[group] = odds > 0 ? out.lift[group] / odds - rows[group] / all : 0;
  }
}

double GroupModel::trust() const { return std::clamp(agreement / (boldness + 1), 0.0, 1.0); }

double GroupModel::insight() const { return trust() * agreement / (variance + 1); }

void GroupModel::learn(const Row& row, double probability, const Guess& guess, int group,
                       double kept) {
  const std::size_t groups = rows.size();
  const double all = std::accumulate(rows.begin(), rows.end(), 0.0);
  agreement *= 1 - 1 / kTrustMemory;
  boldness *= 1 - 1 / kTrustMemory;
  variance *= 1 - 1 / kTrustMemory;
  for (std::size_t each = 0; all > 0 && each < guess.lift.size(); ++each) {
    const double lift = guess.lift[each];
    const double surprise = (static_cast<int>(each) == group) - rows[each] / all;
    agreement += lift * surprise;
    boldness += lift * lift;
    variance += surprise * surprise;
    const auto descend = [&](Coefficient& weight, double value) {
      const double gradient = (lift - surprise) * value;
      weight.squares = 1 + kept * (weight.squares - 1) + gradient * gradient;
      weight.value -= kGroupLearningRate * gradient / std::sqrt(weight.squares + kCaution);
    };
    for (const auto& [at, value] : guess.inputs) descend(numeric[at * groups + each], value);
    for (const std::int32_t slot : row.slots) descend(categorical[slot * groups + each], 1);
  }
  for (double& count : rows) count *= kept;
  rows[group] += 1;
  for (std::size_t at = 0; at < moments.size(); ++at) {
    add(moments[at], at == 0 ? probability : row.numbers[at - 1], kept);
  }
}

void GroupModel::extend(const Features& features, std::size_t groups) {
  resize_exactly(moments, 1 + features.numeric().size());
  grow(numeric, rows.size(), 1 + kInputsPerNumber * moments.size(), groups);
  grow(categorical, rows.size(), features.slot_capacity(), groups);
  resize_exactly(rows, groups);
}

std::size_t GroupModel::bytes() const {
  return moments.size() * sizeof(Moments) +
         (numeric.size() + categorical.size()) * sizeof(Coefficient);
}

}  // namespace paritree::stream
