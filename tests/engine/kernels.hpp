#pragma once

#include <vector>

#include "simd/kernels.hpp"

// Those that this processor runs, and AVX-512 in emulation if SIMDe is installed.
const std::vector<paritree::simd::KernelTable>& testable_kernels();
