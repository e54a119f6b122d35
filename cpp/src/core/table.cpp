#include "core/table.hpp"

#include <algorithm>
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

struct Entry {
  double value;
  std::int32_t row;
};

// Sorts by dealing values into buckets of equal width, and those again. Two rounds suffice for most
// columns, and the second stays within the cache. All of a table's columns share its arrays.
class Sorter {
 public:
  // The present values, which lie from `low` to `high`, in order.
  template <class Value>
  std::span<const Entry> sort(std::span<const Value> cells, double low, double high) {
    sorted_.resize(cells.size());
    const auto for_each = [&](auto visit) {
      for (std::size_t row = 0; row < cells.size(); ++row) {
        // Adding 0 turns -0 into 0.
        if (!is_missing(cells[row])) visit(Entry{cells[row] + 0.0, static_cast<std::int32_t>(row)});
      }
    };
    return deal(for_each, low, high, sorted_, 0);
  }

 private:
  static constexpr std::size_t kFewEntries = 24;
  static constexpr std::size_t kCachedEntries = 1 << 15;
  static constexpr std::size_t kUncachedBuckets = 1 << 9;
  static constexpr int kMostRounds = 6;  // values that still crowd together are compared

  template <class ForEach>
  std::span<Entry> deal(ForEach for_each, double low, double high, std::span<Entry> out,
                        int round) {
    const std::size_t n_buckets = out.size() <= kCachedEntries ? out.size() : kUncachedBuckets;
    // Halves cannot overflow, and rounding never reverses an order.
    const double scale = static_cast<double>(n_buckets - 1) / std::max(high / 2 - low / 2, 1e-300);
    const auto bucket = [=](Entry entry) {
      return static_cast<std::int32_t>((entry.value / 2 - low / 2) * scale);
    };
    std::vector<std::int32_t> next(n_buckets, 0);
    for_each([&](Entry entry) { ++next[bucket(entry)]; });
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
    for_each([&](Entry entry) { out[next[bucket(entry)]++] = entry; });
    std::size_t begin = 0;
    std::size_t finished = 0;
    for (const std::size_t end : next) {
      if (end - begin > kFewEntries) {
        sort_by_insertion(out.subspan(finished, begin - finished));
        sort_bucket(out.subspan(begin, end - begin), round + 1);
        finished = end;
      }
      begin = end;
    }
    sort_by_insertion(out.subspan(finished, begin - finished));
    return out.first(begin);
  }

  void sort_bucket(std::span<Entry> entries, int round) {
    if (round == kMostRounds) {
      std::ranges::sort(entries, {}, &Entry::value);
      return;
    }
    double low = entries[0].value;
    double high = low;
    for (const Entry entry : entries) {
      low = std::min(low, entry.value);
      high = std::max(high, entry.value);
    }
    if (low == high) return;
    spare_.assign(entries.begin(), entries.end());
    deal([&](auto visit) { std::ranges::for_each(spare_, visit); }, low, high, entries, round);
  }

  static void sort_by_insertion(std::span<Entry> entries) {
    for (std::size_t i = 1; i < entries.size(); ++i) {
      const Entry entry = entries[i];
      std::size_t place = i;
      for (; place > 0 && entries[place - 1].value > entry.value; --place)
        entries[place] = entries[place - 1];
      entries[place] = entry;
    }
  }

  std::vector<Entry> sorted_;
  std::vector<Entry> spare_;
};

void rank_in_order(std::span<const Entry> sorted, CodedColumn& column) {
  const auto starts_run = [&](std::size_t i) {
    return i == 0 || sorted[i].value != sorted[i - 1].value;
  };
  std::size_t n_values = 0;
  for (std::size_t i = 0; i < sorted.size(); ++i) n_values += starts_run(i);
  column.values.resize(n_values);
  if (sorted.size() < column.ranks.size()) std::ranges::fill(column.ranks, column.missing_rank());
  std::int32_t rank = -1;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    rank += starts_run(i);
    column.values[rank] = sorted[i].value;
    column.ranks[sorted[i].row] = rank;
  }
}

template <class Value>
CodedColumn code_column(std::span<const Value> cells, bool categorical, std::size_t index,
                        Sorter& sorter) {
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
  if (low <= high && !rank_by_lookup(cells, low, high, column))
    rank_in_order(sorter.sort(cells, low, high), column);
  return column;
}

}  // namespace

Table::Table(std::span<const ColumnView> columns, std::size_t n_rows) : n_rows_(n_rows) {
  if (n_rows == 0) throw std::invalid_argument("The table has no rows.");
  if (n_rows >= std::size_t{std::numeric_limits<std::int32_t>::max()}) {
    throw std::invalid_argument("The table has too many rows: the limit is 2^31 - 2.");
  }
  Sorter sorter;
  for (const ColumnView& view : columns) {
    const std::size_t index = columns_.size();
    if ((view.numbers == nullptr) == (view.categories == nullptr)) {
      throw std::invalid_argument("Column " + std::to_string(index) +
                                  " needs either numbers or category codes.");
    }
    columns_.push_back(view.numbers
                           ? code_column(std::span(view.numbers, n_rows), false, index, sorter)
                           : code_column(std::span(view.categories, n_rows), true, index, sorter));
  }
}

}  // namespace paritree
