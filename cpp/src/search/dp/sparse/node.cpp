#include "search/dp/sparse/node.hpp"

#include <algorithm>
#include <numeric>

namespace paritree::sparse {
namespace {

constexpr int kNothingCounted = -2;

// The mass of some rows, and the cost of their best leaf.
struct Weighed {
  RelaxedCost mass;
  RelaxedCost leaf;
};

// Both read the planes of some rows through `plane(k)`.
struct TwoPlanes {
  static constexpr std::size_t size = 2;

  template <class Plane>
  Weighed weigh(Plane plane) const {
    const std::int64_t first = plane(0), second = plane(1);
    return {RelaxedCost::of(first + second), RelaxedCost::of(std::min(first, second))};
  }
};

struct ManyPlanes {
  std::size_t size;
  std::size_t n_classes;

  template <class Plane>
  Weighed weigh(Plane plane) const {
    std::int64_t mass = size > n_classes ? plane(n_classes) : 0;
    std::int64_t most = 0;
    for (std::size_t k = 0; k < n_classes; ++k) {
      most = std::max(most, plane(k));
      if (size == n_classes) mass += plane(k);
    }
    return {RelaxedCost::of(mass), RelaxedCost::of(mass - most)};
  }
};

}  // namespace

Node::Node(const PackedRows& table, RelaxedCost split_cost, Worker& worker)
    : table_(table),
      split_cost_(split_cost),
      worker_(worker),
      n_planes_(table.n_planes()),
      rows_(table.n_words(), 0),
      total_(n_planes_, 0),
      scratch_rows_(rows_),
      scratch_planes_(total_),
      memory_(worker.control()) {}

template <class Work>
decltype(auto) Node::with_planes(Work work) const {
  if (n_planes_ == 2) return work(TwoPlanes{});
  return work(ManyPlanes{n_planes_, static_cast<std::size_t>(table_.n_classes())});
}

// Calls `visit(split, left)`, where `left(k)` is a plane of the counted part on the split's left.
template <class Planes, class Visit>
void Node::for_each_sum(Planes planes, Part part, Visit visit) const {
  const std::int64_t* own = (part.split < 0 ? sums_ : counts_).data();
  const std::int64_t* all = sums_.data();
  const int n = n_splits_;
  if (part.split < 0 || part.side == counted_.side) {
    for (int split = 0; split < n; ++split, own += planes.size)
      visit(split, [own](std::size_t k) { return own[k]; });
  } else {
    for (int split = 0; split < n; ++split, own += planes.size, all += planes.size)
      visit(split, [own, all](std::size_t k) { return all[k] - own[k]; });
  }
}

void Node::reserve(int n_splits, std::size_t n_listed) {
  const std::size_t size = std::max<std::size_t>(n_splits + 1, masses_.size());
  const std::size_t n_slots = std::max(n_listed * table_.n_positions(), slots_.size());
  if (size == masses_.size() && n_slots == slots_.size()) return;
  memory_.resize(size * (80 + 16 * n_planes_) + 4 * n_slots + 16 * rows_.size() +
                 sizeof(simd::WeightedBits) * table_.n_terms());
  const auto grow = [](auto& buffer, std::size_t to) {
    buffer.reserve(to);
    buffer.resize(to);
  };
  grow(root_bins_, size), grow(masks_, size), grow(masses_, size), grow(scratch_slots_, size);
  grow(sums_, size * n_planes_), grow(counts_, size * n_planes_);
  for (const Side side : {kLeft, kRight})
    grow(leaves_[side], size), grow(bounds_[side], size), grow(parents_[side], size);
  grow(slots_, n_slots);
  grow(scratch_terms_, table_.n_terms() + 1);
}

std::vector<int> Node::open(const NodeData& data, const Dataset& dataset) {
  const auto is_listed = [&](const Column& column) { return !table_.is_packed(column.feature); };
  const std::size_t n_listed = std::ranges::count_if(data.columns(), is_listed);
  reserve(data.n_bins(), n_listed);
  std::vector<int> bins;
  for (const bool listed : {false, true}) {
    n_packed_ = static_cast<int>(bins.size());
    for (const Column& column : data.columns()) {
      if (is_listed(column) != listed) continue;
      const int first = static_cast<int>(bins.size());
      const int end = first + column.n_splits();
      for (int split = first; split < end; ++split) {
        bins.push_back(column.first_bin + split - first);
        root_bins_[split] = dataset.bin_of(data.split_at(bins.back()));
        masks_[split] = table_.left_of(root_bins_[split]);
        if (column.categorical) chains_.push_back({split, split});
      }
      if (!column.categorical) chains_.push_back({first, end - 1});
      if (listed) listed_.push_back({first, end, column.categorical});
    }
  }
  n_splits_ = static_cast<int>(bins.size());

  for (const std::int32_t row : data.rows()) {
    const int position = table_.position_of(row);
    if (position < 0) continue;
    rows_[position / 64] |= Word{1} << position % 64;
    for (std::size_t k = 0; k < n_planes_; ++k) total_[k] += table_.planes(position)[k];
  }
  for (std::size_t index = 0; index < n_listed; ++index) {
    const Listed& column = listed_[index];
    const std::int32_t* row_bins = data.bins_in(data.column_of(bins[column.first]));
    for (int i = 0; i < data.size(); ++i) {
      const int position = table_.position_of(data.rows()[i]);
      const int slot = column.first + row_bins[i] - bins[column.first];
      if (position >= 0) slots_[position * n_listed + index] = slot < column.end ? slot : n_splits_;
    }
    worker_.tick(data.size());
  }

  weigh(rows_, sums_.data());
  with_planes([&](auto planes) {
    const Weighed whole = planes.weigh([&](std::size_t k) { return total_[k]; });
    mass_ = whole.mass;
    leaf_ = whole.leaf;
    for_each_sum(planes, {}, [&](int split, auto left) {
      masses_[split] = planes.weigh(left).mass;
      leaves_[kLeft][split] = planes.weigh(left).leaf;
      leaves_[kRight][split] =
          planes.weigh([&](std::size_t k) { return total_[k] - left(k); }).leaf;
    });
  });
  counted_.split = kNothingCounted;
  reset_bounds({});
  return bins;
}

void Node::take_rows(const Node& parent, Part part) {
  const Word flip = part.side == kLeft ? 0 : ~Word{0};
  const Word* all = parent.rows_.data();
  const std::size_t n_words = rows_.size();
  Word* rows = rows_.data();
  if (part.split < 0) {
    std::copy_n(all, n_words, rows);
  } else if (part.split < parent.n_packed_) {
    const Word* left = parent.masks_[part.split];
    for (std::size_t word = 0; word < n_words; ++word) rows[word] = all[word] & (left[word] ^ flip);
  } else {
    const auto column = std::ranges::upper_bound(parent.listed_, part.split, {}, &Listed::end);
    const std::size_t stride = parent.listed_.size();
    const std::int32_t* slots = parent.slots_.data() + (column - parent.listed_.begin());
    const int low = column->categorical ? part.split : column->first;
    const auto width = static_cast<unsigned>(part.split - low);
    for (std::size_t word = 0; word < n_words; ++word, slots += 64 * stride) {
      Word left = 0;
      for (Word bits = all[word]; bits != 0; bits &= bits - 1) {
        const int bit = std::countr_zero(bits);
        left |= Word{static_cast<unsigned>(slots[bit * stride] - low) <= width} << bit;
      }
      rows[word] = all[word] & (left ^ flip);
    }
    worker_.tick(32 * n_words);
  }
  worker_.tick(32 + 2 * n_words);
}

// The planes of some of the rows on the left of each split.
void Node::weigh(std::span<const Word> rows, std::int64_t* sums) {
  for (std::size_t plane = 0; n_packed_ > 0 && plane < n_planes_; ++plane) {
    simd::WeightedBits* const terms = scratch_terms_.data();
    std::size_t n_terms = 0;
    for (const simd::WeightedBits& term : table_.terms(static_cast<int>(plane))) {
      const Word bits = term.bits & rows[term.word];
      terms[n_terms] = {bits, term.weight, term.word};
      n_terms += bits != 0;
    }
    worker_.kernels().weigh_common({terms, n_terms}, std::span(masks_).first(n_packed_),
                                   sums + plane, n_planes_);
    worker_.tick(n_terms * n_packed_ / 2);
  }
  if (listed_.empty()) return;
  with_planes([&](auto planes) {
    std::fill(sums + n_packed_ * planes.size, sums + (n_splits_ + 1) * planes.size, 0);
    const std::size_t n_listed = listed_.size();
    std::size_t n_rows = 0;
    // All columns add to the spare last slot, which may overflow.
    auto* wrapping = reinterpret_cast<std::uint64_t*>(sums);
    for_each_bit(rows, [&](std::size_t position) {
      const std::int32_t* slots = &slots_[position * n_listed];
      const std::int64_t* own = table_.planes(position);
      for (std::size_t k = 0; k < planes.size; ++k) {
        const std::int64_t weight = own[k];
        if (weight == 0) continue;
        for (std::size_t column = 0; column < n_listed; ++column)
          wrapping[slots[column] * planes.size + k] += weight;
      }
      ++n_rows;
    });
    for (const Listed& column : listed_) {
      for (std::size_t k = 0; k < planes.size && !column.categorical; ++k) {
        std::int64_t sum = 0;
        for (int split = column.first; split < column.end; ++split)
          sums[split * planes.size + k] = sum += sums[split * planes.size + k];
      }
    }
    worker_.tick(n_rows * n_listed + n_splits_ * planes.size);
  });
}

void Node::count(Part part, const Node& child) {
  if (part.split < 0 || has_counted(part)) return;
  counted_ = {part.split, 2 * masses_[part.split] <= mass_ ? kLeft : kRight};
  if (counted_.side == part.side) return weigh(child.rows_, counts_.data());
  std::ranges::transform(rows_, child.rows_, scratch_rows_.begin(), std::bit_xor());
  weigh(scratch_rows_, counts_.data());
}

void Node::total_of(Part part, std::int64_t* total) const {
  for (std::size_t k = 0; k < n_planes_; ++k) {
    const std::int64_t left = part.split < 0 ? total_[k] : sums_[part.split * n_planes_ + k];
    total[k] = part.side == kLeft ? left : total_[k] - left;
  }
}

int Node::best_class(Part part) const {
  std::int64_t* total = scratch_planes_.data();
  total_of(part, total);
  return static_cast<int>(std::max_element(total, total + table_.n_classes()) - total);
}

Glance Node::glance(Part part) const {
  std::int64_t* total = scratch_planes_.data();
  total_of(part, total);
  worker_.tick(4 * n_splits_ * n_planes_);
  return with_planes([&](auto planes) {
    const RelaxedCost split_cost = split_cost_;
    RelaxedCost two_leaves = kNoRelaxedCost, cheapest = kNoRelaxedCost;
    for_each_sum(planes, part, [&](int, auto plane) {
      const Weighed left = planes.weigh(plane);
      const Weighed right = planes.weigh([&](std::size_t k) { return total[k] - plane(k); });
      two_leaves = std::min(two_leaves, left.leaf + right.leaf);
      const RelaxedCost a = left.mass - left.leaf > split_cost ? left.leaf : kNoRelaxedCost;
      const RelaxedCost b = right.mass - right.leaf > split_cost ? right.leaf : kNoRelaxedCost;
      cheapest = std::min(cheapest, std::min(a, b));
    });
    return Glance{two_leaves, cheapest};
  });
}

void Node::open(const Node& parent, Part part) {
  reserve(parent.n_splits_, parent.listed_.size());
  parent.total_of(part, total_.data());
  leaf_ = parent.leaf(part);
  counted_.split = kNothingCounted;
  chains_.clear();
  n_packed_ = 0;
  int n = 0;
  with_planes([&](auto planes) {
    const std::int64_t* total = total_.data();
    const RelaxedCost mass = mass_ = planes.weigh([&](std::size_t k) { return total[k]; }).mass;
    const RelaxedCost least = split_cost_, most = mass - split_cost_;
    const Run* chain = parent.chains_.data();
    int first = 0;
    parent.for_each_sum(planes, part, [&](int split, auto plane) {
      const Weighed left = planes.weigh(plane);
      if (n > first && left.mass == masses_[n - 1]) {
        parents_[kRight][n - 1] = split;
      } else if (left.mass > least && left.mass < most &&
                 (part.split >= 0 || !table_.is_repeat(parent.root_bins_[split]))) {
        root_bins_[n] = parent.root_bins_[split];
        masks_[n] = parent.masks_[split];
        for (std::size_t k = 0; k < planes.size; ++k) sums_[n * planes.size + k] = plane(k);
        masses_[n] = left.mass;
        leaves_[kLeft][n] = left.leaf;
        leaves_[kRight][n] = planes.weigh([&](std::size_t k) { return total[k] - plane(k); }).leaf;
        parents_[kLeft][n] = parents_[kRight][n] = split;
        ++n;
      }
      if (split < chain->last) return;
      if (n > first) chains_.push_back({first, n - 1});
      if (split < parent.n_packed_) n_packed_ = n;
      first = n;
      ++chain;
    });
  });
  n_splits_ = n;
  worker_.tick(8 * parent.n_splits_ * n_planes_);
  inherit_slots(parent);
}

void Node::inherit_slots(const Node& parent) {
  listed_.clear();
  if (n_packed_ == n_splits_) return;
  std::int32_t* slot_of = scratch_slots_.data();  // by the parent's slot
  std::vector<std::size_t> sources;
  int next = n_packed_;
  for (const Listed& column : parent.listed_) {
    const int first = next;
    for (int split = column.first; split < column.end; ++split) {
      const int own = next < n_splits_ ? parents_[kLeft][next] : parent.n_splits_;
      slot_of[split] = own == split || (!column.categorical && own < column.end) ? next : n_splits_;
      next += own == split;
    }
    if (next == first) continue;
    listed_.push_back({first, next, column.categorical});
    sources.push_back(&column - parent.listed_.data());
  }
  slot_of[parent.n_splits_] = n_splits_;
  const std::size_t n_listed = listed_.size(), stride = parent.listed_.size();
  for_each_bit(rows_, [&](std::size_t position) {
    const std::int32_t* from = &parent.slots_[position * stride];
    std::int32_t* to = &slots_[position * n_listed];
    for (std::size_t column = 0; column < n_listed; ++column)
      to[column] = slot_of[from[sources[column]]];
  });
  worker_.tick(32 * rows_.size() * n_listed);
}

float Node::purity(int split) const {
  float left = 0, right = 0;
  for (int k = 0; k < table_.n_classes(); ++k) {
    const auto own = static_cast<float>(sums_[split * n_planes_ + k]);
    const float rest = static_cast<float>(total_[k]) - own;
    left += own * own;
    right += rest * rest;
  }
  return left / static_cast<float>(masses_[split].units() + 1) +
         right / static_cast<float>((mass_ - masses_[split]).units() + 1);
}

// A side is a leaf, or pays for a split.
void Node::reset_bounds(std::array<Size, 2> limits) {
  limits_ = limits;
  for (const Side side : {kLeft, kRight}) {
    const RelaxedCost split = limits[side].splits == 0 ? kNoRelaxedCost : split_cost_;
    std::transform(leaves_[side].begin(), leaves_[side].begin() + n_splits_, bounds_[side].begin(),
                   [split](RelaxedCost leaf) { return std::min(leaf, split); });
  }
}

// Adding rows never lowers an optimum, and taking them away lowers it by at most their mass. So a
// side costs at least what the part does, less the mass of the part's rows on the other side.
void Node::bound_by_part(Part part, RelaxedCost floor, Size limit) {
  std::int64_t* total = scratch_planes_.data();
  total_of(part, total);
  with_planes([&](auto planes) {
    const RelaxedCost mass = planes.weigh([&](std::size_t k) { return total[k]; }).mass;
    const RelaxedCost for_left = std::min(floor, reach(limit, limits_[kLeft], split_cost_)) - mass;
    const RelaxedCost for_right = std::min(floor, reach(limit, limits_[kRight], split_cost_));
    RelaxedCost *lefts = bounds_[kLeft].data(), *rights = bounds_[kRight].data();
    for_each_sum(planes, part, [&](int split, auto plane) {
      const RelaxedCost left = planes.weigh(plane).mass;
      lefts[split] = std::max(lefts[split], for_left + left);
      rights[split] = std::max(rights[split], for_right - left);
    });
  });
}

// The same along a chain, where the masses are known without counting.
void Node::bound_chain(Run chain, Part part, RelaxedCost floor) {
  RelaxedCost* bounds = bounds_[part.side].data();
  const RelaxedCost own = masses_[part.split];
  for (int split = chain.first; split <= chain.last; ++split) {
    const RelaxedCost lost = part.side == kLeft ? own - masses_[split] : masses_[split] - own;
    bounds[split] = std::max(bounds[split], floor - std::max<RelaxedCost>(0, lost));
  }
}

// Each side of a child's split lies within that side of the same split here, and of all those
// further along the chain.
void Node::bound_by_child(const Node& child) {
  for (const Side side : {kLeft, kRight}) {
    const RelaxedCost most = reach(child.limits_[side], limits_[side], split_cost_);
    RelaxedCost* bounds = bounds_[side].data();
    for (int split = 0; split < child.n_splits_; ++split) {
      RelaxedCost& bound = bounds[child.parents_[side][split]];
      bound = std::max(bound, std::min(most, child.bounds_[side][split]));
    }
  }
  if (std::ssize(chains_) == n_splits_) return;
  RelaxedCost *lefts = bounds_[kLeft].data(), *rights = bounds_[kRight].data();
  for (const Run chain : chains_) {
    RelaxedCost left = 0, right = 0;
    for (int up = chain.first, down = chain.last; up <= chain.last; ++up, --down) {
      lefts[up] = left = std::max(left, lefts[up]);
      rights[down] = right = std::max(right, rights[down]);
    }
  }
}

// A side here is the parent's without some rows, which can have cost at most their mass.
void Node::bound_by_parent(const Node& parent) {
  for (const Side side : {kLeft, kRight}) {
    const RelaxedCost most = reach(parent.limits_[side], limits_[side], split_cost_);
    RelaxedCost* bounds = bounds_[side].data();
    for (int split = 0; split < n_splits_; ++split) {
      const int same = parents_[side][split];
      const RelaxedCost lost_left = parent.masses_[same] - masses_[split];
      const RelaxedCost lost = side == kLeft ? lost_left : parent.mass_ - mass_ - lost_left;
      bounds[split] = std::max(bounds[split], std::min(most, parent.bounds_[side][same]) - lost);
    }
  }
}

}  // namespace paritree::sparse
