// The constants that steer the proof and the heuristics. None can change a finished search's
// objective. A unit of work is about a nanosecond.
#pragma once

#include "search/runtime/control.hpp"

namespace paritree::tuning {

// ---- Sharing the work
// The least turn: a fixed part, and enough for some passes over the table.
inline constexpr Work kLeastTurn = 2'000'000;
inline constexpr Work kTurnPerEntry = 32;
// A proof has its full weight once the work so far, with a little grace, is this part of what it
// is forecast to need. So those that run before then cost it no more than that part.
inline constexpr double kHopefulPart = 20;
inline constexpr double kGraceWork = 5e7;
inline constexpr double kLeastHope = 0.03;
// Until one of its steps has ended, a pass is forecast this many times longer for each level past
// the fourth.
inline constexpr double kDoubtPerLevel = 4;
// A heuristic's weight beside a hopeful proof, and what it adds beside a hopeless one.
inline constexpr double kImproverWeight = 0.012;
inline constexpr double kSpareWeight = 0.15;
// Both are this many times higher until it has had so many times the work that its last gain took.
inline constexpr double kGainingFactor = 4;
inline constexpr Work kGainingSpan = 3;
inline constexpr double kFreeLookaheadFactor = 3;  // With no rules it finds the best deep trees.

// ---- The ladder
// An easier problem is solved before the search has done five times the work that it takes.
inline constexpr double kLadderWeight = 1;
// Deeper trees soon beat the easier problems, which then get little: under rules, from this depth.
inline constexpr int kDeepestFullLadder = 4;
inline constexpr double kIdleLadderWeight = 0.05;
// At depth two, or with no rules, most proofs find good trees and end before the ladder starts.
inline constexpr Work kLadderDelay = 200'000'000;
inline constexpr int kGridBins = 8;  // Seven thresholds a column.
// A grid that keeps more of the splits than this is hardly an easier problem.
inline constexpr double kDensestGrid = 0.6;
// A neighbourhood is given up after this much work, or as much as all before it took.
inline constexpr Work kLeastNeighbourhoodWork = 100'000'000;

// ---- Passes over the root's splits
// At depth three each sweep over the columns halves the gap below the cap, from this share of it.
inline constexpr double kFirstSweepGap = 1.0 / 3;
inline constexpr int kSweeps = 4;

// ---- Sparse trees
// Each cap should take this many times the work of all before it, so that little is done twice.
inline constexpr double kGrowthPerRound = 8;
// The last cap is taken at once when it is within this many steps.
inline constexpr double kLastSteps = 2;
// Growth slows near the optimum, so a forecast counts only this power of it.
inline constexpr double kHopefulGrowth = 0.6;
// Most small proofs take less than the first trees, so they get this much work before those.
inline constexpr Work kFirstTryWork = 100'000'000;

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
// Recent trees serve as cutting planes: up to so many leaves in all, within limits on their number.
inline constexpr std::size_t kPooledLeaves = 1 << 15;
inline constexpr std::size_t kLeastPool = 4;
inline constexpr std::size_t kMostPool = 192;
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
inline constexpr Work kQuickRound = 1'000'000;  // After one, the step doubles whatever it took.
inline constexpr std::size_t kSplitsWorthAProbe = 8;  // Fewer are as quickly listed all at once.
inline constexpr std::size_t kCachedParetoSets = std::size_t{1} << 19;

// ---- Heuristics: growing
// With no rules, a shallow proof on fewer entries finds its first trees as soon as growing would.
inline constexpr std::size_t kLeastAidedEntries = std::size_t{1} << 18;
// A late first tree is cheap, yet has enough leaves to meet a few constraints.
inline constexpr int kFirstTreeDepth = 4;
// By depth, the effort that takes about as long as an exact subtree. Past kExactColumns columns
// with more than kFewValues values, it rises with their square.
inline constexpr int kExactEffort[] = {0, 0, 1, 6, 192, 8192};
inline constexpr int kExactColumns = 48;
inline constexpr int kFewValues = 8;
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
inline constexpr std::size_t kWorkPerTrial = 4000;   // For each constraint, in the cutting planes.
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

// ---- Heuristics: improving
// Trees within this many standard deviations of the best objective are worth working on.
inline constexpr double kTolerance = 0.2;
inline constexpr int kMostLocalPasses = 12;        // Later ones gain next to nothing.
inline constexpr std::size_t kMostMovesTried = 8;  // At one node; each costs a pass over its rows.
// Chances in a shake: to regrow a node's child in its place (less where the child is exact
// already), and to keep the node's split.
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
inline constexpr int kLeastRegrowthDepth = 6;  // Shallower trees have few subtrees to regrow.
inline constexpr int kLeastRegrownLevels = 3;  // Two are exact already.

// ---- Large tables
// From this size a first tree is worth being late for, since it takes less than coding the table.
inline constexpr Work kLeastLargeEntries = 1 << 16;
inline constexpr Work kLateWorkPerEntry = 1000;  // The most that it may take.
// A sketch has a bin for this many rows, within limits: finer ones fit little but noise.
inline constexpr std::size_t kSketchBinRows = 32;
inline constexpr std::size_t kLeastSketchBins = 64;
inline constexpr std::size_t kMostSketchBins = 256;
// It must spare this many values, of an exact search that would take this long.
inline constexpr std::size_t kLeastSketchedValues = 1 << 16;
inline constexpr double kLeastSketchedWork = 2.5e8;
// About the least that an exact search was seen to need, on columns of many values.
inline constexpr double kSplitsPerColumn = 3;
inline constexpr double kWorkPerEntry = 3;
inline constexpr double kWorkPerValue = 100;
inline constexpr double kBytesPerValue = 100;
// The exact data takes the sketch's place at once if a thread would prove it within this, about a
// minute. Otherwise it waits for a part of that if it is small, and for a multiple if not.
inline constexpr double kUsualWork = 6e10;
inline constexpr double kSmallTableWait = 0.2;
inline constexpr double kLargeTableWait = 2;
inline constexpr std::size_t kSmallBytes = std::size_t{1} << 25;
// What each thread takes to work on a sketch. Together they get twice the input's size at most.
inline constexpr std::size_t kStepBytesPerRow = 80;

// ---- Ties and the frontier
// Once a deeper tree's objective is proved, finding the first of its equals can be far harder than
// the proof was. It gets about a second's work, and a multiple of the proof's.
inline constexpr int kDeepestFullTieRule = 4;
inline constexpr Work kTieWork = 1'000'000'000;
inline constexpr Work kTieWorkPerProofWork = 8;
// Under a limit, the exact walk gets this share, and the rest goes to evenly spread bounds.
inline constexpr double kWalkShare = 0.6;
inline constexpr int kSpreadBounds = 8;

}  // namespace paritree::tuning
