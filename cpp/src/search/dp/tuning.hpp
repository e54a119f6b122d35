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
// A block of more positions than this does not stay in the cache, so its rows are prefetched.
inline constexpr double kLeastScatteredWork = 60'000;
inline constexpr std::size_t kMovedAtOnce = 4096;  // Rows, which stay in the cache meanwhile.

// ---- Buckets and their tables
// A bucket's rows, as a multiple of the size at which summing the buckets and walking through one
// would cost the same. With tiers, most of the sums are never made.
inline constexpr double kBucketRows = 1.3;
inline constexpr double kTieredBucketRows = 0.9;
// Thresholds get coarser buckets rather than take more than this: at depth two for each column, and
// at depth three for all.
inline constexpr std::size_t kSumBytes = std::size_t{1} << 20;
inline constexpr std::size_t kBucketBytes = std::size_t{1} << 23;
// Past these, for one column and for all, clearing and scanning tables costs more than visiting
// rows.
inline constexpr std::size_t kMostTableBytes = std::size_t{1} << 24;
inline constexpr std::size_t kMostDepthThreeBytes = std::size_t{1} << 29;
// Skipping a smaller bucket saves less than starting from the nearer end of the column does.
inline constexpr double kLeastSkippedShare = 0.2;
// Rows of more additions than this would be fetched anew for each table.
inline constexpr double kMostCachedWork = 100'000;
// The pieces in which a bucket is searched, as a multiple of the fewest that could do, and at most.
inline constexpr double kPieceMargin = 1.15;
inline constexpr double kMostPieces = 10;

// ---- Coarse bins and tiers
// A column is coarse from this many runs, and with two classes from this many vectors of them.
inline constexpr int kLeastCoarseRuns = 200;
inline constexpr int kLeastCoarseVectors = 32;
// Its bins, as a multiple of the root of its runs; and that in a strong tier, where more are
// opened.
inline constexpr double kFineness = 1.5;
inline constexpr double kStrongFineness = 3;
inline constexpr int kRowsPerRun = 16;  // So many rows weigh on a coarse bin like one run.
inline constexpr int kEndBinPart = 8;   // The bins at its ends are so much smaller.
// Tiers pay from this many rows, if a quarter of the columns have this many runs.
inline constexpr int kLeastTieredRows = 8192;
inline constexpr int kLeastLongRuns = 96;
inline constexpr double kTiers[] = {0.8, 0.55};  // Their least strengths, as shares of the best.
// A side's bound may stay below its cost by this part of the split's excess. It is 2 or more.
inline constexpr int kDoubtPart = 4;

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
