// Which kernels this processor can run.
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>

#include "simd/kernels.hpp"

#if defined(PARITREE_X86_64) && defined(_MSC_VER)
#include <intrin.h>
#endif

namespace paritree::simd {

KernelTable sse4_kernels();
KernelTable neon_kernels();

#if defined(PARITREE_X86_64) && defined(_MSC_VER)

namespace {

// The system must save the registers in `states`. The other two are bits of CPUID's leaf 7.
bool supports(unsigned states, unsigned ebx, unsigned ecx) {
  int registers[4];
  __cpuid(registers, 1);
  if (!(registers[2] >> 27 & 1) || (_xgetbv(0) & states) != states) return false;
  __cpuidex(registers, 7, 0);
  return (registers[1] & ebx) == ebx && (registers[2] & ecx) == ecx;
}

}  // namespace

bool has_avx2() { return supports(0x06, 1u << 5, 0); }
bool has_avx512() {
  // F, DQ, BW and VL; BITALG and VPOPCNTDQ.
  return supports(0xE6, 1u << 16 | 1u << 17 | 1u << 30 | 1u << 31, 1u << 12 | 1u << 14);
}

#elif defined(PARITREE_X86_64)

bool has_avx2() { return __builtin_cpu_supports("avx2"); }
bool has_avx512() {
  return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("avx512bitalg") && __builtin_cpu_supports("avx512vpopcntdq");
}

#endif

std::vector<KernelTable> available_kernels() {
  std::vector<KernelTable> tables{portable_kernels()};
#if defined(__aarch64__) && defined(__GNUC__)
  tables.push_back(neon_kernels());
#elif defined(__x86_64__) && defined(__GNUC__) && !defined(PARITREE_PLAIN_LANES)
  if (__builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt"))
    tables[0] = sse4_kernels();
#endif
#ifdef PARITREE_X86_64
  if (has_avx2()) tables.push_back(avx2_kernels());
  if (has_avx512()) tables.push_back(avx512_kernels());
#endif
  return tables;
}

KernelTable best_kernels() {
  const std::vector<KernelTable> tables = available_kernels();
  const char* const wanted = std::getenv("PARITREE_KERNELS");
  if (!wanted || !*wanted) return tables.back();
  std::string names;
  for (const KernelTable& table : tables) {
    if (std::string_view(table.name) == wanted) return table;
    names += (names.empty() ? "" : ", ") + std::string(table.name);
  }
  throw std::invalid_argument(
      "PARITREE_KERNELS is '" + std::string(wanted) +
      "', but this processor has no such kernels. Unset it, or set it to one of: " + names + ".");
}

}  // namespace paritree::simd
