#include "core/table.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <string>
#include <utility>

namespace paritree {
namespace {

bool is_missing(double value) { return std::isnan(value); }
bool is_missing(std::int32_t) { return false; }

// Whole numbers in a short range are ranked through a look-up table, with no sort.
template <class Value>
bool rank_by_lookup(std::span<const Value> cells, Value low, Value high, CodedColumn& column) {
  const double range = static_cast<double>(high) - low;
  if (!(range <= 4.0 * static_cast<double>(cells.size()) + 1024) || range > 1e9 || low < -0x1p52 ||
      high > 0x1p52 || low != std::floor(low)) {
    return false;
  }
  const auto missing = static_cast<std::int32_t>(range) + 1;
  std::vector<std::int32_t> rank_at(missing + 1, 0);
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const Value value = cells[row];
    std::int32_t offset = missing;
    if (!is_missing(value)) {
      offset = static_cast<std::int32_t>(value - low);
      if (low + offset != value) return false;
    }
    column.ranks[row] = offset;
    rank_at[offset] = 1;
  }
  for (std::int32_t offset = 0; offset < missing; ++offset) {
    if (std::exchange(rank_at[offset], column.missing_rank()))
      column.values.push_back(low + offset);
  }
  rank_at[missing] = column.missing_rank();
  if (column.missing_rank() == missing) return true;  // no value is absent, so offsets are ranks
  for (std::int32_t& rank : column.ranks) rank = rank_at[rank];
  return true;
}

using Entry = std::pair<double, std::int32_t>;  // a value and its row

// The leading bits of a double, in an order that agrees with the numbers'.
std::uint64_t leading_bits(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  return (bits >> 63 ? ~bits : bits | std::uint64_t{1} << 63) >> 31;
}

// A radix sort on the leading bits leaves only short runs for comparisons.
void sort_entries(std::vector<Entry>& entries) {
  constexpr int kBits = 11;
  const auto by_value = [](const Entry& a, const Entry& b) { return a.first < b.first; };
  if (entries.size() < 512) return std::sort(entries.begin(), entries.end(), by_value);
  std::vector<Entry> moved(entries.size());
  for (int shift = 0; shift < 3 * kBits; shift += kBits) {
    const auto digit = [&](const Entry& entry) {
      return leading_bits(entry.first) >> shift & ((1 << kBits) - 1);
    };
    std::vector<std::int32_t> next(1 << kBits, 0);
    for (const Entry& entry : entries) ++next[digit(entry)];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
    for (const Entry& entry : entries) moved[next[digit(entry)]++] = entry;
    entries.swap(moved);
  }
  for (auto run = entries.begin(), end = run; run != entries.end(); run = end) {
    while (end != entries.end() && leading_bits(end->first) == leading_bits(run->first)) ++end;
    if (!std::is_sorted(run, end, by_value)) std::sort(run, end, by_value);
  }
}

template <class Value>
void rank_by_sorting(std::span<const Value> cells, CodedColumn& column) {
  std::vector<Entry> present;
  present.reserve(cells.size());
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const double value = static_cast<double>(cells[row]) + 0.0;  // -0 is 0
    if (!std::isnan(value)) present.emplace_back(value, static_cast<std::int32_t>(row));
  }
  sort_entries(present);
  std::fill(column.ranks.begin(), column.ranks.end(), -1);
  for (const auto& [value, row] : present) {
    if (column.values.empty() || column.values.back() != value) column.values.push_back(value);
    column.ranks[row] = column.missing_rank() - 1;
  }
  std::replace(column.ranks.begin(), column.ranks.end(), -1, column.missing_rank());
}

template <class Value>
CodedColumn code_column(std::span<const Value> cells, bool categorical, std::size_t index) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  Value low = std::numeric_limits<Value>::max();
  Value high = std::numeric_limits<Value>::lowest();
  for (const Value cell : cells) {
    low = std::min(low, cell);
    high = std::max(high, cell);
  }
  const std::string name = "Column " + std::to_string(index);
  if (low == -kInfinity || high == kInfinity) {
    throw std::invalid_argument(name + " has an infinite value. Use NaN for a missing one.");
  }
  if (categorical && low < 0) {
    throw std::invalid_argument(name + " has a negative category code. Codes start at 0.");
  }
  CodedColumn column{categorical, {}, std::vector<std::int32_t>(cells.size(), 0)};
  if (low <= high && !rank_by_lookup(cells, low, high, column)) rank_by_sorting(cells, column);
  return column;
}

}  // namespace

Table::Table(std::span<const ColumnView> columns, std::size_t n_rows) : n_rows_(n_rows) {
  if (n_rows == 0) throw std::invalid_argument("The table has no rows.");
  if (n_rows >= std::size_t{std::numeric_limits<std::int32_t>::max()}) {
    throw std::invalid_argument("The table has too many rows: the limit is 2^31 - 2.");
  }
  for (const ColumnView& view : columns) {
    const std::size_t index = columns_.size();
    if ((view.numbers == nullptr) == (view.categories == nullptr)) {
      throw std::invalid_argument("Column " + std::to_string(index) +
                                  " needs either numbers or category codes.");
    }
    columns_.push_back(view.numbers ? code_column(std::span(view.numbers, n_rows), false, index)
                                    : code_column(std::span(view.categories, n_rows), true, index));
  }
}

}  // namespace paritree
