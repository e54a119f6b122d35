#include "kernels.hpp"

#if __has_include(<simde/x86/avx512.h>)
#define PARITREE_EMULATE_AVX512
#include "simd/avx512.cpp"
#endif

const std::vector<paritree::simd::KernelTable>& testable_kernels() {
  static const auto all = [] {
    auto tables = paritree::simd::available_kernels();
#ifdef PARITREE_EMULATE_AVX512
    tables.push_back(paritree::simd::emulated_avx512_kernels());
#endif
    return tables;
  }();
  return all;
}
