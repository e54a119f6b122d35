#include "stream/tree/splitter.hpp"

#include <algorithm>
#include <array>

namespace paritree::stream {
namespace {

constexpr int kThresholds = 10;
constexpr double kSmallestShare = 0.01;
// A branch for each rarer value would let an id-like column explain every label by chance.
constexpr double kRowsForBranch = 5;

// Keeps the best split and the second-best feature's merit. The null split, of merit 0, is
// entered first.
class Contest {
 public:
  Contest(const Observers& observers, Criterion criterion)
      : observers_(observers), merit_(criterion, observers.counts) {}

  void enter_numeric(std::uint32_t feature);
  void enter_categorical(std::uint32_t feature, const std::vector<std::int32_t>& slots);

  double ceiling() const { return merit_.ceiling(); }
  double best() const { return best_; }
  double lead() const { return best_ - second_; }
  Candidate& winner() { return winner_; }

 private:
  double score(std::span<const Cells> branches) const {
    const double smallest = kSmallestShare * observers_.counts.total();
    const auto large = [&](const Cells& branch) { return branch.total() > smallest; };
    return std::count_if(branches.begin(), branches.end(), large) < 2 ? 0 : merit_(branches);
  }

  // Merits within rounding error are a tie, and the earlier split keeps its place.
  static bool beats(double merit, double other) { return merit > other + kNoGain; }

  void enter(double merit) {
    if (beats(merit, best_)) {
      second_ = best_;
      best_ = merit;
      std::swap(winner_, entrant_);
    } else {
      second_ = std::max(second_, merit);
    }
  }

  const Observers& observers_;
  Merit merit_;
  double best_ = 0;
  double second_ = 0;
  Candidate winner_;
  Candidate entrant_;
};

void Contest::enter_numeric(std::uint32_t feature) {
  const auto& by_cell = observers_.numeric[feature / 2].by_cell;
  const std::size_t lane = feature % 2;
  Cells present;
  double low = kMaxMagnitude;
  double high = -kMaxMagnitude;
  for (int cell = 0; cell < 4; ++cell) {
    present.at[cell] = by_cell[cell].rows[lane];
    low = std::min(low, by_cell[cell].low[lane]);
    high = std::max(high, by_cell[cell].high[lane]);
  }
  const Cells missing = observers_.counts - present;
  const bool has_gaps = missing.total() > 0;

  double best = 0;
  const auto consider = [&](double threshold, std::array<Cells, 2> sides, bool missing_right) {
    sides[missing_right] = sides[missing_right] + missing;
    const double merit = score(sides);
    if (!beats(merit, best)) return;
    best = merit;
    entrant_.split = Split{false, feature, missing_right, threshold, {}, 0};
    entrant_.branches.assign(sides.begin(), sides.end());
  };
  for (int step = 1; low < high && step <= kThresholds; ++step) {
    const double threshold = low + (high - low) * step / (kThresholds + 1);
    Cells left;
    for (int cell = 0; cell < 4; ++cell) left.at[cell] = by_cell[cell].rows_up_to(lane, threshold);
    const Cells right = present - left;
    const bool larger = right.total() > left.total();
    consider(threshold, {left, right}, larger);
    if (has_gaps) consider(threshold, {left, right}, !larger);
  }
  if (has_gaps) consider(kMaxMagnitude, {present, Cells{}}, true);
  enter(best);
}

void Contest::enter_categorical(std::uint32_t feature, const std::vector<std::int32_t>& slots) {
  constexpr std::uint32_t kNoBranch = UINT32_MAX;
  auto& [split, branches] = entrant_;
  split.categorical = true;
  split.feature = feature;
  split.threshold = 0;
  split.branch_of_rank.assign(slots.size(), kNoBranch);
  branches.clear();
  Cells rare;
  double largest = 0;
  for (std::uint32_t rank = 0; rank < slots.size(); ++rank) {
    const Cells& counts = observers_.categories[slots[rank]];
    const double rows = counts.total();
    if (rows < kRowsForBranch) {
      rare = rare + counts;
      continue;
    }
    split.branch_of_rank[rank] = static_cast<std::uint32_t>(branches.size());
    branches.push_back(counts);
    if (rows > largest) {
      largest = rows;
      split.fallback = split.branch_of_rank[rank];
      split.fallback_rank = rank;
    }
  }
  if (branches.size() < 2) return;
  branches[split.fallback] = branches[split.fallback] + rare;
  std::replace(split.branch_of_rank.begin(), split.branch_of_rank.end(), kNoBranch, split.fallback);
  enter(score(branches));
}

}  // namespace

std::optional<Candidate> choose_split(const Observers& observers, const Features& features,
                                      const Options& options) {
  const double bound = hoeffding_bound(options.delta, observers.counts.total());
  const bool tie = bound < options.tie_threshold;
  Contest contest(observers, options.criterion);
  // The lead over the null split is at most the ceiling, so nothing could pass the test.
  if (contest.ceiling() <= (tie ? 0 : bound)) return std::nullopt;

  for (std::uint32_t feature = 0; feature < features.numeric().size(); ++feature) {
    contest.enter_numeric(feature);
  }
  for (std::uint32_t feature = 0; feature < features.categorical().size(); ++feature) {
    contest.enter_categorical(feature, features.categorical()[feature].slots);
  }
  if (contest.best() > 0 && (tie || contest.lead() > bound)) return std::move(contest.winner());
  return std::nullopt;
}

}  // namespace paritree::stream
