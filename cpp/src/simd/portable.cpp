// Plain loops over the lanes, for any processor. Compilers turn them into its own vectors.
#include <algorithm>
#include <array>
#include <bit>

#define PARITREE_TARGET
#include "simd/table.hpp"

namespace paritree::simd {
namespace {

template <class LaneType>
struct Portable {
  using Lane = LaneType;
  static constexpr int kLanes = 32 / sizeof(Lane);
  static constexpr int kWordRows = 0;  // counting bits lane by lane would be slower than adding
  using Vector = std::array<Lane, kLanes>;

  template <class LaneAt>
  static Vector generate(LaneAt lane_at) {
    Vector out;
    for (int i = 0; i < kLanes; ++i) out[i] = static_cast<Lane>(lane_at(i));
    return out;
  }

  static void prefetch(const void*) {}
  static Vector load(const Lane* from) {
    return generate([&](int i) { return from[i]; });
  }
  static void store(Lane* to, const Vector& a) { std::copy(a.begin(), a.end(), to); }
  static Vector broadcast(Lane value) {
    return generate([&](int) { return value; });
  }
  static Vector add(const Vector& a, const Vector& b) {
    return generate([&](int i) { return a[i] + b[i]; });
  }
  static Vector sub(const Vector& a, const Vector& b) {
    return generate([&](int i) { return a[i] - b[i]; });
  }
  static Vector min(const Vector& a, const Vector& b) {
    return generate([&](int i) { return a[i] < b[i] ? a[i] : b[i]; });
  }
  static Vector max(const Vector& a, const Vector& b) {
    return generate([&](int i) { return a[i] > b[i] ? a[i] : b[i]; });
  }
  static Vector masked(const Vector& a, const std::int8_t* mask) {
    return generate([&](int i) { return a[i] & mask[i]; });
  }
  static Vector sum_of_earlier_lanes(const Vector& a) {
    Vector out{};
    for (int i = 1; i < kLanes; ++i) out[i] = static_cast<Lane>(out[i - 1] + a[i - 1]);
    return out;
  }
  static Lane least(const Vector& a) { return *std::min_element(a.begin(), a.end()); }
};

std::size_t count_common(const std::uint64_t* a, const std::uint64_t* b, std::size_t words) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < words; ++i) count += std::popcount(a[i] & b[i]);
  return count;
}

}  // namespace

KernelTable portable_kernels() {
  KernelTable table = make_table<Portable>("portable", count_common);
  table.pair_cost = 1.5;
  return table;
}

}  // namespace paritree::simd
