#include "search/runtime/buffer.hpp"

#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#endif

namespace paritree {

void prefer_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t bytes) {
#if defined(__linux__) && defined(MADV_HUGEPAGE)
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  const std::size_t offset = address % static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  // A refusal costs only speed.
  madvise(reinterpret_cast<void*>(address - offset), bytes + offset, MADV_HUGEPAGE);
#endif
}

}  // namespace paritree
