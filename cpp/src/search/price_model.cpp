#include "search/price_model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace paritree {
namespace {

constexpr std::size_t kMostActive = 256;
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

double sum(const Prices& prices) { return std::accumulate(prices.begin(), prices.end(), 0.0); }

}  // namespace

PriceModel::PriceModel(const std::vector<CandidatePtr>& trees, const Limits& limits,
                       Cost total_cost)
    : n_constraints_(limits.n_constraints()),
      unit_(static_cast<double>(std::max<Cost>(1, total_cost))) {
  std::vector<std::vector<std::int64_t>> usages;
  for (const CandidatePtr& tree : trees) {
    usages.push_back(limits.usage(tree->selected));
    objectives_.push_back(static_cast<double>(tree->objective) / unit_);
  }
  std::vector<std::pair<double, int>> broken;  // minus the worst excess
  for (int index = 0; index < n_constraints_; ++index) {
    double worst = 0;
    for (const auto& usage : usages) worst = std::max(worst, limits.excess(index, usage.data()));
    if (worst > 0) broken.emplace_back(-worst, index);
  }
  std::sort(broken.begin(), broken.end());
  for (std::size_t i = 0; i < std::min(broken.size(), kMostActive); ++i)
    active_.push_back(broken[i].second);
  for (const auto& usage : usages) {
    excess_.emplace_back();
    for (const int index : active_) excess_.back().push_back(limits.excess(index, usage.data()));
  }
}

double PriceModel::value(const Prices& prices) const {
  // A price on a constraint that no known tree breaks can only lose.
  double idle = sum(prices);
  for (const int index : active_) idle -= prices[index];
  double least = std::numeric_limits<double>::max();
  for (std::size_t tree = 0; tree < objectives_.size(); ++tree) {
    double priced = objectives_[tree] * unit_ - idle;
    for (std::size_t i = 0; i < active_.size(); ++i)
      priced += prices[active_[i]] * excess_[tree][i];
    least = std::min(least, priced);
  }
  return least;
}

Prices PriceModel::best() const {
  Prices prices(n_constraints_, 0);
  if (active_.empty()) return prices;
  std::vector<std::vector<double>> rows;
  for (std::size_t tree = 0; tree < objectives_.size(); ++tree) {
    rows.push_back({1});
    for (const double excess : excess_[tree]) rows.back().push_back(-excess);
    rows.back().push_back(objectives_[tree]);
  }
  // The cap on the prices' sum keeps every priced cost within 64 bits.
  rows.emplace_back(active_.size() + 2, 1.0);
  rows.back().front() = 0;
  rows.back().back() = std::min(4096.0, 0x1p57 / unit_);
  const double cap = rows.back().back();
  const std::vector<double> x = simplex(std::move(rows));
  const double shrink = std::min(1.0, cap / std::max(kTiny, sum(x) - x[0]));
  for (std::size_t i = 0; i < active_.size(); ++i) prices[active_[i]] = x[i + 1] * shrink * unit_;
  return prices;
}

PriceWalk::PriceWalk(Prices start, Cost total_cost)
    : centre_(std::move(start)),
      centre_value_(std::numeric_limits<double>::lowest()),
      radius_(sum(centre_) > 0 ? 0.4 * sum(centre_) : static_cast<double>(total_cost) + 1) {}

Prices PriceWalk::propose(const Prices& target) {
  double distance = 0;
  for (std::size_t i = 0; i < target.size(); ++i) distance += std::abs(target[i] - centre_[i]);
  clipped_ = distance > radius_;
  if (!clipped_) return target;
  Prices prices = centre_;
  for (std::size_t i = 0; i < target.size(); ++i)
    prices[i] += (target[i] - centre_[i]) * radius_ / distance;
  return prices;
}

void PriceWalk::report(const Prices& prices, double value) {
  if (value > centre_value_) {
    centre_ = prices;
    centre_value_ = value;
    if (clipped_) radius_ *= 2;
  } else if (clipped_) {
    radius_ *= 0.6;
  }
}

}  // namespace paritree
