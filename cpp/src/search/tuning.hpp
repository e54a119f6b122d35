// The constants that steer the search below its driver. None can change a finished search's
// objective.
#pragma once

#include <cstddef>
#include <cstdint>

namespace paritree::tuning {

// ---- Threads and the clock
// A task runs alone for this long, since starting threads would cost a short one more.
inline constexpr double kSecondsAlone = 0.002;
inline constexpr std::size_t kWorkPerPoll = 50'000;  // About 0.05 ms between looks at the clock.
inline constexpr double kReportInterval = 0.1;       // Seconds: prompt for Ctrl-C, yet rare.
inline constexpr int kMostThreads = 256;             // More would only queue for root splits.

// ---- Sparse trees
// Sets of rows that are kept. A search that fills this is far from any proof.
inline constexpr std::size_t kSparseCacheBytes = std::size_t{1} << 30;
// From this many thresholds on, a higher cap that rules out neighbours too is worth its cost.
inline constexpr int kLongRun = 4;
// The solvers for the last three levels are too quick to beat.
inline constexpr int kLeastSparseDepth = 4;
// At that depth it wins if the cap pays for fewer splits than this, and with each further level
// for this many times more. A limit on the splits prunes less, and may grow by two for each level.
inline constexpr double kSparseSplits = 4;
inline constexpr double kSparseSplitsPerLevel = 3;

// ---- Multipliers
// Only the most broken constraints get one, which keeps the dense simplex quick.
inline constexpr std::size_t kMostActive = 256;

// ---- Enumeration
// A large set seldom recurs, so it is not cached.
inline constexpr std::size_t kLargestCachedParetoSet = 512;
// For each value of two sets: the sums that are listed rather than left to the matcher, and the
// pairs that it tries one by one rather than in groups.
inline constexpr std::size_t kListedPerValue = 2;
inline constexpr std::size_t kPairsPerValue = 64;
inline constexpr std::size_t kMostAxes = 128;  // The matcher's time for a step follows them.
// When it halves a group, a constraint counts as if its multiplier were higher by this share of the
// total cost.
inline constexpr double kIdleMultiplier = 0.05;
// A sum is cut up while it is looser than this share of its group, and of the room to the limit.
inline constexpr float kLoosestPiece = 0.5;
// A set of twice this size is too slow to match in a young search. Each so much work adds a byte.
inline constexpr std::size_t kMostBytesUnderDeadline = std::size_t{1} << 27;
inline constexpr std::size_t kWorkPerSetByte = 128;

// ---- Regions
inline constexpr int kSparseRegion = 4;  // A region so many times smaller than its node is copied.

}  // namespace paritree::tuning
