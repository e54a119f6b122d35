#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#if !defined(PARITREE_PLAIN_LANES) && (defined(__SSE2__) || defined(_M_X64))
#include <emmintrin.h>
#define PARITREE_STREAM_SSE2
#endif

// Compiles a function and all that it calls a second time for AVX2, whose encoding needs a third
// fewer instructions. The loader picks one, and both give the same bits.
#if defined(PARITREE_STREAM_SSE2) && defined(__GLIBC__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__)
#define PARITREE_STREAM_CLONED __attribute__((flatten, target_clones("avx2", "default")))
#else
#define PARITREE_STREAM_CLONED
#endif

// Two doubles worked on at once. Each operation rounds as it does on one, so the two
// implementations give the same bits.
namespace paritree::stream {

using Lanes = std::array<double, 2>;

inline constexpr std::int64_t kInverseRootBits = 0x5FE6EC0000000000;

#ifdef PARITREE_STREAM_SSE2

struct Mask {
  __m128d bits;

  bool any() const { return _mm_movemask_pd(bits) != 0; }
  friend Mask operator&(Mask a, Mask b) { return {_mm_and_pd(a.bits, b.bits)}; }
};

class Pair {
 public:
  Pair(double both) : value_(_mm_set1_pd(both)) {}
  Pair(double first, double second) : value_(_mm_set_pd(second, first)) {}
  Pair(const Lanes& lanes) : value_(_mm_loadu_pd(lanes.data())) {}

  void store(Lanes& lanes) const { _mm_storeu_pd(lanes.data(), value_); }
  double first() const { return _mm_cvtsd_f64(value_); }
  double second() const { return _mm_cvtsd_f64(_mm_unpackhi_pd(value_, value_)); }
  double sum() const { return first() + second(); }

  friend Pair operator+(Pair a, Pair b) { return Pair(_mm_add_pd(a.value_, b.value_)); }
  friend Pair operator-(Pair a, Pair b) { return Pair(_mm_sub_pd(a.value_, b.value_)); }
  friend Pair operator*(Pair a, Pair b) { return Pair(_mm_mul_pd(a.value_, b.value_)); }
  friend Pair operator/(Pair a, Pair b) { return Pair(_mm_div_pd(a.value_, b.value_)); }
  friend Mask operator>=(Pair a, Pair b) { return {_mm_cmpge_pd(a.value_, b.value_)}; }
  friend Mask operator>(Pair a, Pair b) { return {_mm_cmpgt_pd(a.value_, b.value_)}; }
  friend Pair root(Pair a) { return Pair(_mm_sqrt_pd(a.value_)); }
  // 1 / root(a) to within 4%, for a positive `a`: its bits are nearly its logarithm.
  friend Pair rough_inverse_root(Pair a) {
    const __m128i half = _mm_srli_epi64(_mm_castpd_si128(a.value_), 1);
    return Pair(_mm_castsi128_pd(_mm_sub_epi64(_mm_set1_epi64x(kInverseRootBits), half)));
  }
  // These two give `b` where `a` is NaN.
  friend Pair lesser(Pair a, Pair b) { return Pair(_mm_min_pd(a.value_, b.value_)); }
  friend Pair greater(Pair a, Pair b) { return Pair(_mm_max_pd(a.value_, b.value_)); }
  friend Pair where(Mask mask, Pair a, Pair b) {
    return Pair(_mm_or_pd(_mm_and_pd(mask.bits, a.value_), _mm_andnot_pd(mask.bits, b.value_)));
  }
  Pair or_zero(Mask keep) const { return Pair(_mm_and_pd(keep.bits, value_)); }

 private:
  explicit Pair(__m128d value) : value_(value) {}

  __m128d value_;
};

#else

struct Mask {
  bool first;
  bool second;

  bool any() const { return first || second; }
  friend Mask operator&(Mask a, Mask b) { return {a.first && b.first, a.second && b.second}; }
};

class Pair {
 public:
  Pair(double both) : first_(both), second_(both) {}
  Pair(double first, double second) : first_(first), second_(second) {}
  Pair(const Lanes& lanes) : first_(lanes[0]), second_(lanes[1]) {}

  void store(Lanes& lanes) const { lanes = {first_, second_}; }
  double first() const { return first_; }
  double second() const { return second_; }
  double sum() const { return first_ + second_; }

  friend Pair operator+(Pair a, Pair b) { return {a.first_ + b.first_, a.second_ + b.second_}; }
  friend Pair operator-(Pair a, Pair b) { return {a.first_ - b.first_, a.second_ - b.second_}; }
  friend Pair operator*(Pair a, Pair b) { return {a.first_ * b.first_, a.second_ * b.second_}; }
  friend Pair operator/(Pair a, Pair b) { return {a.first_ / b.first_, a.second_ / b.second_}; }
  friend Mask operator>=(Pair a, Pair b) { return {a.first_ >= b.first_, a.second_ >= b.second_}; }
  friend Mask operator>(Pair a, Pair b) { return {a.first_ > b.first_, a.second_ > b.second_}; }
  friend Pair root(Pair a) { return {std::sqrt(a.first_), std::sqrt(a.second_)}; }
  friend Pair rough_inverse_root(Pair a) {
    const auto of = [](double lane) {
      return std::bit_cast<double>(kInverseRootBits - (std::bit_cast<std::int64_t>(lane) >> 1));
    };
    return {of(a.first_), of(a.second_)};
  }
  friend Pair lesser(Pair a, Pair b) { return where(b > a, a, b); }
  friend Pair greater(Pair a, Pair b) { return where(a > b, a, b); }
  friend Pair where(Mask mask, Pair a, Pair b) {
    return {mask.first ? a.first_ : b.first_, mask.second ? a.second_ : b.second_};
  }
  Pair or_zero(Mask keep) const { return where(keep, *this, 0.0); }

 private:
  double first_;
  double second_;
};

#endif

inline Mask is_number(Pair value) { return value >= value; }

}  // namespace paritree::stream
