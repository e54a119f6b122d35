// The AVX-512 kernels, for processors that also count bits in vectors (Ice Lake, Zen 4 and later).
// The engine's tests compile this file a second time over SIMDe, which any processor can run.
#include "simd/kernels.hpp"

#if defined(PARITREE_X86_64) || defined(PARITREE_EMULATE_AVX512)

#ifdef PARITREE_EMULATE_AVX512
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#else
#if defined(__GNUC__) && !defined(__clang__)
// GCC 12 warns of the undefined vectors that its own intrinsics start from.
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#endif

#if (defined(__GNUC__) || defined(__clang__)) && !defined(PARITREE_EMULATE_AVX512)
#define PARITREE_TARGET                                                         \
  __attribute__((                                                               \
      target("avx512f,avx512dq,avx512bw,avx512vl,avx512bitalg,avx512vpopcntdq," \
             "popcnt")))
#else
#define PARITREE_TARGET
#endif

#include <bit>

#include "simd/table.hpp"

namespace paritree::simd {
namespace {

template <class LaneType>
struct Avx512 {
  using Lane = LaneType;
  static constexpr int kBytes = sizeof(Lane);
  static constexpr int kLanes = 64 / kBytes;

  PARITREE_TARGET static void prefetch(const void* address) {
    _mm_prefetch(static_cast<const char*>(address), _MM_HINT_T0);
  }
  PARITREE_TARGET static __m512i load(const Lane* from) { return _mm512_loadu_si512(from); }
  PARITREE_TARGET static void store(Lane* to, __m512i a) { _mm512_storeu_si512(to, a); }
  PARITREE_TARGET static __m512i broadcast(Lane value) {
    return kBytes == 2   ? _mm512_set1_epi16(static_cast<short>(value))
           : kBytes == 4 ? _mm512_set1_epi32(static_cast<int>(value))
                         : _mm512_set1_epi64(value);
  }
  PARITREE_TARGET static __m512i add(__m512i a, __m512i b) {
    return kBytes == 2   ? _mm512_add_epi16(a, b)
           : kBytes == 4 ? _mm512_add_epi32(a, b)
                         : _mm512_add_epi64(a, b);
  }
  PARITREE_TARGET static __m512i sub(__m512i a, __m512i b) {
    return kBytes == 2   ? _mm512_sub_epi16(a, b)
           : kBytes == 4 ? _mm512_sub_epi32(a, b)
                         : _mm512_sub_epi64(a, b);
  }
  PARITREE_TARGET static __m512i min(__m512i a, __m512i b) {
    return kBytes == 2   ? _mm512_min_epi16(a, b)
           : kBytes == 4 ? _mm512_min_epi32(a, b)
                         : _mm512_min_epi64(a, b);
  }
  PARITREE_TARGET static __m512i max(__m512i a, __m512i b) {
    return kBytes == 2   ? _mm512_max_epi16(a, b)
           : kBytes == 4 ? _mm512_max_epi32(a, b)
                         : _mm512_max_epi64(a, b);
  }
  PARITREE_TARGET static __m512i masked(__m512i a, const std::int8_t* mask) {
    if constexpr (kBytes == 2) {
      const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(mask));
      return _mm512_maskz_mov_epi16(_mm256_movepi8_mask(bytes), a);
    } else if constexpr (kBytes == 4) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(mask));
      return _mm512_maskz_mov_epi32(_mm_movepi8_mask(bytes), a);
    } else {
      const __m128i bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(mask));
      return _mm512_maskz_mov_epi64(static_cast<std::uint8_t>(_mm_movepi8_mask(bytes)), a);
    }
  }
  // Moves every lane up by this many, and fills with zeros.
  template <int kBy>
  PARITREE_TARGET static __m512i shifted(__m512i a) {
    static constexpr std::int16_t kPlaces[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                               11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                               22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
    constexpr int kPlacesBy = kBy * kBytes / 2;
    const __m512i from =
        _mm512_sub_epi16(_mm512_loadu_si512(kPlaces), _mm512_set1_epi16(kPlacesBy));
    return _mm512_maskz_permutexvar_epi16(~0u << kPlacesBy, from, a);
  }
  PARITREE_TARGET static __m512i sum_of_earlier_lanes(__m512i a) {
    __m512i sum = add(a, shifted<1>(a));
    sum = add(sum, shifted<2>(sum));
    sum = add(sum, shifted<4>(sum));
    if constexpr (kLanes > 8) sum = add(sum, shifted<8>(sum));
    if constexpr (kLanes > 16) sum = add(sum, shifted<16>(sum));
    return sub(sum, a);
  }
  PARITREE_TARGET static Lane least(__m512i a) {
    a = min(a, _mm512_shuffle_i32x4(a, a, 0x4E));
    a = min(a, _mm512_shuffle_i32x4(a, a, 0xB1));
    a = min(a, _mm512_unpackhi_epi64(a, a));
    if (kBytes <= 4) a = min(a, _mm512_srli_epi64(a, 32));
    if (kBytes == 2) a = min(a, _mm512_srli_epi32(a, 16));
    return static_cast<Lane>(_mm_cvtsi128_si64(_mm512_castsi512_si128(a)));
  }

  static constexpr int kWordRows = 8 * kBytes;
  static constexpr int kLeastWordRows = 5;
  static constexpr Lane word_bit(int row) { return static_cast<Lane>(std::uint64_t{1} << row); }
  PARITREE_TARGET static __m512i tally(__m512i counts, __m512i a, __m512i b) {
    const __m512i both = _mm512_and_si512(a, b);
    return add(counts, kBytes == 2   ? _mm512_popcnt_epi16(both)
                       : kBytes == 4 ? _mm512_popcnt_epi32(both)
                                     : _mm512_popcnt_epi64(both));
  }
  PARITREE_TARGET static __m512i weigh(__m512i counts, __m512i weight) {
    return kBytes == 2   ? _mm512_mullo_epi16(counts, weight)
           : kBytes == 4 ? _mm512_mullo_epi32(counts, weight)
                         : _mm512_mullo_epi64(counts, weight);
  }
};

PARITREE_TARGET std::size_t count_common(const std::uint64_t* a, const std::uint64_t* b,
                                         std::size_t words) {
  using V = Avx512<std::int64_t>;
  std::size_t count = 0, i = 0;
  if (words >= V::kLanes) {
    __m512i counts = V::broadcast(0);
    for (; i + V::kLanes <= words; i += V::kLanes)
      counts = V::tally(counts, _mm512_loadu_si512(a + i), _mm512_loadu_si512(b + i));
    std::int64_t lanes[V::kLanes];
    V::store(lanes, counts);
    for (const std::int64_t lane : lanes) count += static_cast<std::size_t>(lane);
  }
  for (; i < words; ++i) count += std::popcount(a[i] & b[i]);
  return count;
}

}  // namespace

#ifdef PARITREE_EMULATE_AVX512
KernelTable emulated_avx512_kernels() { return make_table<Avx512>("emulated", count_common); }
#else
KernelTable avx512_kernels() { return make_table<Avx512>("avx512", count_common); }
#endif

}  // namespace paritree::simd

#endif
