#include "search/dp/histogram/coarse_stumps.hpp"

#include <algorithm>
#include <numeric>

#include "search/dp/tuning.hpp"

namespace paritree {

template <class Lane>
CoarseStumps<Lane>::CoarseStumps(const NodeData& node, const Layout& layout, const Lane* weights,
                                 RelaxedCost split_cost, Worker& worker)
    : node_(node),
      bins_(layout.coarse),
      kernels_(worker.kernels().get<Lane>()),
      worker_(worker),
      weights_(weights),
      split_cost_(split_cost.units()),
      planes_(layout.shape.planes),
      stride_(static_cast<std::size_t>(layout.shape.plane_vectors()) * kernels_.width),
      head_(static_cast<std::size_t>(layout.shape.head()) * kernels_.width),
      classes_(planes_),
      scanned_(4 * kernels_.width * bins_.columns.size()),
      listed_(bins_.n_lanes(), {0, -1}) {
  std::iota(classes_.begin(), classes_.end(), 0);
  scan_.ends = bins_.ends;
  scan_.divisible = bins_.divisible.data();
  scan_.subtracts = planes_ > 1;
  scan_.out = scanned_.data();
}

template <class Lane>
simd::CoarseSides CoarseStumps<Lane>::scan(simd::StumpCosts fine,
                                           const DividedRows<Lane>& division) {
  if (division.in_whole != division_.in_whole ||
      division.in_part.bins() != division_.in_part.bins()) {
    for (const std::size_t lane : opened_) listed_[lane].end = -1;
    opened_.clear();
    members_.clear();
  }
  division_ = division;
  attained_ = {fine.part, fine.rest};
  scan_pairs();
  simd::CoarseSides sides{{attained_[0], attained_[1]}, {attained_[0], attained_[1]}};
  for (const Pair& pair : open_pairs_) {
    for (const int side : {0, 1})
      sides.possible[side] = std::min(sides.possible[side], pair.possible[side]);
  }
  return sides;
}

template <class Lane>
std::int64_t CoarseStumps<Lane>::raise(int side, std::int64_t target) {
  std::int64_t least = target;
  for (Pair& pair : open_pairs_) {
    if (pair.possible[side] >= least) continue;
    if (&pair != scanned_pair_) scan(pair);
    least = pair.offsets[side] + open_bins(pair, side, least - pair.offsets[side]);
  }
  return least;
}

// Lists the pairs of classes whose coarse bins may hide a better stump.
template <class Lane>
void CoarseStumps<Lane>::scan_pairs() {
  const auto head = [&](int side, std::size_t lane) -> std::int64_t {
    const Lane part = division_.part[head_ + lane];
    return side == 0 ? part : division_.whole[head_ + lane] - part;
  };
  const auto total = [&](int side, int plane) { return head(side, plane * stride_); };
  const std::array dearest{head(0, 1) + split_cost_, head(1, 1) + split_cost_};
  const auto attempt = [&](Pair pair) {
    open_pairs_.push_back(pair);
    scan(open_pairs_.back());
  };
  open_pairs_.clear();
  if (planes_ == 1) return attempt({0, 0, dearest, {total(0, 0), total(1, 0)}});

  // A stump saves at most its two classes' totals. The commonest come first, to lower the costs.
  const auto commonness = [&](int plane) { return division_.whole[plane * stride_ + head_]; };
  const auto is_commoner = [&](int a, int b) { return commonness(a) > commonness(b); };
  if (!std::ranges::is_sorted(classes_, is_commoner))
    std::ranges::stable_sort(classes_, is_commoner);
  for (int i = 0; i + 1 < planes_; ++i) {
    const int a = classes_[i];
    const std::array offsets{dearest[0] - total(0, a), dearest[1] - total(1, a)};
    for (int j = i + 1; j < planes_; ++j) {
      const int b = classes_[j];
      if (std::min(offsets[0] - attained_[0], offsets[1] - attained_[1]) >= commonness(b)) break;
      if (offsets[0] - total(0, b) < attained_[0] || offsets[1] - total(1, b) < attained_[1])
        attempt({a, b, offsets, {total(0, a) - total(0, b), total(1, a) - total(1, b)}});
    }
  }
}

template <class Lane>
void CoarseStumps<Lane>::scan(Pair& pair) {
  const std::size_t first_lane = head_ + kernels_.width;
  scanned_pair_ = &pair;
  scan_.part = division_.part;
  scan_.whole = division_.whole;
  scan_.rises = first_lane + pair.first * stride_;
  scan_.falls = first_lane + (planes_ == 1 ? bins_.n_lanes() : pair.second * stride_);
  for (const int side : {0, 1}) scan_.totals[side] = static_cast<Lane>(pair.totals[side]);
  const simd::CoarseSides sides = kernels_.scan_coarse(scan_);
  for (const int side : {0, 1}) {
    attained_[side] = std::min(attained_[side], pair.offsets[side] + sides.attained[side]);
    pair.possible[side] = pair.offsets[side] + sides.possible[side];
  }
  worker_.tick(3 * bins_.n_lanes() / kernels_.width + 8 * bins_.columns.size());
}

// Follows the last scan, which was of this pair.
template <class Lane>
std::int64_t CoarseStumps<Lane>::open_bins(const Pair& pair, int side, std::int64_t least) {
  const std::size_t width = kernels_.width;
  const RowTest test = side == 0 ? division_.in_part : division_.in_part.opposite();
  const auto held = [&](std::size_t lane) -> std::int64_t {
    return side == 0 ? division_.part[lane] : division_.whole[lane] - division_.part[lane];
  };
  // The second class may go below the threshold (sign 1) or above it.
  const auto open = [&](int column, std::size_t lane, int sign, std::int64_t sum,
                        std::int64_t bound) {
    if (planes_ == 1) {
      least = walk(column, lane, test, sum, bound, least,
                   [=](const Member& member) { return sign * member.weight; });
      return;
    }
    const std::size_t lanes = simd::row_lanes(planes_);
    const Lane* plus = weights_ + (sign > 0 ? pair.first : pair.second);
    const Lane* minus = weights_ + (sign > 0 ? pair.second : pair.first);
    least = walk(column, lane, test, sum, bound, least, [=](const Member& member) {
      return plus[member.row * lanes] - minus[member.row * lanes];
    });
  };
  for (std::size_t i = 0; i < bins_.columns.size(); ++i) {
    const Lane* before = &scanned_[(4 * i + 2 * side) * width];
    const Lane* bounds = before + width;
    for (std::size_t lane = 0; lane < width; ++lane) {
      if (bounds[lane] >= least) continue;
      std::int64_t below = before[lane];
      for (std::size_t at = lane + (i > 0 ? bins_.ends[i - 1] : 0); at < bins_.ends[i];
           at += width) {
        const std::int64_t rise = held(scan_.rises + at);
        const std::int64_t fall = std::abs(held(scan_.falls + at));
        const std::int64_t above = pair.totals[side] - below;
        if (below - fall < least && bins_.divisible[at])
          open(bins_.columns[i], at, 1, below, below - fall);
        if (above - rise < least && bins_.divisible[at])
          open(bins_.columns[i], at, -1, above, above - rise);
        below += rise - fall;
      }
    }
  }
  worker_.tick(scanned_.size() / 8);
  return least;
}

template <class Lane>
auto CoarseStumps<Lane>::members(int column, std::size_t lane) -> std::span<const Member> {
  Range& listed = listed_[lane];
  if (listed.end < 0) {
    const Range range = bins_.ranges[lane];
    const RowTest test = division_.in_whole;
    const std::int32_t* bins = division_.in_part.bins();
    const std::size_t lanes = simd::row_lanes(planes_);
    listed.begin = static_cast<int>(members_.size());
    members_.resize(members_.size() + range.size());
    Member* out = members_.data() + listed.begin;
    for (const std::int32_t row : std::span(node_.sorted(column) + range.begin, range.size())) {
      *out = {row, bins[row], weights_[row * lanes]};
      out += test.passes(row);
    }
    members_.resize(listed.end = static_cast<int>(out - members_.data()));
    opened_.push_back(lane);
    worker_.tick(2 * range.size());
  }
  return {members_.data() + listed.begin, members_.data() + listed.end};
}

// The least of `least` and the running sums at a coarse bin's thresholds. `bound` already holds all
// of the bin's negative weight, so it rises with each positive one that is passed.
template <class Lane>
template <class WeightOf>
std::int64_t CoarseStumps<Lane>::walk(int column, std::size_t lane, RowTest test, std::int64_t sum,
                                      std::int64_t bound, std::int64_t least, WeightOf weight_of) {
  const std::span<const Member> rows = members(column, lane);
  const std::int32_t* bins = node_.bins_in(column);
  std::size_t at = 0;
  for (; at + 1 < rows.size() && bound < least; ++at) {
    const std::int64_t weight = weight_of(rows[at]) & -std::int64_t{test.passes_bin(rows[at].bin)};
    sum += weight;
    bound += weight & ~(weight >> 63);
    if (sum < least && bins[rows[at].row] != bins[rows[at + 1].row]) [[unlikely]]
      least = sum;
  }
  worker_.tick(16 + at);
  return least;
}

template class CoarseStumps<std::int16_t>;
template class CoarseStumps<std::int32_t>;
template class CoarseStumps<std::int64_t>;

}  // namespace paritree
