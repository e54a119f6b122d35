#pragma once

#include <cstdint>
#include <optional>

namespace paritree::stream {

// The numbers are saved in snapshots: never change them.
enum class Criterion : std::uint8_t { kFairGain = 0, kInformationGain = 1, kKamiran = 2 };
enum class LeafModel : std::uint8_t { kMajority = 0, kAdaptiveBayes = 1, kLogistic = 2 };
enum class ControlBy : std::uint8_t { kLeaf = 0, kGroup = 1 };

inline constexpr double kLeastMemory = 0.01;  // megabytes

struct Range {
  double low = 0;
  double high = 1;
};

// The defaults are FAHT as published.
struct Options {
  Criterion criterion = Criterion::kFairGain;
  LeafModel leaf = LeafModel::kAdaptiveBayes;
  std::optional<double> max_disparity;
  ControlBy control = ControlBy::kLeaf;
  bool drift = false;
  std::int64_t horizon = 5000;  // with drift, the rows that the controller remembers
  double memory_limit = 256;    // megabytes of 2^20 bytes
  std::int64_t grace_period = 200;
  double delta = 1e-7;
  double tie_threshold = 0.05;
  std::optional<Range> selection_rate;

  // The share of its weight in the controller that a decision keeps with each row.
  double kept() const { return drift ? 1 - 1 / static_cast<double>(horizon) : 1; }
  bool is_controlled() const { return max_disparity || selection_rate; }
  bool bounds_by(ControlBy way) const { return max_disparity && control == way; }
};

// Throws std::invalid_argument, naming the option and its range.
void validate(const Options& options);

}  // namespace paritree::stream
