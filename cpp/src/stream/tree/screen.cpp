#include "stream/tree/screen.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "stream/tree/splitter.hpp"

namespace paritree::stream {
namespace {

// The normal distribution function, by straight lines between 257 points from -4 to 4.
class RoughNormal {
 public:
  // Each line is within 3e-5 of the curve, and each tail holds 3.2e-5.
  static constexpr double kError = 1e-4;

  RoughNormal() {
    for (std::size_t at = 0; at < points_.size(); ++at) {
      const double z = static_cast<double>(at) / kPerUnit - kReach;
      points_[at] = 0.5 * std::erfc(-z / std::numbers::sqrt2);
    }
  }

  Pair operator()(Pair z) const {
    const Pair place = lesser(greater((z + kReach) * kPerUnit, 0.0), 2 * kReach * kPerUnit);
    const int first = static_cast<int>(place.first());
    const int second = static_cast<int>(place.second());
    const Pair below(points_[first], points_[second]);
    const Pair above(points_[first + 1], points_[second + 1]);
    return below + (above - below) * (place - Pair(first, second));
  }

 private:
  static constexpr double kReach = 4;
  static constexpr double kPerUnit = 32;

  std::array<double, 258> points_;
};

}  // namespace

bool numeric_gain_is_below(double gain, double scale, const Observers& observers,
                           std::uint32_t feature) {
  static const RoughNormal normal;
  const std::size_t lane = feature % 2;
  const Thresholds thresholds(observers, feature);
  std::array<Lanes, Thresholds::kCount> left{};  // by label
  std::array<Lanes, Thresholds::kCount> doubt{};
  Pair present = 0.0;
  for (std::size_t group = 0; group < observers.groups(); ++group) {
    const auto& no = observers.by_cell[observers.cell_index(group, 0, feature / 2)];
    const auto& yes = observers.by_cell[observers.cell_index(group, 1, feature / 2)];
    const auto both = [&](auto field) { return Pair((no.*field)[lane], (yes.*field)[lane]); };
    const Pair rows = both(&Gaussians::rows);
    const Pair mean = both(&Gaussians::mean);
    const Pair low = both(&BoundedGaussians::low);
    const Pair high = both(&BoundedGaussians::high);
    const Pair squares = both(&Gaussians::squares);
    const Pair per_deviation = root((rows - 1.0) / squares);
    // Values so close that their squares vanish are not worth a case of their own.
    if (((high > low) & (Pair(1e-200) >= squares)).any()) return false;
    present = present + rows;
    for (int step = 0; step < Thresholds::kCount; ++step) {
      const Pair threshold = thresholds[step];
      const Pair share = where(threshold >= high, 1.0, normal((threshold - mean) * per_deviation))
                             .or_zero(threshold >= low);
      (left[step] + rows * share).store(left[step]);
      greater(share * (1.0 - share), doubt[step]).store(doubt[step]);
    }
  }
  const double rows = present.sum();
  if (rows < total(observers.counts)) return false;  // gaps make more splits than these

  const double margins = present.first() * present.second();
  const double most = gain * std::numbers::ln2 * margins;
  // A split with a smaller side than kSmallestShare has no merit.
  const auto at_least = [&](double side) {
    return std::max(kSmallestShare * rows, side - RoughNormal::kError * rows);
  };
  for (int step = 0; step < Thresholds::kCount; ++step) {
    const auto [no, yes] = left[step];
    const double skew =
        std::abs(yes * present.first() - no * present.second()) + 2 * RoughNormal::kError * margins;
    const double weight = Pair(doubt[step]).sum() > 0.01 ? scale : 1;
    if (!(weight * skew * skew < most * at_least(no + yes) * at_least(rows - no - yes)))
      return false;
  }
  return true;
}

// Merging branches never raises chi-squared, so a branch for every category bounds the real split.
bool categorical_gain_is_below(double gain, const Observers& observers,
                               const std::vector<std::int32_t>& slots) {
  const Pair all = by_label(observers.counts);
  double sum = 0;
  for (const std::int32_t slot : slots) {
    const Pair rows = by_label(observers.category(slot));
    const double skew = rows.second() * all.first() - rows.first() * all.second();
    sum += skew * skew / std::max(1.0, rows.sum());
  }
  return sum < gain * std::numbers::ln2 * all.first() * all.second() * all.sum();
}

}  // namespace paritree::stream
