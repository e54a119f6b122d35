#include "stream/tree/splitter.hpp"

#include <algorithm>

#include "stream/tree/screen.hpp"

namespace paritree::stream {
namespace {

// A branch for each rarer value would let an id-like column explain every label by chance.
constexpr double kRowsForBranch = 5;

// Keeps the best split and the second-best feature's merit. The null split, of merit 0, is
// entered first.
class Contest {
 public:
  Contest(const Observers& observers, Criterion criterion, double least = -HUGE_VAL)
      : observers_(observers),
        least_(least),
        merit_(criterion, observers.counts),
        winner_{{}, Branches(observers.groups())},
        entrant_(winner_),
        sides_(observers.groups()) {}

  void enter_numeric(std::uint32_t feature);
  void enter_categorical(std::uint32_t feature, const std::vector<std::int32_t>& slots);

  const Merit& merit() const { return merit_; }
  double best() const { return best_; }
  double lead() const { return best_ - second_; }
  Candidate& winner() { return winner_; }

 private:
  double score(const Branches& branches) const {
    const double smallest = kSmallestShare * total(observers_.counts);
    int large = 0;
    for (std::size_t at = 0; at < branches.size(); ++at) large += total(branches[at]) > smallest;
    return large < 2 ? 0 : merit_(branches, least_);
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
  double least_;  // lower merits need not be exact
  Merit merit_;
  double best_ = 0;
  double second_ = 0;
  Candidate winner_;
  Candidate entrant_;
  Branches sides_;
};

void Contest::enter_numeric(std::uint32_t feature) {
  const std::size_t groups = observers_.groups();
  const std::size_t lane = feature % 2;
  const auto gaussian = [&](std::size_t group, std::size_t label) -> const BoundedGaussians& {
    return observers_.by_cell[observers_.cell_index(group, label, feature / 2)];
  };
  std::vector<Lanes> cells(4 * groups);
  const auto part = [&](std::size_t at) { return std::span(cells).subspan(at * groups, groups); };
  const std::span present = part(0), missing = part(1), left = part(2), right = part(3);
  for (std::size_t group = 0; group < groups; ++group) {
    present[group] = {gaussian(group, 0).rows[lane], gaussian(group, 1).rows[lane]};
    (Pair(observers_.counts[group]) - present[group]).store(missing[group]);
  }
  const bool has_gaps = total(missing) > 0;

  double best = 0;
  const auto consider = [&](double threshold, Cells first, Cells second, bool missing_right) {
    sides_.clear();
    sides_.append(first);
    sides_.append(second);
    sides_.add_to(missing_right, missing);
    const double merit = score(sides_);
    if (!beats(merit, best)) return;
    best = merit;
    entrant_.split = Split{false, feature, missing_right, threshold, {}, 0};
    std::swap(entrant_.branches, sides_);
  };
  const Thresholds thresholds(observers_, feature);
  for (int step = 0; thresholds.low < thresholds.high && step < Thresholds::kCount; ++step) {
    const double threshold = thresholds[step];
    for (std::size_t group = 0; group < groups; ++group) {
      const Pair below(gaussian(group, 0).rows_up_to(lane, threshold),
                       gaussian(group, 1).rows_up_to(lane, threshold));
      below.store(left[group]);
      (present[group] - below).store(right[group]);
    }
    const bool larger = total(right) > total(left);
    consider(threshold, left, right, larger);
    if (has_gaps) consider(threshold, left, right, !larger);
  }
  if (has_gaps) consider(kMaxMagnitude, present, std::vector<Lanes>(groups), true);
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
  double largest = 0;
  for (std::uint32_t rank = 0; rank < slots.size(); ++rank) {
    const Cells counts = observers_.category(slots[rank]);
    const double rows = total(counts);
    if (rows < kRowsForBranch) continue;
    split.branch_of_rank[rank] = static_cast<std::uint32_t>(branches.size());
    branches.append(counts);
    if (rows > largest) {
      largest = rows;
      split.fallback = split.branch_of_rank[rank];
      split.fallback_rank = rank;
    }
  }
  if (branches.size() < 2) return;
  for (std::uint32_t rank = 0; rank < slots.size(); ++rank) {
    if (split.branch_of_rank[rank] != kNoBranch) continue;
    split.branch_of_rank[rank] = split.fallback;
    branches.add_to(split.fallback, observers_.category(slots[rank]));
  }
  enter(score(branches));
}

// Whether no split's merit reaches `merit`. Only the features that pass the screen are scored.
bool all_fall_short(double merit, const Observers& observers, const Features& features,
                    Criterion criterion) {
  Contest contest(observers, criterion, merit);
  if (contest.merit().ceiling() < merit) return true;
  for (std::uint32_t feature = 0; feature < features.numeric().size(); ++feature) {
    if (!numeric_gain_is_below(merit, contest.merit().scale(), observers, feature))
      contest.enter_numeric(feature);
  }
  for (std::uint32_t feature = 0; feature < features.categorical().size(); ++feature) {
    const auto& slots = features.categorical()[feature].slots;
    if (!categorical_gain_is_below(merit, observers, slots))
      contest.enter_categorical(feature, slots);
  }
  return contest.best() < merit;
}

}  // namespace

Thresholds::Thresholds(const Observers& observers, std::uint32_t feature) {
  for (std::size_t at = feature / 2; at < observers.by_cell.size();
       at += observers.by_label.size()) {
    low = std::min(low, observers.by_cell[at].low[feature % 2]);
    high = std::max(high, observers.by_cell[at].high[feature % 2]);
  }
}

std::optional<Candidate> choose_split(const Observers& observers, const Features& features,
                                      const Options& options) {
  constexpr double kRoundingRoom = 1e-6;
  const double bound = hoeffding_bound(options.delta, total(observers.counts));
  const bool tie = bound < options.tie_threshold;
  // The null split has merit 0, so a lead of more than the bound needs a merit above it.
  if (!tie && all_fall_short(bound - kRoundingRoom, observers, features, options.criterion)) {
    return std::nullopt;
  }
  Contest contest(observers, options.criterion);
  if (contest.merit().ceiling() <= 0) return std::nullopt;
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
