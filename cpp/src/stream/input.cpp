#include "stream/input.hpp"

#include <cmath>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <string>

namespace paritree::stream {
namespace {

// Goes through the rows in blocks, so that a row-major matrix is read from memory only once.
void check_values(const Rows& rows) {
  constexpr std::size_t kBlock = 1024;
  for (std::size_t start = 0; start < rows.count; start += kBlock) {
    const std::size_t end = std::min(rows.count, start + kBlock);
    for (std::size_t at = 0; at < rows.columns.size(); ++at) {
      const Column column = rows.columns[at];
      const auto check = [&](const auto* values, auto is_bad, const char* rule) {
        for (std::size_t row = start; values && row < end; ++row) {
          if (!is_bad(values[static_cast<std::ptrdiff_t>(row) * column.stride])) continue;
          throw std::invalid_argument("Column " + std::to_string(at) + ", row " +
                                      std::to_string(row) + ": " + rule);
        }
      };
      check(
          column.numbers, [](double number) { return std::abs(number) > kMaxMagnitude; },
          "a number must lie within 1e100 of zero, or be NaN.");
      check(
          column.codes, [](std::int32_t code) { return code < kMissingCode; },
          "a category code must be 0 or more, or -1 if missing.");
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
