#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "stream/input.hpp"

namespace paritree::stream {

// Every (column, category) that has been learnt owns a slot, so that a leaf counts them all in
// one flat array. This slot stays empty, and stands for the categories that own none.
inline constexpr std::int32_t kUnseenSlot = 0;

// One row as the tree reads it.
struct Row {
  std::span<const double> numbers;      // one for each numeric feature, then NaN if they are odd
  std::span<const std::int32_t> slots;  // one for each categorical feature
};

// A few rows, side by side. Reading one at a time from many columns would thrash the cache.
struct Block {
  static constexpr std::size_t kMaxRows = 64;

  std::size_t count = 0;
  bool ends_with_news = false;  // the last row has a new category, or a column's first value
  std::size_t numeric_width = 0;
  std::size_t categorical_width = 0;
  std::vector<double> numbers;
  std::vector<std::int32_t> slots;

  Row row(std::size_t at) const {
    return {{numbers.data() + at * numeric_width, numeric_width},
            {slots.data() + at * categorical_width, categorical_width}};
  }
};

// The columns that have shown a real value so far, and their categories, in order of appearance.
// Only the order of the rows decides that, so the size of the batches cannot matter.
class Features {
 public:
  struct Categorical {
    std::uint32_t column = 0;
    std::vector<std::int32_t> slot_of_code;  // at [code + 1]
    std::vector<std::int32_t> slots;         // by rank; the first is for missing values
  };

  struct Slot {
    std::uint32_t feature = 0;
    std::uint32_t rank = 0;  // among its feature's slots
    std::int32_t code = 0;
  };

  // Reads the rows from `start` up to `end`, or as many as fit.
  void read(const Rows& rows, std::size_t start, std::size_t end, Block& block) const;
  // Reads one row. Returns whether it brings nothing that must be admitted.
  bool read(const Record& record, Block& block) const;
  // Ends the block at the first row that must be admitted, since the later ones were read wrong.
  void stop_at_news(const Rows& rows, std::size_t start, Block& block) const;
  // Adds the row's new columns and categories.
  void admit(const Rows& rows, std::size_t index);

  void widen(std::size_t columns);
  void add_groups(std::size_t count) { groups_ = std::max(groups_, count); }
  void add_numeric(std::uint32_t column);
  void add_categorical(std::uint32_t column);
  // Call after adding features: takes their columns off the list of empty ones.
  void forget_opened();
  void add_slot(std::uint32_t feature, std::int32_t code);

  const std::vector<Kind>& kinds() const { return kinds_; }
  const std::vector<std::uint32_t>& numeric() const { return numeric_; }
  std::size_t numeric_pairs() const { return (numeric_.size() + 1) / 2; }
  const std::vector<Categorical>& categorical() const { return categorical_; }
  const std::vector<Slot>& slots() const { return slots_; }
  // The slots that a leaf makes room for. It grows in steps, so that leaves seldom reallocate.
  std::size_t slot_capacity() const { return slot_capacity_; }
  // The groups that a leaf makes room for.
  std::size_t groups() const { return groups_; }
  std::size_t bytes() const;

 private:
  std::vector<Kind> kinds_;
  std::vector<std::uint32_t> empty_;    // columns
  std::vector<std::uint32_t> numeric_;  // columns
  std::vector<Categorical> categorical_;
  std::vector<Slot> slots_{Slot{0, UINT32_MAX, 0}};
  std::size_t slot_capacity_ = 1;
  std::size_t groups_ = 2;
};

}  // namespace paritree::stream
