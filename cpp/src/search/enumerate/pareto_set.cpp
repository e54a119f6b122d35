#include "search/enumerate/pareto_set.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace paritree {
namespace {

constexpr std::size_t kMostValues = std::size_t{1} << 30;

// Sorts indices by a pair of keys, checking the clock as it goes.
template <class KeyOf>
void sort_by(std::vector<std::int32_t>& indices, Worker& worker, KeyOf key_of) {
  std::sort(indices.begin(), indices.end(), [&](std::int32_t a, std::int32_t b) {
    worker.tick(4);
    return key_of(a) < key_of(b);
  });
}

void check_reach(std::size_t bytes, const Worker& worker) {
  if (bytes > 2 * tuning::kMostBytesUnderDeadline && std::isfinite(worker.control().seconds_left()))
    throw Stopped{Halt::out_of_reach};
}

}  // namespace

ParetoSet::ParetoSet(Control& control, std::size_t width, std::vector<Cost> values,
                     std::vector<Sum> sums, RelaxedCost split_cost)
    : memory_(control,
              values.capacity() * sizeof(Cost) + sums.capacity() * sizeof(Sum) + sizeof(ParetoSet)),
      width_(width),
      size_(values.size() / width),
      n_held_(size_),
      values_(std::move(values)),
      sums_(std::move(sums)),
      cheapest_(size_ == 0 ? kNoRelaxedCost : relaxed_cost(values_)) {
  for (const auto& [left, right] : sums_) {
    cheapest_ = std::min(cheapest_, left->cheapest() + right->cheapest() + split_cost);
    n_held_ += left->n_held() + right->n_held();
  }
}

std::size_t affordable_pairs(const ParetoSet& a, const ParetoSet& b, RelaxedCost budget) {
  std::size_t pairs = 0;
  for (std::size_t i = 0, j = b.size(); i < a.size() && j > 0; ++i, pairs += j) {
    while (j > 0 && relaxed_cost(a[i]) + relaxed_cost(b[j - 1]) > budget) --j;
  }
  return pairs;
}

// With one dimension, activity is cut into buckets no wider than its window. A window that holds a
// activity then holds any lower or any higher one from the same bucket, so a value between two
// others that are no worse can go. With more dimensions, only equal activities are compared.
ParetoBuilder::ParetoBuilder(const ConstraintBasis& basis, RelaxedCost budget, Worker& worker)
    : worker_(worker),
      width_(kActivity + basis.n_dimensions()),
      budget_(budget),
      sum_(width_),
      memory_(worker.control()) {
  const ConstraintBasis::Window window = basis.first_window();
  if (window.high > window.low) {
    const auto activities = static_cast<std::uint64_t>(window.high - window.low) + 1;
    bucket_bits_ = static_cast<int>(std::bit_width(activities)) - 1;
  }
}

std::int32_t& ParetoBuilder::slot_for(const Cost* value) {
  constexpr std::uint64_t kMix = 0x9E3779B97F4A7C15;
  const bool bucketed = width_ == kActivity + 1;
  std::uint64_t hash = bucketed ? value[kObjective] * kMix + (value[kActivity] >> bucket_bits_) : 0;
  for (int i = kActivity; i < width_ && !bucketed; ++i)
    hash = (hash ^ hash >> 29) * kMix + value[i];
  for (std::size_t slot = (hash ^ hash >> 32) * kMix >> 32;; ++slot) {
    std::int32_t& index = slots_[slot & (slots_.size() - 1)];
    if (index < 0) return index;
    const Cost* other = at(index);
    if (bucketed ? other[kObjective] == value[kObjective] &&
                       other[kActivity] >> bucket_bits_ == value[kActivity] >> bucket_bits_
                 : std::equal(value + kActivity, value + width_, other + kActivity)) {
      return index;
    }
  }
}

// A bucketed key holds two values: its lowest activity, then its highest.
void ParetoBuilder::insert(const Cost* value) {
  const bool bucketed = width_ == kActivity + 1;
  std::int32_t& index = slot_for(value);
  if (index < 0) {
    index = static_cast<std::int32_t>(size());
    ++n_keys_;
    for (int copy = 0; copy <= bucketed; ++copy)
      values_.insert(values_.end(), value, value + width_);
  } else if (!bucketed) {
    if (value[kObjective] < at(index)[kObjective]) std::copy_n(value, kActivity, at(index));
  } else if (value[kActivity] < at(index)[kActivity]) {
    std::copy_n(value, kActivity + 1, at(index));
  } else if (value[kActivity] > at(index + 1)[kActivity]) {
    std::copy_n(value, kActivity + 1, at(index + 1));
  }
}

void ParetoBuilder::add(const Cost* value) {
  if (relaxed_cost(value) > budget_) return;
  if (width_ == kActivity) {
    values_.assign(value, value + width_);
    budget_ = relaxed_cost(value) - kRelaxedUnit;
    return;
  }
  if (2 * n_keys_ >= slots_.size()) make_room();
  insert(value);
}

void ParetoBuilder::make_room() {
  const std::vector<std::int32_t> kept = survivors();
  const std::size_t n_slots =
      std::max({std::size_t{64}, slots_.size(), std::bit_ceil(4 * kept.size())});
  const std::size_t bytes = n_slots * (sizeof(std::int32_t) + width_ * sizeof(Cost));
  if (n_slots > kMostValues) memory_.resize(SIZE_MAX / 2);
  reserve_set(memory_, bytes, worker_);
  const std::vector<Cost> old = std::move(values_);
  values_.clear();
  values_.reserve(n_slots * width_);
  slots_.assign(n_slots, -1);
  n_keys_ = 0;
  for (const std::int32_t index : kept) {
    insert(&old[static_cast<std::size_t>(index) * width_]);
    worker_.tick(16);
  }
}

std::vector<std::int32_t> ParetoBuilder::survivors() {
  std::vector<std::int32_t> indices(size());
  std::iota(indices.begin(), indices.end(), 0);
  if (width_ != kActivity + 1) return indices;
  const auto bucket = [&](std::int32_t index) { return at(index)[kActivity] >> bucket_bits_; };
  sort_by(indices, worker_,
          [&](std::int32_t i) { return std::pair(bucket(i), at(i)[kObjective]); });
  std::size_t n_kept = 0;
  Cost low = 0;
  Cost high = 0;
  for (const std::int32_t index : indices) {
    const Cost activity = at(index)[kActivity];
    if (n_kept == 0 || bucket(index) != low >> bucket_bits_) {
      low = high = activity;
    } else if (activity >= low && activity <= high) {
      continue;
    }
    low = std::min(low, activity);
    high = std::max(high, activity);
    indices[n_kept++] = index;
  }
  indices.resize(n_kept);
  return indices;
}

// With several dimensions few sums are equal, so listing many of them would save the matcher
// nothing.
void ParetoBuilder::add_sums(const ParetoPtr& lefts, const ParetoPtr& rights, const Cost* split) {
  const ParetoSet &a = *lefts, &b = *rights;
  split_cost_ = relaxed_cost(split);
  if (a.empty() || b.empty()) return;
  if (width_ > kActivity + 1 && (!a.sums().empty() || !b.sums().empty() ||
                                 affordable_pairs(a, b, budget_ - split_cost_) >
                                     tuning::kListedPerValue * (a.size() + b.size()))) {
    sums_.push_back({lefts, rights});
    n_in_sums_ += a.n_held() + b.n_held();
    return check_reach(n_in_sums_ * width_ * sizeof(Cost), worker_);
  }
  for (std::size_t i = 0; i < a.size(); ++i) {
    const RelaxedCost spent = relaxed_cost(a[i]) + split_cost_;
    std::size_t j = 0;
    for (; j < b.size() && spent + relaxed_cost(b[j]) <= budget_; ++j) {
      for (int k = 0; k < width_; ++k) sum_[k] = a[i][k] + b[j][k] + split[k];
      add(sum_.data());
    }
    if (j == 0) break;
    worker_.tick(j * 4 * width_);
  }
}

ParetoPtr ParetoBuilder::finish() {
  std::vector<std::int32_t> kept = survivors();
  sort_by(kept, worker_, [&](std::int32_t index) { return relaxed_cost(at(index)); });
  std::vector<Cost> values;
  values.reserve(kept.size() * width_);
  for (const std::int32_t index : kept) {
    values.insert(values.end(), at(index), at(index) + width_);
    worker_.tick(16);
  }
  return std::make_shared<const ParetoSet>(worker_.control(), width_, std::move(values),
                                           std::move(sums_), split_cost_);
}

void reserve_set(Reservation& memory, std::size_t bytes, Worker& worker) {
  check_reach(bytes, worker);
  memory.resize(2 * bytes);
}

}  // namespace paritree
