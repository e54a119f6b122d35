// Vectors of 16 bytes in the compilers' generic types, which become SSE, NEON or whatever the
// processor has. Each operation takes on the instruction set of the loop that it is inlined into.
#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <utility>

#include "simd/table.hpp"

namespace paritree::simd {
namespace {

#if defined(__GNUC__) && !defined(PARITREE_PLAIN_LANES)

template <class Lane>
struct Lanes {
  typedef Lane Vector __attribute__((vector_size(16)));

  static void prefetch(const void* address) { __builtin_prefetch(address); }
  template <class Operation>
  static Vector each(Vector a, Vector b, Operation operation) {
    return operation(a, b);
  }
  // Places from the number of lanes up are zeros.
  template <int... kPlaces>
  static Vector pick(Vector a) {
#ifdef __clang__
    return __builtin_shufflevector(a, Vector{}, kPlaces...);
#else
    return __builtin_shuffle(a, Vector{}, Vector{kPlaces...});
#endif
  }
};

#else

// For compilers without such types, as MSVC.
template <class Lane>
struct Lanes {
  using Vector = std::array<Lane, 16 / sizeof(Lane)>;

  static void prefetch(const void*) {}
  template <class Operation>
  static Vector each(Vector a, Vector b, Operation operation) {
    for (std::size_t i = 0; i < a.size(); ++i) a[i] = static_cast<Lane>(operation(a[i], b[i]));
    return a;
  }
  template <int... kPlaces>
  static Vector pick(Vector a) {
    return {(kPlaces < std::ssize(a) ? a[kPlaces % a.size()] : Lane{0})...};
  }
};

#endif

// Lane i of the result is lane `place(i)` of `a`.
template <class Lane, class Place>
inline auto shuffle(typename Lanes<Lane>::Vector a, Place) {
  return [a]<int... kAt>(std::integer_sequence<int, kAt...>) {
    return Lanes<Lane>::template pick<Place()(kAt)...>(a);
  }(std::make_integer_sequence<int, 16 / sizeof(Lane)>());
}

template <class LaneType>
struct Vectors : Lanes<LaneType> {
  using Lane = LaneType;
  using Vector = typename Lanes<Lane>::Vector;
  using Lanes<Lane>::each;
  static constexpr int kBytes = sizeof(Lane);
  static constexpr int kLanes = 16 / kBytes;
  static constexpr int kWordRows = 0;  // without a count of bits, adding is quicker

  static Vector load(const Lane* from) {
    Vector a;
    std::memcpy(&a, from, sizeof a);
    return a;
  }
  static void store(Lane* to, Vector a) { std::memcpy(to, &a, sizeof a); }
  static Vector broadcast(Lane value) {
    return shuffle<Lane>(Vector{value}, [](int) { return 0; });
  }
  // Unsigned, so that they wrap around as the other kernels' do.
  template <class Operation>
  static Vector wrapping(Vector a, Vector b, Operation operation) {
    using Unsigned = Lanes<std::make_unsigned_t<Lane>>;
    using Bits = typename Unsigned::Vector;
    return std::bit_cast<Vector>(
        Unsigned::each(std::bit_cast<Bits>(a), std::bit_cast<Bits>(b), operation));
  }
  static Vector add(Vector a, Vector b) { return wrapping(a, b, std::plus()); }
  static Vector sub(Vector a, Vector b) { return wrapping(a, b, std::minus()); }
  static Vector min(Vector a, Vector b) {
    return each(a, b, [](auto x, auto y) { return x < y ? x : y; });
  }
  static Vector max(Vector a, Vector b) {
    return each(a, b, [](auto x, auto y) { return x > y ? x : y; });
  }
  static Vector masked(Vector a, const std::int8_t* mask) {
    std::int64_t word = 0;
    std::memcpy(&word, mask, kLanes);
    auto bytes = std::bit_cast<Lanes<std::int8_t>::Vector>(Lanes<std::int64_t>::Vector{word, 0});
    for (int width = 1; width < kBytes; width *= 2)
      bytes = shuffle<std::int8_t>(bytes, [](int i) { return i / 2; });
    return each(a, std::bit_cast<Vector>(bytes), std::bit_and());
  }
  template <int kBy>
  static Vector moved_up(Vector a) {
    return shuffle<Lane>(a, [](int i) { return i < kBy ? kLanes + i : i - kBy; });
  }
  static Vector sum_of_earlier_lanes(Vector a) {
    Vector sum = add(a, moved_up<1>(a));
    if constexpr (kLanes > 2) sum = add(sum, moved_up<2>(sum));
    if constexpr (kLanes > 4) sum = add(sum, moved_up<4>(sum));
    return sub(sum, a);
  }
  template <int kBy = kLanes / 2>
  static Lane least(Vector a) {
    if constexpr (kBy > 0)
      return least<kBy / 2>(min(a, shuffle<Lane>(a, [](int i) { return i ^ kBy; })));
    return a[0];
  }
};

PARITREE_TARGET std::size_t count_common(const std::uint64_t* a, const std::uint64_t* b,
                                         std::size_t words) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < words; ++i) count += std::popcount(a[i] & b[i]);
  return count;
}

}  // namespace
}  // namespace paritree::simd
