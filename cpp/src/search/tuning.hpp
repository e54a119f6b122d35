// The constants that steer the search. None can change a finished search's objective.
#pragma once

#include <cstddef>
#include <cstdint>

namespace paritree::tuning {

// ---- Threads and the clock
// A task runs alone for this long, since starting threads would cost a short one more.
inline constexpr double kSecondsAlone = 0.002;
inline constexpr std::size_t kWorkPerPoll = 200'000;  // About 0.2 ms between looks at the clock.
inline constexpr double kReportInterval = 0.1;        // Seconds: prompt for Ctrl-C, yet rare.
inline constexpr int kMostThreads = 256;              // More would only queue for root splits.

// ---- The dynamic program
// Solved subproblems that are kept. More seldom get hit.
inline constexpr std::size_t kCacheEntries = std::size_t{1} << 22;
// Skipping a column's commonest value costs each other row a second addition.
inline constexpr double kShareWorthSkipping = 0.7;
// It also makes the rows' lists differ in length, which costs about this many additions.
inline constexpr double kCostOfUnevenLists = 8;
// At depth two, a larger table for one column would miss the cache more than it saves.
inline constexpr std::size_t kMostTableBytes = std::size_t{1} << 21;
// At depth three, thresholds get coarser buckets rather than make a table larger than this.
inline constexpr std::size_t kBucketBytes = std::size_t{1} << 24;
// Past this, clearing and scanning those tables costs more than visiting the rows.
inline constexpr std::size_t kMostDepthThreeBytes = std::size_t{1} << 29;
// A search with no rules reports its trees only after this long, by when many have been replaced.
inline constexpr double kSecondsUnclosed = 0.05;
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

// ---- Multipliers
// The most passes over the root's splits, or over one. Cutting planes gain little after them.
inline constexpr int kPasses = 12;
inline constexpr int kPassesPerDimension = 8;
inline constexpr int kPassesPerSplit = 6;
// Another pass must promise this much, or listing is quicker: a cost in samples, and a share of the
// gap or of the bound (a larger one where listing is cheap).
inline constexpr double kLeastGainSamples = 0.3;
inline constexpr double kGainOfGap = 0.1;
inline constexpr double kGainShare = 0.002;
inline constexpr double kCheapGainShare = 0.01;
// Only the most broken constraints get one, which keeps the dense simplex quick.
inline constexpr std::size_t kMostActive = 256;
inline constexpr std::size_t kPoolSize = 192;       // Recent trees that serve as cutting planes.
inline constexpr std::size_t kMostDualPoints = 24;  // Each holds a cost for every row.
// Root splits whose own multipliers fail to help before that is given up.
inline constexpr int kPatience = 2;
// One thread finds a split's multipliers in the time that all could list this many splits each.
inline constexpr int kLeastSplitsPerThread = 8;
// With less slack than this, in samples, listing is cheaper than new multipliers.
inline constexpr int kLeastSamples = 6;

// ---- Enumeration
// The target first rises by this part of the gap, or of a part of the total cost if that is less.
// Listing at depth three with one dimension is cheap enough for longer steps.
inline constexpr int kStepsPerGap = 32;
inline constexpr int kStepsPerCheapGap = 4;
inline constexpr int kWidestStepShare = 64;
inline constexpr std::size_t kSplitsWorthAProbe = 8;  // Fewer are as quickly listed all at once.
// Sets are cached in number, but a large one seldom recurs.
inline constexpr std::size_t kCachedParetoSets = std::size_t{1} << 19;
inline constexpr std::size_t kLargestCachedParetoSet = 512;
// A larger set could not be matched with another in any usual time limit.
inline constexpr std::size_t kMostBytesUnderDeadline = std::size_t{1} << 27;

// ---- Heuristics
// A proof is hopeless if, after this share of the time left, it is this many times too slow.
inline constexpr double kLeastPaceShare = 0.03;
inline constexpr double kPaceMargin = 3;
// Shares of the time: while the proof cannot finish, while trees keep improving, and otherwise.
inline constexpr double kHopelessShare = 0.95;
inline constexpr double kGainingShare = 0.25;
inline constexpr double kLeastShare = 0.04;
// Larger histograms take longer to fill than a new last level is worth.
inline constexpr std::size_t kMostLastLevelBytes = std::size_t{1} << 26;
// Splits are drawn from separate ranges, since neighbours give much the same tree.
inline constexpr int kRangesPerColumn = 8;
inline constexpr int kMostSweeps = 12;  // Later sweeps gain next to nothing.

// ---- Ties and the frontier
// Once a deeper tree's objective is proved, finding the first of its equals can be far harder than
// the proof was. It gets about a second's work, and a multiple of the proof's.
inline constexpr int kDeepestFullTieRule = 4;
inline constexpr std::int64_t kTieWork = 1'000'000'000;
inline constexpr std::int64_t kTieWorkPerProofWork = 8;
// Under a time limit, the exact walk gets this share, and the rest goes to evenly spread bounds.
inline constexpr double kWalkShare = 0.6;
inline constexpr int kSpreadBounds = 8;

}  // namespace paritree::tuning
