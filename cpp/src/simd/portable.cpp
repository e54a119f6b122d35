// Plain loops over the lanes, for any processor. Compilers turn them into its own vectors.
#include <algorithm>
#include <array>

#define PARITREE_TARGET
#include "simd/loops.hpp"

namespace paritree::simd {
namespace {

template <class LaneType>
struct Portable {
  using Lane = LaneType;
  using Vector = std::array<Lane, kWidth<Lane>>;

  template <class LaneAt>
  static Vector generate(LaneAt lane_at) {
    Vector out;
    for (int i = 0; i < kWidth<Lane>; ++i) out[i] = static_cast<Lane>(lane_at(i));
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
    for (int i = 1; i < kWidth<Lane>; ++i) out[i] = static_cast<Lane>(out[i - 1] + a[i - 1]);
    return out;
  }
  static Lane least(const Vector& a) { return *std::min_element(a.begin(), a.end()); }
};

}  // namespace

KernelTable portable_kernels() { return make_table<Portable>(); }

}  // namespace paritree::simd
