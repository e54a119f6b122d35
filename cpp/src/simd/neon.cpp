// The NEON kernels: the generic vectors, with Arm's count of the bits in each byte.
#if defined(__aarch64__) && defined(__GNUC__)

#include <arm_neon.h>

#define PARITREE_TARGET
#include "simd/vectors.hpp"

namespace paritree::simd {
namespace {

template <class Lane>
struct Neon : Vectors<Lane> {
  using Vector = typename Vectors<Lane>::Vector;

  static constexpr int kWordRows = 8 * sizeof(Lane);
  static constexpr int kLeastWordRows = 5;
  static constexpr Lane word_bit(int row) { return static_cast<Lane>(std::uint64_t{1} << row); }
  // A tally is kept in 16 bits, since a batch's words would overflow a byte.
  static Vector tally(Vector counts, Vector a, Vector b) {
    return Vector(vpadalq_u8(uint16x8_t(counts), vcntq_u8(uint8x16_t(a & b))));
  }
  static Vector weigh(Vector counts, Vector weight) {
    const uint32x4_t pairs = vpaddlq_u16(uint16x8_t(counts));
    return weight * (sizeof(Lane) == 2   ? counts
                     : sizeof(Lane) == 4 ? Vector(pairs)
                                         : Vector(vpaddlq_u32(pairs)));
  }
};

}  // namespace

KernelTable neon_kernels() { return make_table<Neon>("neon", count_common); }

}  // namespace paritree::simd

#endif
