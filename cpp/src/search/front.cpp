#include "search/front.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace paritree {
namespace {

constexpr std::size_t kMostBytesUnderDeadline = std::size_t{1} << 27;
constexpr std::size_t kMostValues = std::size_t{1} << 30;

// Sorts indices by a pair of keys, checking the clock as it goes.
template <class KeyOf>
void sort_by(std::vector<std::int32_t>& indices, Worker& worker, KeyOf key_of) {
  std::sort(indices.begin(), indices.end(), [&](std::int32_t a, std::int32_t b) {
    worker.tick(4);
    return key_of(a) < key_of(b);
  });
}

}  // namespace

// With one dimension, usage is cut into buckets no wider than its window. A window that holds a
// usage then holds any lower or any higher one from the same bucket, so a value between two
// others that are no worse can go. With more dimensions, only equal usages are compared.
FrontBuilder::FrontBuilder(const Limits& limits, Cost budget, Worker& worker)
    : worker_(worker),
      width_(kUsage + limits.n_dimensions()),
      budget_(budget),
      sum_(width_),
      memory_(worker.control()) {
  const Limits::Window window = limits.first_window();
  if (window.high > window.low) {
    const auto usages = static_cast<std::uint64_t>(window.high - window.low) + 1;
    bucket_bits_ = static_cast<int>(std::bit_width(usages)) - 1;
  }
}

std::int32_t& FrontBuilder::slot_for(const Cost* value) {
  constexpr std::uint64_t kMix = 0x9E3779B97F4A7C15;
  const bool bucketed = width_ == kUsage + 1;
  std::uint64_t hash = bucketed ? value[kObjective] * kMix + (value[kUsage] >> bucket_bits_) : 0;
  for (int i = kUsage; i < width_ && !bucketed; ++i) hash = (hash ^ hash >> 29) * kMix + value[i];
  for (std::size_t slot = (hash ^ hash >> 32) * kMix >> 32;; ++slot) {
    std::int32_t& index = slots_[slot & (slots_.size() - 1)];
    if (index < 0) return index;
    const Cost* other = at(index);
    if (bucketed ? other[kObjective] == value[kObjective] &&
                       other[kUsage] >> bucket_bits_ == value[kUsage] >> bucket_bits_
                 : std::equal(value + kUsage, value + width_, other + kUsage)) {
      return index;
    }
  }
}

// A bucketed key holds two values: its lowest usage, then its highest.
void FrontBuilder::insert(const Cost* value) {
  const bool bucketed = width_ == kUsage + 1;
  std::int32_t& index = slot_for(value);
  if (index < 0) {
    index = static_cast<std::int32_t>(size());
    ++n_keys_;
    for (int copy = 0; copy <= bucketed; ++copy)
      values_.insert(values_.end(), value, value + width_);
  } else if (!bucketed) {
    if (value[kObjective] < at(index)[kObjective]) std::copy_n(value, kUsage, at(index));
  } else if (value[kUsage] < at(index)[kUsage]) {
    std::copy_n(value, kUsage + 1, at(index));
  } else if (value[kUsage] > at(index + 1)[kUsage]) {
    std::copy_n(value, kUsage + 1, at(index + 1));
  }
}

void FrontBuilder::add(const Cost* value) {
  if (value[kPriced] > budget_) return;
  if (width_ == kUsage) {
    values_.assign(value, value + width_);
    budget_ = value[kPriced] - 1;
    return;
  }
  if (2 * n_keys_ >= slots_.size()) make_room();
  insert(value);
}

void FrontBuilder::make_room() {
  const std::vector<std::int32_t> kept = survivors();
  const std::size_t n_slots =
      std::max({std::size_t{64}, slots_.size(), std::bit_ceil(4 * kept.size())});
  const std::size_t bytes = n_slots * (sizeof(std::int32_t) + width_ * sizeof(Cost));
  if (bytes > 2 * kMostBytesUnderDeadline && std::isfinite(worker_.control().seconds_left()))
    throw OutOfReach{};
  memory_.resize(n_slots > kMostValues ? SIZE_MAX / 2 : 2 * bytes);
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

std::vector<std::int32_t> FrontBuilder::survivors() {
  std::vector<std::int32_t> indices(size());
  std::iota(indices.begin(), indices.end(), 0);
  if (width_ != kUsage + 1) return indices;
  const auto bucket = [&](std::int32_t index) { return at(index)[kUsage] >> bucket_bits_; };
  sort_by(indices, worker_,
          [&](std::int32_t i) { return std::pair(bucket(i), at(i)[kObjective]); });
  std::size_t n_kept = 0;
  Cost low = 0;
  Cost high = 0;
  for (const std::int32_t index : indices) {
    const Cost usage = at(index)[kUsage];
    if (n_kept == 0 || bucket(index) != low >> bucket_bits_) {
      low = high = usage;
    } else if (usage >= low && usage <= high) {
      continue;
    }
    low = std::min(low, usage);
    high = std::max(high, usage);
    indices[n_kept++] = index;
  }
  indices.resize(n_kept);
  return indices;
}

void FrontBuilder::add_sums(const Front& a, const Front& b, const Cost* extra) {
  for (std::size_t i = 0; i < a.size(); ++i) {
    const Cost spent = a[i][kPriced] + extra[kPriced];
    std::size_t j = 0;
    for (; j < b.size() && spent + b[j][kPriced] <= budget_; ++j) {
      for (int k = 0; k < width_; ++k) sum_[k] = a[i][k] + b[j][k] + extra[k];
      add(sum_.data());
    }
    if (j == 0) break;
    worker_.tick(j * 4 * width_);
  }
}

FrontPtr FrontBuilder::finish() {
  std::vector<std::int32_t> kept = survivors();
  sort_by(kept, worker_, [&](std::int32_t index) { return at(index)[kPriced]; });
  std::vector<Cost> values;
  values.reserve(kept.size() * width_);
  for (const std::int32_t index : kept) {
    values.insert(values.end(), at(index), at(index) + width_);
    worker_.tick(16);
  }
  return std::make_shared<const Front>(worker_.control(), width_, std::move(values));
}

std::optional<Cost> best_feasible_sum(const Front& a, const Front& b, const Cost* extra,
                                      const Limits& limits, Cost budget, Cost limit,
                                      Worker& worker) {
  std::optional<Cost> best;
  std::vector<Cost> usage(limits.n_dimensions());
  const auto consider = [&](const Cost* first, const Cost* second) {
    const Cost objective = first[kObjective] + second[kObjective] + extra[kObjective];
    if (objective > limit) return;
    for (std::size_t k = 0; k < usage.size(); ++k) {
      usage[k] = first[kUsage + k] + second[kUsage + k] + extra[kUsage + k];
    }
    worker.tick(limits.n_constraints());
    if (!limits.allow(usage.data())) return;
    best = objective;
    limit = objective - 1;
  };

  // Each value of `a` meets either those of `b` that it can afford, or those that land it in the
  // first window, whichever are fewer.
  const Limits::Window window = limits.first_window();
  std::vector<std::int32_t> by_usage;
  if (std::min(a.size(), b.size()) > 32 && window.low > -kNoCost && window.high < kNoCost) {
    by_usage.resize(b.size());
    std::iota(by_usage.begin(), by_usage.end(), 0);
    sort_by(by_usage, worker, [&](std::int32_t j) { return b[j][kUsage]; });
  }
  std::size_t affordable = b.size();
  for (std::size_t i = 0; i < a.size(); ++i) {
    const Cost left = budget - extra[kPriced] - a[i][kPriced];
    while (affordable > 0 && b[affordable - 1][kPriced] > left) --affordable;
    if (affordable == 0) break;
    const auto first_above = [&](Cost total) {
      return std::partition_point(by_usage.begin(), by_usage.end(), [&](std::int32_t j) {
        return a[i][kUsage] + b[j][kUsage] + extra[kUsage] <= total;
      });
    };
    const std::span<const std::int32_t> inside(first_above(window.low - 1),
                                               first_above(std::max(window.low - 1, window.high)));
    if (!by_usage.empty() && inside.size() < affordable) {
      for (const std::int32_t j : inside) consider(a[i], b[j]);
      worker.tick(inside.size() + 32);
    } else {
      for (std::size_t j = 0; j < affordable; ++j) consider(a[i], b[j]);
      worker.tick(affordable);
    }
  }
  return best;
}

}  // namespace paritree
