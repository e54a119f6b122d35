// The inner loops of the search, as one table of functions per instruction set and lane type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define PARITREE_X86_64
#endif

namespace paritree::simd {

inline constexpr int kWidestVectorBytes = 64;

// A histogram plane, in vectors. It lists the weight on one side of every candidate split.
//
//   direct  each lane is one such weight
//   chain   running sums give the weights, going down lane 0, then down lane 1, and so on
//   head    lane 0 is the plane's total; lane 1, in the first plane, is the base cost
//   coarse  the weight in each coarse bin; with one plane the positive, and then the negative
struct Shape {
  int direct = 0;
  int chain = 0;
  int planes = 1;
  int dense = 0;  // the leading direct vectors, which rows update through a mask
  int coarse = 0;

  int head() const { return direct + chain; }
  int plane_vectors() const { return head() + 1 + coarse; }
  std::size_t vectors() const { return static_cast<std::size_t>(plane_vectors()) * planes; }
};

// A row has a weight for each plane, then its base cost. With several planes, the range of those in
// which it has any weight follows.
constexpr int row_lanes(int planes) { return planes == 1 ? 2 : planes + 3; }

// Where each row adds its weights.
template <class Lane>
struct Rows {
  const Lane* weights;             // per row: row_lanes()
  const std::uint32_t* starts;     // per row: where its plus and its minus positions begin
  const std::uint32_t* positions;  // lanes within a plane
  const std::int8_t* masks;        // per row: -1 or 0 for each dense lane
  int n_plus, n_minus;             // if every row has so many positions, and then no starts; or -1
  bool scattered;                  // too many to stay in the cache, so worth prefetching
};

// The cost of the best single split, or of none, on a part of the rows and on the rest.
struct StumpCosts {
  std::int64_t part;
  std::int64_t rest;
};

// A row's weight is its rise less its fall. This looks for the side of a threshold with the least.
template <class Lane>
struct CoarseScan {
  std::span<const std::size_t> ends;  // of each column's lanes, which are ordered like a chain's
  const std::int8_t* divisible;       // by lane: -1 if a threshold lies within the bin, or else 0
  const Lane *part, *whole;
  std::size_t rises, falls;  // their first lanes
  bool subtracts;            // the falls are held as positive numbers
  Lane totals[2];            // of the part and the rest
  // For each column, and in it for the part and the rest, two vectors: the weight before each
  // lane's bins, and a lower bound for the thresholds within them.
  Lane* out;
};

// For the part and the rest: the least between bins, and a lower bound within them.
struct CoarseSides {
  std::int64_t attained[2];
  std::int64_t possible[2];
};

// A pair table has, in each plane, a line for each test and in that a lane for each test: the
// weight of the rows that pass both. Test 0 passes every row. Only some lines are kept up to date.
struct PairShape {
  std::size_t stride;  // lanes in a line, a whole number of vectors, and lines in a plane
  int planes;
  const std::int32_t* live;  // the lines in use, from test 0 up
  std::size_t n_live;
};

// The scratch space for counting pairs, in lines.
inline constexpr std::size_t kPairScratchLines = 64;

template <class Lane>
struct WeightedRow {
  const std::int8_t* passes;  // -1 or 0 for each lane
  Lane weight;
};

template <class Lane>
struct Kernels {
  int width;  // lanes in a vector

  // out = a + b and out = a - b. `out` may be either input.
  void (*add)(Lane* out, const Lane* a, const Lane* b, std::size_t vectors);
  void (*subtract)(Lane* out, const Lane* a, const Lane* b, std::size_t vectors);
  // Adds (sign 1) or removes (sign -1) rows.
  void (*move)(const Shape& shape, const Rows<Lane>& rows, std::span<const std::int32_t> moved,
               int sign, Lane* histogram);
  // Replaces the chain by its running sums.
  void (*accumulate)(const Shape& shape, const Lane* histogram, Lane* out);
  // `whole` is accumulated and `part` is not. `scratch` holds one histogram. Coarse bins are
  // ignored.
  StumpCosts (*stumps)(const Shape& shape, const Lane* part, const Lane* whole,
                       std::int64_t split_cost, Lane* scratch);
  CoarseSides (*scan_coarse)(const CoarseScan<Lane>& scan);

  // Adds rows to one plane of a pair table, or with `fresh` starts it from them. Neighbours of
  // equal weight are the quickest.
  void (*count_pairs)(const PairShape& shape, const WeightedRow<Lane>* rows, std::size_t n_rows,
                      bool fresh, Lane* plane, Lane* scratch);
  // For the rows in `part`, or if `whole` is given for its other rows. `sides` gets, in a line for
  // each plane, the weight that passes each test. `costs` gets for each test the cost of the best
  // stumps on its two sides, less the base. Returns the least of these.
  Lane (*pair_stumps)(const PairShape& shape, const Lane* part, const Lane* whole, Lane split_cost,
                      Lane* sides, Lane* costs);
};

// Rows of one weight, within one word of a bitset.
struct WeightedBits {
  std::uint64_t bits;
  std::int64_t weight;
  std::size_t word;
};

struct KernelTable {
  const char* name;
  // The bits set in both of two bitsets.
  std::size_t (*count_common)(const std::uint64_t* a, const std::uint64_t* b, std::size_t words);
  // For each set, the weight of the terms' rows that are in it. The results are `stride` apart.
  void (*weigh_common)(std::span<const WeightedBits> terms,
                       std::span<const std::uint64_t* const> sets, std::int64_t* out,
                       std::size_t stride);
  Kernels<std::int16_t> narrow;
  Kernels<std::int32_t> medium;
  Kernels<std::int64_t> wide;
  // The pair kernels' time for a vector beside the histograms', as a multiple of that with AVX2.
  double pair_cost = 1;
  // It scales the sizes from which histograms get coarse bins and tiers, so that tests can be
  // small.
  double size_scale = 1;

  template <class Lane>
  const Kernels<Lane>& get() const {
    if constexpr (sizeof(Lane) == 2) {
      return narrow;
    } else if constexpr (sizeof(Lane) == 4) {
      return medium;
    } else {
      return wide;
    }
  }
};

// The tables that this processor can run, from the portable one to the fastest.
std::vector<KernelTable> available_kernels();
KernelTable best_kernels();

bool has_avx2();
bool has_avx512();  // with the population counts
KernelTable portable_kernels();
KernelTable avx2_kernels();
KernelTable avx512_kernels();

}  // namespace paritree::simd
