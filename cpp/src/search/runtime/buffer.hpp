#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <vector>

namespace paritree {

// Asks for huge pages where the system has them. They spare a large array most of its page faults
// and address translations.
void prefer_huge_pages(void* start, std::size_t bytes);

template <class T>
struct BufferAllocator {
  using value_type = T;
  static constexpr std::size_t kLargeBytes = std::size_t{1} << 21;

  BufferAllocator() = default;
  template <class Other>
  BufferAllocator(const BufferAllocator<Other>&) {}

  T* allocate(std::size_t size) {
    T* start = std::allocator<T>().allocate(size);
    if (size * sizeof(T) >= kLargeBytes) prefer_huge_pages(start, size * sizeof(T));
    return start;
  }
  void deallocate(T* start, std::size_t size) { std::allocator<T>().deallocate(start, size); }
  template <class Element>
  void construct(Element* place) {
    ::new (static_cast<void*>(place)) Element;
  }
  bool operator==(const BufferAllocator&) const = default;
};

// A vector that grows with the table. Elements that are given no value are left uninitialised.
template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

}  // namespace paritree
