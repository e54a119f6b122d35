// The AVX2 kernels.
#include "simd/kernels.hpp"

#ifdef PARITREE_X86_64

#include <immintrin.h>

#include <cstring>

#if defined(__GNUC__) || defined(__clang__)
#define PARITREE_TARGET __attribute__((target("avx2,popcnt")))
#else
#define PARITREE_TARGET
#endif

#include "simd/table.hpp"

namespace paritree::simd {
namespace {

template <class LaneType>
struct Avx2 {
  using Lane = LaneType;
  static constexpr int kBytes = sizeof(Lane);
  static constexpr int kLanes = 32 / kBytes;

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

  // A word has its rows in the low half of each byte, so that one shuffle counts them.
  static constexpr int kWordRows = 4 * kBytes;
  static constexpr int kLeastWordRows = 5;
  static constexpr Lane word_bit(int row) {
    return static_cast<Lane>(Lane{1} << (row / 4 * 8 + row % 4));
  }
  PARITREE_TARGET static __m256i tally(__m256i counts, __m256i a, __m256i b) {
    const __m256i ones = _mm256_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4,  //
                                          0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
    return _mm256_add_epi8(counts, _mm256_shuffle_epi8(ones, _mm256_and_si256(a, b)));
  }
  PARITREE_TARGET static __m256i weigh(__m256i counts, __m256i weight) {
    if constexpr (kBytes == 8) {
      const __m256i count = _mm256_sad_epu8(counts, _mm256_setzero_si256());
      const __m256i upper = _mm256_mul_epu32(count, _mm256_srli_epi64(weight, 32));
      return add(_mm256_mul_epu32(count, weight), _mm256_slli_epi64(upper, 32));
    } else {
      const __m256i pairs = _mm256_maddubs_epi16(counts, _mm256_set1_epi8(1));
      return kBytes == 2
                 ? _mm256_mullo_epi16(pairs, weight)
                 : _mm256_mullo_epi32(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)), weight);
    }
  }
};

PARITREE_TARGET std::size_t count_common(const std::uint64_t* a, const std::uint64_t* b,
                                         std::size_t words) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < words; ++i) count += _mm_popcnt_u64(a[i] & b[i]);
  return count;
}

}  // namespace

KernelTable avx2_kernels() { return make_table<Avx2>("avx2", count_common); }

}  // namespace paritree::simd

#endif
