#pragma once

#include <algorithm>
#include <optional>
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

// Decides a record, learns it, or both, as a batch of one row.
template <typename Kernel>
bool take_as_batch(Kernel& kernel, const Record& record, std::uint8_t group,
                   std::optional<std::uint8_t> label, bool decides) {
  std::vector<Column> columns;
  std::uint8_t decision = 0;
  const Rows row{1, view(record, columns), &group, label ? &*label : nullptr};
  if (!decides) {
    kernel.observe(row);
  } else {
    label ? kernel.learn(row, {&decision}) : kernel.decide(row, {&decision});
  }
  return decision;
}

// These two call `use` with a function from a row to its value, chosen once for many rows.
template <typename Use>
auto with_numbers(const Column& column, Use use) {
  const std::ptrdiff_t stride = column.stride;
  if (const auto* numbers = column.numbers)
    return use([=](std::ptrdiff_t row) { return numbers[row * stride]; });
  if (const auto* integers = column.integers) {
    return use([=](std::ptrdiff_t row) { return static_cast<double>(integers[row * stride]); });
  }
  return use([](std::ptrdiff_t) { return kMissingNumber; });
}

template <typename Use>
auto with_codes(const Column& column, Use use) {
  const std::ptrdiff_t stride = column.stride;
  if (const auto* codes = column.codes) {
    return use([=](std::ptrdiff_t row) { return std::min(codes[row * stride], kMaxCategories); });
  }
  if (const auto* keys = column.keys) {
    return use(
        [=, table = column.code_of_key](std::ptrdiff_t row) { return table[keys[row * stride]]; });
  }
  return use([](std::ptrdiff_t) { return kMissingCode; });
}

inline double number_at(const Column& column, std::size_t index) {
  return with_numbers(column, [index](auto at) { return at(index); });
}

inline std::int32_t code_at(const Column& column, std::size_t index) {
  return with_codes(column, [index](auto at) { return at(index); });
}

inline void write(const Answers& answers, std::size_t index, bool decision, double probability,
                  std::int64_t nodes) {
  if (answers.decisions) answers.decisions[index] = decision;
  if (answers.probabilities) answers.probabilities[index] = probability;
  if (answers.nodes) answers.nodes[index] = nodes;
}

}  // namespace paritree::stream
