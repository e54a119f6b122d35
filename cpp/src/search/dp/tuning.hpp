// The constants that steer the dynamic program. None can change a finished search's tree.
#pragma once

#include <cstddef>

namespace paritree::tuning::dp {

// ---- Caches and histograms
// Solved subproblems that are kept. More seldom get hit.
inline constexpr std::size_t kCacheEntries = std::size_t{1} << 22;
// Skipping a column's commonest value costs each other row a second addition.
inline constexpr double kShareWorthSkipping = 0.7;
// It also makes the rows' lists differ in length, which costs about this many additions.
inline constexpr double kCostOfUnevenLists = 8;
// At depth two, a larger table for one column would miss the cache more than it saves.
inline constexpr std::size_t kMostTableBytes = std::size_t{1} << 21;
// At depth three, thresholds get coarser buckets rather than make a table larger than this.
inline constexpr std::size_t kBucketBytes = std::size_t{1} << 22;
// In a larger node, fetching a row costs more than adding it to tables that a hint may spare.
inline constexpr std::size_t kMostCachedEntries = std::size_t{1} << 20;
// Past this, clearing and scanning those tables costs more than visiting the rows.
inline constexpr std::size_t kMostDepthThreeBytes = std::size_t{1} << 29;
// A bucket's rows, as a multiple of the size at which summing the buckets and walking through one
// would cost the same.
inline constexpr double kBucketRows = 1.4;

// ---- Bitsets or histograms: cycles, as measured with AVX2
inline constexpr double kPairCount = 0.12;  // One row into one vector of a pair table.
inline constexpr double kPairScan = 2;      // One vector of it, for the best stumps.
inline constexpr double kPairNode = 300;    // The rest of a subproblem of depth two.
inline constexpr double kRowMove = 10;      // One row into one histogram, besides its additions.
inline constexpr double kNodeEntry = 20;    // One value into a new node and its layout.
inline constexpr double kStumpScan = 4;     // One vector of a histogram, summed and scanned.
inline constexpr double kStumpCall = 70;    // The rest of one split's stumps.
inline constexpr double kHistogramNode = 1000;  // The rest of a subproblem of depth two.
// Of n thresholds, bisection tries about the root of this times n.
inline constexpr double kBisectedSquare = 6;

}  // namespace paritree::tuning::dp
