// The portable kernels, in the instructions that every processor of the architecture has.
#define PARITREE_TARGET
#include "simd/vectors.hpp"

namespace paritree::simd {

KernelTable portable_kernels() {
  KernelTable table = make_table<Vectors>("portable", count_common);
  table.pair_cost = 1.5;
  return table;
}

}  // namespace paritree::simd
