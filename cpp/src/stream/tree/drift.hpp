#pragma once

#include <algorithm>
#include <cmath>

namespace paritree::stream {

// A CUSUM test for a rise in a subtree's error rate. A false alarm costs only time, since the
// subtree is replaced only by a rival that beats it.
struct Alarm {
  double rows = 0;
  double error_rate = 0;
  double excess = 0;

  bool rings(bool mistake) {
    constexpr double kMemory = 2000;
    constexpr double kTolerance = 0.025;
    constexpr double kLimit = 20;
    rows = std::min(rows + 1, kMemory);
    error_rate += (mistake - error_rate) / rows;
    excess = std::max(0.0, excess + mistake - error_rate - kTolerance);
    if (excess <= kLimit) return false;
    excess = 0;
    return true;
  }
};

// A sign test between a subtree and its rival, on recent rows where just one was right.
struct Duel {
  enum class Verdict { kOpen, kRivalWins, kRivalLoses };

  double rows = 0;
  double wins = 0;
  double losses = 0;

  Verdict score(bool mistake, bool rival_mistake) {
    constexpr double kKept = 0.999;
    constexpr double kDeviations = 3;
    constexpr double kPatience = 20000;
    rows += 1;
    wins = wins * kKept + (mistake && !rival_mistake);
    losses = losses * kKept + (rival_mistake && !mistake);
    if (wins - losses > kDeviations * std::sqrt(wins + losses + 1)) return Verdict::kRivalWins;
    return rows >= kPatience ? Verdict::kRivalLoses : Verdict::kOpen;
  }
};

}  // namespace paritree::stream
