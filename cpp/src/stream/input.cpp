#include "stream/input.hpp"

#include <cmath>
#include <functional>
#include <numeric>
#include <string>

#include "stream/pair.hpp"

namespace paritree::stream {
namespace {

// A quick pass over values that lie side by side.
bool surely_valid(const Column& column, std::size_t start, std::size_t end) {
  if (column.stride != 1 || (end - start) % 2 != 0) return false;
  int bad = 0;
  for (std::size_t at = start; column.codes && at < end; ++at)
    bad |= column.codes[at] < kMissingCode;
  for (std::size_t at = start; column.numbers && at < end; at += 2) {
    const Pair values(column.numbers[at], column.numbers[at + 1]);
    bad |= (greater(values, 0.0 - values) > kMaxMagnitude).any();
  }
  return !bad;
}

// Goes through the rows in blocks, so that a row-major matrix is read from memory only once.
void check_values(const Rows& rows) {
  constexpr std::size_t kBlock = 1024;
  for (std::size_t start = 0; start < rows.count; start += kBlock) {
    const std::size_t end = std::min(rows.count, start + kBlock);
    for (std::size_t at = 0; at < rows.columns.size(); ++at) {
      const Column column = rows.columns[at];
      if (surely_valid(column, start, end)) continue;
      for (std::size_t index = start; column.numbers && index < end; ++index) {
        if (std::abs(column.numbers[static_cast<std::ptrdiff_t>(index) * column.stride]) >
            kMaxMagnitude) {
          throw InvalidValue(index, at, "a number must lie within 1e100 of zero, or be NaN.");
        }
      }
      for (std::size_t index = start; column.codes && index < end; ++index) {
        if (code_at(column, index) < kMissingCode) {
          throw InvalidValue(index, at, "a category code must be 0 or more, or -1 if missing.");
        }
      }
    }
  }
}

void check_binary(const std::uint8_t* values, std::size_t count, const char* what) {
  if (std::accumulate(values, values + count, std::uint8_t{0}, std::bit_or<std::uint8_t>()) <= 1)
    return;
  const auto* bad = std::find_if(values, values + count, [](std::uint8_t v) { return v > 1; });
  throw std::invalid_argument("Row " + std::to_string(bad - values) + " has " + what + " " +
                              std::to_string(*bad) + ", but a stream takes only 0 and 1.");
}

template <typename T>
T* advanced(T* start, std::size_t rows, std::ptrdiff_t stride = 1) {
  return start ? start + static_cast<std::ptrdiff_t>(rows) * stride : nullptr;
}

}  // namespace

void check_columns(const Rows& rows, std::span<const Kind> kinds) {
  const std::size_t width = rows.columns.size();
  if (width < kinds.size() || width > kMaxColumns) {
    throw std::invalid_argument("The batch has " + std::to_string(width) +
                                " columns, but needs from " + std::to_string(kinds.size()) +
                                " to " + std::to_string(kMaxColumns) + ".");
  }
  for (std::size_t at = 0; at < width; ++at) {
    const Column& column = rows.columns[at];
    const Kind kind = at < kinds.size() ? kinds[at] : Kind::kEmpty;
    if (column.has_numbers() ? column.has_codes() || kind == Kind::kCategorical
                             : column.has_codes() && kind == Kind::kNumeric) {
      throw std::invalid_argument("Column " + std::to_string(at) +
                                  " mixes numbers and category codes. Keep to one kind.");
    }
  }
  check_values(rows);
}

void check_labels(const Rows& rows) {
  if (!rows.labels) throw std::invalid_argument("Learning needs each row's label.");
  check_binary(rows.labels, rows.count, "label");
}

void check_decisions(const std::uint8_t* decisions, std::size_t count) {
  if (decisions) check_binary(decisions, count, "decision");
}

void require_groups(const Rows& rows) {
  if (!rows.groups) throw std::invalid_argument("The bound on disparity needs each row's group.");
}

Rows slice(const Rows& rows, std::size_t start, std::size_t count, std::vector<Column>& columns) {
  columns.clear();
  for (const auto& [numbers, codes, stride, integers, keys, table] : rows.columns) {
    columns.push_back({advanced(numbers, start, stride), advanced(codes, start, stride), stride,
                       advanced(integers, start, stride), advanced(keys, start, stride), table});
  }
  return {count, columns, advanced(rows.groups, start), advanced(rows.labels, start)};
}

std::span<const Column> view(const Record& record, std::vector<Column>& columns) {
  columns.assign(record.numbers.size(), {});
  for (std::size_t at = 0; at < columns.size(); ++at) {
    if (!std::isnan(record.numbers[at])) columns[at].numbers = &record.numbers[at];
    if (record.codes[at] != kMissingCode) columns[at].codes = &record.codes[at];
  }
  return columns;
}

Answers from(const Answers& answers, std::size_t start) {
  return {advanced(answers.decisions, start), advanced(answers.probabilities, start),
          advanced(answers.nodes, start)};
}

}  // namespace paritree::stream
