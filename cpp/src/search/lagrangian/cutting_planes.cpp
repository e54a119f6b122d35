#include "search/lagrangian/cutting_planes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace paritree {
namespace {

constexpr double kTiny = 1e-11;

// Maximises x[0] over x >= 0, where each row is its coefficients and then a limit of 0 or more.
std::vector<double> simplex(std::vector<std::vector<double>> rows) {
  const std::size_t n = rows[0].size() - 1;
  const std::size_t m = rows.size();
  std::vector<std::size_t> outside(n), inside(m);
  std::iota(outside.begin(), outside.end(), 0);
  std::iota(inside.begin(), inside.end(), n);
  rows.emplace_back(n + 1, 0.0);
  rows[m][0] = -1;
  for (std::size_t step = 0; step < 4 * (n + m); ++step) {
    const std::size_t column =
        std::min_element(rows[m].begin(), rows[m].end() - 1) - rows[m].begin();
    if (rows[m][column] > -kTiny) break;
    std::size_t pivot = m;
    for (std::size_t i = 0; i < m; ++i) {
      if (rows[i][column] <= kTiny) continue;
      if (pivot == m || rows[i][n] * rows[pivot][column] < rows[pivot][n] * rows[i][column])
        pivot = i;
    }
    if (pivot == m) break;
    const double inverse = 1 / std::exchange(rows[pivot][column], 1.0);
    for (double& entry : rows[pivot]) entry *= inverse;
    for (std::size_t i = 0; i <= m; ++i) {
      if (i == pivot) continue;
      const double factor = std::exchange(rows[i][column], 0.0);
      for (std::size_t j = 0; j <= n; ++j) rows[i][j] -= factor * rows[pivot][j];
    }
    std::swap(outside[column], inside[pivot]);
  }
  std::vector<double> x(n, 0);
  for (std::size_t i = 0; i < m; ++i) {
    if (inside[i] < n && rows[i][n] > kTiny) x[inside[i]] = rows[i][n];
  }
  return x;
}

}  // namespace

CuttingPlaneModel::CuttingPlaneModel(const std::vector<CandidatePtr>& trees,
                                     const ConstraintBasis& basis, Cost total_cost)
    : n_constraints_(basis.n_constraints()),
      unit_(static_cast<double>(std::max<Cost>(1, total_cost))) {
  std::vector<std::vector<std::int64_t>> activities;
  for (const CandidatePtr& tree : trees) {
    activities.push_back(basis.activity(tree->selected));
    objectives_.push_back(static_cast<double>(tree->objective) / unit_);
  }
  std::vector<std::pair<double, int>> broken;  // minus the worst excess
  for (int index = 0; index < n_constraints_; ++index) {
    double worst = 0;
    for (const auto& activity : activities)
      worst = std::max(worst, basis.excess(index, activity.data()));
    if (worst > 0) broken.emplace_back(-worst, index);
  }
  std::sort(broken.begin(), broken.end());
  for (std::size_t i = 0; i < std::min(broken.size(), tuning::kMostActive); ++i)
    active_.push_back(broken[i].second);
  for (const auto& activity : activities) {
    excess_.emplace_back();
    for (const int index : active_) excess_.back().push_back(basis.excess(index, activity.data()));
  }
}

double CuttingPlaneModel::value(const Multipliers& multipliers) const {
  // A multiplier on a constraint that no known tree breaks can only lose.
  double idle = sum(multipliers);
  for (const int index : active_) idle -= multipliers[index];
  double least = std::numeric_limits<double>::max();
  for (std::size_t tree = 0; tree < objectives_.size(); ++tree) {
    double relaxed = objectives_[tree] * unit_ - idle;
    for (std::size_t i = 0; i < active_.size(); ++i)
      relaxed += multipliers[active_[i]] * excess_[tree][i];
    least = std::min(least, relaxed);
  }
  return least;
}

Multipliers CuttingPlaneModel::best() const {
  Multipliers multipliers(n_constraints_, 0);
  if (active_.empty()) return multipliers;
  std::vector<std::vector<double>> rows;
  for (std::size_t tree = 0; tree < objectives_.size(); ++tree) {
    rows.push_back({1});
    for (const double excess : excess_[tree]) rows.back().push_back(-excess);
    rows.back().push_back(objectives_[tree]);
  }
  // The cap on the multipliers' sum keeps every relaxed cost within 64 bits.
  rows.emplace_back(active_.size() + 2, 1.0);
  rows.back().front() = 0;
  rows.back().back() = std::min(4096.0, 0x1p57 / unit_);
  const double cap = rows.back().back();
  const std::vector<double> x = simplex(std::move(rows));
  const double shrink = std::min(1.0, cap / std::max(kTiny, sum(x) - x[0]));
  for (std::size_t i = 0; i < active_.size(); ++i)
    multipliers[active_[i]] = x[i + 1] * shrink * unit_;
  return multipliers;
}

TrustRegion::TrustRegion(Multipliers start, Cost total_cost)
    : centre_(std::move(start)),
      centre_value_(std::numeric_limits<double>::lowest()),
      radius_(sum(centre_) > 0 ? 0.4 * sum(centre_) : static_cast<double>(total_cost) + 1) {}

Multipliers TrustRegion::propose(const Multipliers& target) {
  double distance = 0;
  for (std::size_t i = 0; i < target.size(); ++i) distance += std::abs(target[i] - centre_[i]);
  clipped_ = distance > radius_;
  if (!clipped_) return target;
  Multipliers multipliers = centre_;
  for (std::size_t i = 0; i < target.size(); ++i)
    multipliers[i] += (target[i] - centre_[i]) * radius_ / distance;
  return multipliers;
}

void TrustRegion::report(const Multipliers& multipliers, double value) {
  if (value > centre_value_) {
    centre_ = multipliers;
    centre_value_ = value;
    if (clipped_) radius_ *= 2;
  } else if (clipped_) {
    radius_ *= 0.6;
  }
}

}  // namespace paritree
