#include "stream/options.hpp"

#include "core/require.hpp"

namespace paritree::stream {

// Every comparison is written so that NaN fails it.
void validate(const Options& options) {
  require(options.criterion <= Criterion::kKamiran, "criterion is not a known criterion.");
  require(options.leaf <= LeafModel::kLogistic, "leaf is not a known leaf model.");
  require(options.control <= ControlBy::kGroup, "control must be by leaf or by group.");
  const double bound = options.max_disparity.value_or(0);
  require(bound >= 0 && bound <= 1,
          "max_disparity must be between 0 and 1: give 0.05 for five percentage points.");
  const auto [low, high] = options.selection_rate.value_or(Range{});
  require(0 <= low && low <= high && high <= 1,
          "selection_rate must be a low and a high share, in that order, between 0 and 1.");
  require(options.horizon >= 100, "horizon must be at least 100 rows.");
  require(options.memory_limit >= kLeastMemory && options.memory_limit <= 1e9,
          "memory_limit must be between 0.01 and 1e9 megabytes.");
  require(options.grace_period >= 1, "grace_period must be at least 1 row.");
  require(options.delta > 0 && options.delta < 1, "delta must be above 0 and below 1.");
  require(options.tie_threshold >= 0 && options.tie_threshold <= 1,
          "tie_threshold must be between 0 and 1.");
}

}  // namespace paritree::stream
