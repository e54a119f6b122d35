// The portable kernels again, for the x86-64 processors made since about 2010. SSE2 alone cannot
// compare 64-bit lanes or count bits.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(PARITREE_PLAIN_LANES)

#include <tmmintrin.h>

#define PARITREE_TARGET __attribute__((target("sse4.2,popcnt")))
#include "simd/vectors.hpp"

namespace paritree::simd {
namespace {

template <class Lane>
struct Sse4 : Vectors<Lane> {
  using Vector = typename Vectors<Lane>::Vector;

  // A word has its rows in the low half of each byte, so that one shuffle counts them.
  static constexpr int kWordRows = 4 * sizeof(Lane);
  static constexpr int kLeastWordRows = 5;
  static constexpr Lane word_bit(int row) {
    return static_cast<Lane>(Lane{1} << (row / 4 * 8 + row % 4));
  }
  PARITREE_TARGET static Vector tally(Vector counts, Vector a, Vector b) {
    const __m128i ones = _mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
    return Vector(_mm_add_epi8(__m128i(counts), _mm_shuffle_epi8(ones, __m128i(a & b))));
  }
  PARITREE_TARGET static Vector weigh(Vector counts, Vector weight) {
    const __m128i pairs = _mm_maddubs_epi16(__m128i(counts), _mm_set1_epi8(1));
    return weight * Vector(sizeof(Lane) == 2   ? pairs
                           : sizeof(Lane) == 4 ? _mm_madd_epi16(pairs, _mm_set1_epi16(1))
                                               : _mm_sad_epu8(__m128i(counts), __m128i{}));
  }
};

}  // namespace

KernelTable sse4_kernels() { return make_table<Sse4>("portable", count_common); }

}  // namespace paritree::simd

#endif
