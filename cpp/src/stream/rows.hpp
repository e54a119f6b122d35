#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace paritree::stream {

// Codes from this one up count as a single value, so an id column takes bounded memory.
inline constexpr std::int32_t kMaxCategories = 1000;
inline constexpr std::int32_t kMissingCode = -1;
inline constexpr double kMissingNumber = std::numeric_limits<double>::quiet_NaN();
// Squares of larger numbers would overflow the Gaussians.
inline constexpr double kMaxMagnitude = 1e100;
inline constexpr std::size_t kMaxColumns = 100000;
inline constexpr std::size_t kMaxGroups = 256;

// A view of one column. Set one of the four arrays, or none if every value is missing.
// A column's first real value fixes its kind for good.
struct Column {
  const double* numbers = nullptr;      // NaN is missing
  const std::int32_t* codes = nullptr;  // 0 and up, or kMissingCode
  std::ptrdiff_t stride = 1;            // in elements
  // The forms in which data frames mostly hold the same, to spare a copy.
  const std::int64_t* integers = nullptr;
  const std::uint8_t* keys = nullptr;
  const std::int32_t* code_of_key = nullptr;  // 256 valid codes, none above kMaxCategories

  bool has_numbers() const { return numbers || integers; }
  bool has_codes() const { return codes || keys; }
};

// A view of a batch. A later batch may add columns at the end, but not drop any.
struct Rows {
  std::size_t count = 0;
  std::span<const Column> columns;
  const std::uint8_t* groups = nullptr;  // null puts every row in group 0
  const std::uint8_t* labels = nullptr;  // 1 is the favourable class; only learning reads them
};

// One row, with an entry for each column in both vectors; that of the other kind is missing.
// Nothing checks it: numbers must lie within kMaxMagnitude, and codes go up to kMaxCategories.
struct Record {
  std::vector<double> numbers;
  std::vector<std::int32_t> codes;
};

// Where to write one answer for each row. Any may be null.
struct Answers {
  std::uint8_t* decisions = nullptr;
  double* probabilities = nullptr;  // of label 1, before the controller
  std::int64_t* nodes = nullptr;    // the tree's size once the row is done
};

}  // namespace paritree::stream
