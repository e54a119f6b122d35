#include "stream/control/controller.hpp"

namespace paritree::stream {
namespace {

constexpr double kRowsMeasured = 256;

}  // namespace

// Equation 1 of docs/stream.md.
Verdict Controller::decide(const Row& row, double probability, int group, const Options& options,
                           Guess& guess) const {
  double threshold = multipliers.overall;
  if (options.bounds_by(ControlBy::kLeaf)) {
    group_model.guess(row, probability, guess);
    double expected = 0;
    for (std::size_t at = 0; at < groups(); ++at)
      expected += guess.lift[at / 2][at % 2] * multipliers.groups[at].multiplier;
    threshold += multipliers.shift + group_model.calibration_slope() * expected;
  } else if (options.max_disparity && static_cast<std::size_t>(group) < groups()) {
    threshold += multipliers.groups[group].multiplier;
  }
  const bool proposed = 2 * probability - 1 > threshold;
  bool decision = proposed;
  if (options.selection_rate) decision = ledger.within_range(decision, *options.selection_rate);
  if (options.bounds_by(ControlBy::kGroup)) {
    decision = ledger.within_bound(decision, group, *options.max_disparity);
  }
  return {proposed, decision};
}

void Controller::adapt(const Row& row, double probability, int group, bool proposed,
                       const Options& options, const Guess& guess) {
  if (options.bounds_by(ControlBy::kLeaf)) {
    group_model.learn(row, guess, group, options.kept());
    // Moments that forget nothing soon need only a sample of the rows.
    if (options.drift || ledger.all.rows < kRowsMeasured || multipliers.rows == 0)
      group_model.measure(row, probability, options.kept());
  }
  if (multipliers.count(group, probability, proposed, ledger)) multipliers.step(ledger, options);
}

void Controller::extend(const Features& features, std::size_t groups, const Options& options) {
  ledger.groups.resize(groups);
  multipliers.groups.resize(groups);
  if (options.bounds_by(ControlBy::kLeaf)) group_model.extend(features, groups);
}

}  // namespace paritree::stream
