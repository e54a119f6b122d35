#pragma once

#include <algorithm>
#include <limits>

#include "stream/rows.hpp"

// Checking, reading and answering a batch.
namespace paritree::stream {

enum class Kind : std::uint8_t { kEmpty = 0, kNumeric = 1, kCategorical = 2 };

// These throw std::invalid_argument. `kinds` are those of the columns known so far.
void check_columns(const Rows& rows, std::span<const Kind> kinds);
void check_labels(const Rows& rows);
void check_groups(const Rows& rows, bool needed);

inline double number_at(const Column& column, std::size_t index) {
  if (!column.numbers) return std::numeric_limits<double>::quiet_NaN();
  return column.numbers[static_cast<std::ptrdiff_t>(index) * column.stride];
}

inline std::int32_t code_at(const Column& column, std::size_t index) {
  if (!column.codes) return kMissingCode;
  return std::min(column.codes[static_cast<std::ptrdiff_t>(index) * column.stride], kMaxCategories);
}

inline void write(const Answers& answers, std::size_t index, bool decision, double probability,
                  std::int64_t nodes) {
  if (answers.decisions) answers.decisions[index] = decision;
  if (answers.probabilities) answers.probabilities[index] = probability;
  if (answers.nodes) answers.nodes[index] = nodes;
}

}  // namespace paritree::stream
