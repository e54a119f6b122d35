#pragma once

#include <algorithm>
#include <vector>

#include "stream/rows.hpp"

// Checking, reading and answering a batch.
namespace paritree::stream {

enum class Kind : std::uint8_t { kEmpty = 0, kNumeric = 1, kCategorical = 2 };

// These throw std::invalid_argument. `kinds` are those of the columns known so far.
void check_columns(const Rows& rows, std::span<const Kind> kinds);
void check_labels(const Rows& rows);
void check_decisions(const std::uint8_t* decisions, std::size_t count);
void require_groups(const Rows& rows);

// Views of a part of a batch, and of a record. `columns` holds the views' columns.
Rows slice(const Rows& rows, std::size_t start, std::size_t count, std::vector<Column>& columns);
std::span<const Column> view(const Record& record, std::vector<Column>& columns);
Answers from(const Answers& answers, std::size_t start);

inline double number_at(const Column& column, std::size_t index) {
  if (!column.numbers) return kMissingNumber;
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
