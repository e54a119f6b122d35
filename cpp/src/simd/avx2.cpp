// The AVX2 kernels, and the run-time check that guards them.
#include "simd/kernels.hpp"

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))

#include <immintrin.h>

#include <cstring>

#if defined(__GNUC__) || defined(__clang__)
#define PARITREE_TARGET __attribute__((target("avx2")))
#else
#define PARITREE_TARGET
#endif
#if defined(_MSC_VER)
#include <intrin.h>
#endif

#include "simd/loops.hpp"

namespace paritree::simd {
namespace {

template <class LaneType>
struct Avx2 {
  using Lane = LaneType;
  static constexpr int kBytes = sizeof(Lane);

  PARITREE_TARGET static void prefetch(const void* address) {
    _mm_prefetch(static_cast<const char*>(address), _MM_HINT_T0);
  }
  PARITREE_TARGET static __m256i load(const Lane* from) {
    return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
  }
  PARITREE_TARGET static void store(Lane* to, __m256i a) {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), a);
  }
  PARITREE_TARGET static __m256i broadcast(Lane value) {
    return kBytes == 2   ? _mm256_set1_epi16(static_cast<short>(value))
           : kBytes == 4 ? _mm256_set1_epi32(static_cast<int>(value))
                         : _mm256_set1_epi64x(value);
  }
  PARITREE_TARGET static __m256i add(__m256i a, __m256i b) {
    return kBytes == 2   ? _mm256_add_epi16(a, b)
           : kBytes == 4 ? _mm256_add_epi32(a, b)
                         : _mm256_add_epi64(a, b);
  }
  PARITREE_TARGET static __m256i sub(__m256i a, __m256i b) {
    return kBytes == 2   ? _mm256_sub_epi16(a, b)
           : kBytes == 4 ? _mm256_sub_epi32(a, b)
                         : _mm256_sub_epi64(a, b);
  }
  PARITREE_TARGET static __m256i min(__m256i a, __m256i b) {
    return kBytes == 2   ? _mm256_min_epi16(a, b)
           : kBytes == 4 ? _mm256_min_epi32(a, b)
                         : _mm256_blendv_epi8(a, b, _mm256_cmpgt_epi64(a, b));
  }
  PARITREE_TARGET static __m256i max(__m256i a, __m256i b) {
    return kBytes == 2   ? _mm256_max_epi16(a, b)
           : kBytes == 4 ? _mm256_max_epi32(a, b)
                         : _mm256_blendv_epi8(b, a, _mm256_cmpgt_epi64(a, b));
  }
  PARITREE_TARGET static __m256i masked(__m256i a, const std::int8_t* mask) {
    __m128i bytes;
    if constexpr (kBytes == 2) {
      bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(mask));
    } else if constexpr (kBytes == 4) {
      bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(mask));
    } else {
      int four;
      std::memcpy(&four, mask, sizeof four);
      bytes = _mm_cvtsi32_si128(four);
    }
    return _mm256_and_si256(a, kBytes == 2   ? _mm256_cvtepi8_epi16(bytes)
                               : kBytes == 4 ? _mm256_cvtepi8_epi32(bytes)
                                             : _mm256_cvtepi8_epi64(bytes));
  }
  PARITREE_TARGET static __m256i sum_of_earlier_lanes(__m256i a) {
    __m256i sum = add(a, _mm256_slli_si256(a, 8));
    if (kBytes <= 4) sum = add(sum, _mm256_slli_si256(sum, 4));
    if (kBytes == 2) sum = add(sum, _mm256_slli_si256(sum, 2));
    // The shifts stay within each half, so the upper half still lacks the lower one's total.
    const __m128i lower = _mm256_castsi256_si128(sum);
    const __m128i last = kBytes == 2   ? _mm_shuffle_epi8(lower, _mm_set1_epi16(0x0F0E))
                         : kBytes == 4 ? _mm_shuffle_epi32(lower, 0xFF)
                                       : _mm_shuffle_epi32(lower, 0xEE);
    return sub(add(sum, _mm256_inserti128_si256(_mm256_setzero_si256(), last, 1)), a);
  }
  PARITREE_TARGET static Lane least(__m256i a) {
    const __m128i lower = _mm256_castsi256_si128(a);
    const __m128i upper = _mm256_extracti128_si256(a, 1);
    if constexpr (kBytes == 2) {
      const __m128i sign = _mm_set1_epi16(-0x8000);  // minpos compares unsigned lanes
      const __m128i least = _mm_minpos_epu16(_mm_xor_si128(_mm_min_epi16(lower, upper), sign));
      return static_cast<Lane>(_mm_cvtsi128_si32(least) ^ 0x8000);
    } else if constexpr (kBytes == 4) {
      __m128i least = _mm_min_epi32(lower, upper);
      least = _mm_min_epi32(least, _mm_shuffle_epi32(least, 0x4E));
      return _mm_cvtsi128_si32(_mm_min_epi32(least, _mm_shuffle_epi32(least, 0xB1)));
    } else {
      const __m128i least = _mm_blendv_epi8(lower, upper, _mm_cmpgt_epi64(lower, upper));
      const Lane first = _mm_cvtsi128_si64(least);
      const Lane second = _mm_extract_epi64(least, 1);
      return first < second ? first : second;
    }
  }
};

}  // namespace

#if defined(_MSC_VER)
bool has_avx2() {
  int registers[4];
  __cpuid(registers, 1);
  const bool system_saves_vectors = (registers[2] >> 27 & 1) && (_xgetbv(0) & 6) == 6;
  __cpuidex(registers, 7, 0);
  return system_saves_vectors && (registers[1] >> 5 & 1);
}
#else
bool has_avx2() { return __builtin_cpu_supports("avx2"); }
#endif

KernelTable best_kernels() { return has_avx2() ? make_table<Avx2>() : portable_kernels(); }

}  // namespace paritree::simd

#else

namespace paritree::simd {

bool has_avx2() { return false; }
KernelTable best_kernels() { return portable_kernels(); }

}  // namespace paritree::simd

#endif
