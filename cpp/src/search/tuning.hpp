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
inline constexpr std::size_t kBucketBytes = std::size_t{1} << 22;
// In a larger node, fetching a row costs more than adding it to tables that a hint may spare.
inline constexpr std::size_t kMostCachedEntries = std::size_t{1} << 20;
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

// ---- Sparse trees
// Sets of rows that are kept. A search that fills this is far from any proof.
inline constexpr std::size_t kSparseCacheBytes = std::size_t{1} << 30;
// From this many thresholds on, a higher cap that rules out neighbours too is worth its cost.
inline constexpr int kLongRun = 4;
// Each cap should take this many times the work of all before it, so that little is done twice.
inline constexpr double kGrowthPerRound = 8;
// The last cap is taken at once when it is within this many steps.
inline constexpr double kLastSteps = 2;
// Growth slows near the optimum, so a forecast counts only this power of it.
inline constexpr double kHopefulGrowth = 0.6;
// Most small proofs take less than the heuristics' start, so they get this much work before it,
// about a tenth of a second's. With under a second left it shrinks in step.
inline constexpr double kFirstTryWork = 1e8;
// The solvers for the last three levels are too quick to beat.
inline constexpr int kLeastSparseDepth = 4;
// At that depth it wins if the cap pays for fewer splits than this, and with each further level
// for this many times more. A limit on the splits prunes less, and may grow by two for each level.
inline constexpr double kSparseSplits = 4;
inline constexpr double kSparseSplitsPerLevel = 3;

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
// A pass also rules out splits for good, if that takes a cap higher by no more than this share of
// the best objective.
inline constexpr double kClosingReach = 0.02;
// An interval is halved for the sake of closing its splits while its bound may be this share of the
// gap below their costs.
inline constexpr double kClosingSlack = 0.5;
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
// A larger set could not be matched with another in any usual time limit.
inline constexpr std::size_t kMostBytesUnderDeadline = std::size_t{1} << 27;

// ---- Heuristics: their share of the time
// A proof is hopeless if, after this share of the time left, it is this many times too slow.
inline constexpr double kLeastPaceShare = 0.03;
inline constexpr double kPaceMargin = 3;
// Shares of the time: while the proof cannot finish, while trees keep improving, and otherwise.
inline constexpr double kHopelessShare = 0.95;
inline constexpr double kGainingShare = 0.25;
inline constexpr double kLeastShare = 0.04;
// Trees count as improving until the heuristics have had this many times what the last gain took.
inline constexpr double kGainingSpan = 3;
// The proof runs alone for this long. A shallow one finds good trees by itself.
inline constexpr double kQuietSeconds = 0.2;
inline constexpr double kShallowQuietSeconds = 5;
// A step may last this long, and a share of the search's age.
inline constexpr double kFirstStepSeconds = 0.05;
inline constexpr double kStepShareOfAge = 0.5;

// ---- Heuristics: growing
// With no rules, a shallow proof on fewer entries finds its first trees as soon as growing would.
inline constexpr std::size_t kLeastAidedEntries = std::size_t{1} << 18;
// The first tree is cheap, yet has enough leaves to meet a few constraints. Only a much deeper
// tree is slow enough to need it on a small table.
inline constexpr int kFirstTreeDepth = 4;
inline constexpr int kLeastSlowDepth = 7;
// Splits are drawn from separate ranges, since neighbours give much the same tree. For the same
// reason each further split of a column counts for this much of the last.
inline constexpr int kRangesPerColumn = 8;
inline constexpr double kRepeatDiscount = 0.5;
// By depth, the effort that takes about as long as an exact subtree. Past kExactColumns columns
// with more than kFewValues values, it rises with their square.
inline constexpr int kExactEffort[] = {0, 0, 1, 6, 192, 8192};
inline constexpr int kExactColumns = 48;
inline constexpr int kFewValues = 8;
inline constexpr int kMostEffort = 1 << 20;
inline constexpr int kSparseRegion = 4;  // A region so many times smaller than its node is copied.
// Larger trees have too many ordered pairs of leaves for a minimum cut.
inline constexpr int kMostOrderedLeaves = 256;

// ---- Heuristics: meeting the constraints
// The most trees tried in a search for multipliers: a few, and more for each dimension.
struct Trials {
  int least;
  int per_dimension;
  int most;
  constexpr int with(int n_dimensions) const {
    return least + per_dimension * n_dimensions < most ? least + per_dimension * n_dimensions
                                                       : most;
  }
};
inline constexpr Trials kFirstTrials{2, 1, 10};
inline constexpr Trials kLastLevelTrials{8, 4, 72};  // These visit no row.
inline constexpr int kTrialsPerRound = 3;
// Multipliers are settled once others promise less than this share of the bound.
inline constexpr double kSettledShare = 0.0005;
// Larger histograms take longer to fill than a new last level is worth. Nor do they get more than
// a part of the free memory.
inline constexpr std::size_t kMostLastLevelBytes = std::size_t{1} << 26;
inline constexpr std::size_t kLastLevelPart = 8;
// Choices kept over all free nodes, and for each at least. Dearer ones go unused.
inline constexpr std::size_t kMostOptions = 1 << 16;
inline constexpr std::size_t kLeastOptions = 4;
// A beam's state costs about as much as counting this many entries.
inline constexpr std::size_t kEntriesPerState = 8;
inline constexpr std::size_t kLeastBeam = 8;
inline constexpr std::size_t kMostBeam = 256;
// Penalties on a broken constraint, as multiples of the multipliers, which are too low to end it.
inline constexpr double kBeamPenalty = 2;
inline constexpr double kRepairPenalty = 1.5;
// The penalty grows with each round of a repair, and ends as a multiple of the total cost.
inline constexpr int kRepairRounds = 4;
inline constexpr double kPenaltyGrowth = 3;
inline constexpr double kRuinousPenalty = 1000;
// A repair is given up once it is worse than the best by this part of the total cost.
inline constexpr int kAbandonedPart = 100;
inline constexpr int kMostPooledLeaves = 256;  // A pool of larger trees would outweigh the table.

// ---- Heuristics: improving
// Trees within this many standard deviations of the best objective are worth working on.
inline constexpr double kTolerance = 0.2;
inline constexpr int kMostLocalPasses = 12;        // Later ones gain next to nothing.
inline constexpr std::size_t kMostMovesTried = 8;  // At one node; each costs a pass over its rows.
// Chances in a shake: to start from the best tree again, to regrow a node's child in its place
// (less where the child is exact already), and to keep the node's split.
inline constexpr double kRestartChance = 1.0 / 16;
inline constexpr double kDescentChance = 0.8;
inline constexpr double kLastDescentChance = 0.4;
inline constexpr double kKeptSplitChance = 1.0 / 3;
// A shake moves each multiplier's logarithm by up to this. Its penalty has a floor, as a share of
// the total cost, and is multiplied by up to kMostShakenPenalty.
inline constexpr double kMostShake = 0.5;
inline constexpr double kLeastShakenPenalty = 0.01;
inline constexpr double kMostShakenPenalty = 4;
// The effort for regrowing a subtree of up to kLowLevels levels, and a higher one.
inline constexpr int kLowLevels = 4;
inline constexpr unsigned kLowEffort = 8;
inline constexpr unsigned kHighEffort = 2;
inline constexpr int kLeastSweepDepth = 6;   // Shallower trees have few subtrees to sweep.
inline constexpr int kLeastSweptLevels = 3;  // Two are exact already.

// ---- Large tables
// From this size the first tree ignores the deadline. Without a sketch it is grown only if the
// time limit is less than this many times what preparing the rows took.
inline constexpr double kLeastLargeEntries = 1 << 16;
inline constexpr double kFirstTreeMargin = 30;
// A sketch has a bin for this many rows, within limits: finer ones fit little but noise.
inline constexpr std::size_t kSketchBinRows = 32;
inline constexpr std::size_t kLeastSketchBins = 64;
inline constexpr std::size_t kMostSketchBins = 256;
// It must spare this many values, of an exact search that would take this long.
inline constexpr std::size_t kLeastSketchedValues = 1 << 16;
inline constexpr double kLeastSketchedSeconds = 0.25;
// About the least that an exact search was seen to need, on columns of many values.
inline constexpr double kSplitsPerColumn = 3;
inline constexpr double kSecondsPerEntry = 3e-9;
inline constexpr double kSecondsPerValue = 1e-7;
inline constexpr double kBytesPerValue = 100;
// Once the sketch has had this share of the time, the exact search is tried however far off its
// proof is, if it adds only a little to the input's size or if there is no tree yet.
inline constexpr double kSketchShare = 0.2;
inline constexpr std::size_t kSmallBytes = std::size_t{1} << 25;
// What each thread takes to work on a sketch. Together they get twice the input's size at most.
inline constexpr std::size_t kStepBytesPerRow = 80;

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
