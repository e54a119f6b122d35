#include "stream/tree/features.hpp"

#include <algorithm>
#include <cmath>

namespace paritree::stream {
namespace {

constexpr std::size_t kCodes = kMaxCategories + 2;  // with the missing and the shared one

// Asks for some rows of a column before they are needed. The processor follows only a few columns
// on its own.
template <typename T>
void prefetch([[maybe_unused]] const T* values, [[maybe_unused]] std::size_t start,
              [[maybe_unused]] std::size_t end) {
#ifdef __GNUC__
  for (std::size_t at = start; values && at < end; at += 64 / sizeof(T))
    __builtin_prefetch(values + at);
#endif
}

}  // namespace

void Features::read(const Rows& rows, std::size_t start, std::size_t end, Block& block) const {
  const std::size_t count = block.count = std::min(end - start, Block::kMaxRows);
  const std::size_t numeric_width = block.numeric_width = 2 * numeric_pairs();
  const std::size_t categorical_width = block.categorical_width = categorical_.size();
  block.numbers.resize(count * numeric_width);
  block.slots.resize(count * categorical_width);
  const std::size_t next = start + count;
  const std::size_t last = std::min(end, next + count);
  for (const Column& column : next < last ? rows.columns : std::span<const Column>()) {
    if (column.stride != 1) continue;
    prefetch(column.numbers, next, last);
    prefetch(column.integers, next, last);
    prefetch(column.codes, next, last);
    prefetch(column.keys, next, last);
  }
  for (std::size_t feature = 0; feature < numeric_width; ++feature) {
    const Column column = feature < numeric_.size() ? rows.columns[numeric_[feature]] : Column{};
    double* numbers = block.numbers.data() + feature;
    with_numbers(column, [=](auto number_of) {
#pragma GCC unroll 8
      for (std::size_t at = 0; at < count; ++at)
        numbers[at * numeric_width] = number_of(start + at);
    });
  }
  for (std::size_t feature = 0; feature < categorical_width; ++feature) {
    const Column column = rows.columns[categorical_[feature].column];
    const std::int32_t* slot_of_code = categorical_[feature].slot_of_code.data() + 1;
    std::int32_t* slots = block.slots.data() + feature;
    with_codes(column, [=](auto code_of) {
#pragma GCC unroll 8
      for (std::size_t at = 0; at < count; ++at)
        slots[at * categorical_width] = slot_of_code[code_of(start + at)];
    });
  }
}

bool Features::read(const Record& record, Block& block) const {
  block.count = 1;
  block.numbers.resize(block.numeric_width = 2 * numeric_pairs());
  block.slots.resize(block.categorical_width = categorical_.size());
  if (numeric_.size() % 2) block.numbers.back() = kMissingNumber;
  std::transform(numeric_.begin(), numeric_.end(), block.numbers.begin(),
                 [numbers = record.numbers.data()](std::uint32_t at) { return numbers[at]; });
  bool known = record.numbers.size() == kinds_.size();
  std::int32_t* slot = block.slots.data();
  for (const Categorical& feature : categorical_) {
    *slot = feature.slot_of_code[record.codes[feature.column] + 1];
    known &= *slot++ != kUnseenSlot;
  }
  for (const std::uint32_t at : empty_) {
    known &= record.codes[at] == kMissingCode && std::isnan(record.numbers[at]);
  }
  return known;
}

void Features::stop_at_news(const Rows& rows, std::size_t start, Block& block) const {
  std::size_t first = block.count;
  int any_unseen = 0;  // a pass that the compiler vectorises
  for (const std::int32_t slot : block.slots) any_unseen |= slot == kUnseenSlot;
  if (any_unseen) {
    const auto unseen = std::find(block.slots.begin(), block.slots.end(), kUnseenSlot);
    first = static_cast<std::size_t>(unseen - block.slots.begin()) / block.categorical_width;
  }
  for (const std::uint32_t at : empty_) {
    const Column& column = rows.columns[at];
    for (std::size_t row = 0; row < first; ++row) {
      const bool is_gap = code_at(column, start + row) == kMissingCode &&
                          std::isnan(number_at(column, start + row));
      if (!is_gap) first = row;
    }
  }
  block.ends_with_news = first < block.count;
  if (block.ends_with_news) block.count = first + 1;
}

void Features::admit(const Rows& rows, std::size_t index) {
  for (const std::uint32_t column : empty_) {
    if (code_at(rows.columns[column], index) != kMissingCode) {
      add_categorical(column);
      add_slot(static_cast<std::uint32_t>(categorical_.size() - 1), kMissingCode);
    } else if (!std::isnan(number_at(rows.columns[column], index))) {
      add_numeric(column);
    }
  }
  forget_opened();
  for (std::uint32_t feature = 0; feature < categorical_.size(); ++feature) {
    const std::int32_t code = code_at(rows.columns[categorical_[feature].column], index);
    if (categorical_[feature].slot_of_code[code + 1] == kUnseenSlot) add_slot(feature, code);
  }
}

void Features::widen(std::size_t columns) {
  while (kinds_.size() < columns) {
    empty_.push_back(static_cast<std::uint32_t>(kinds_.size()));
    kinds_.push_back(Kind::kEmpty);
  }
}

void Features::add_numeric(std::uint32_t column) {
  kinds_[column] = Kind::kNumeric;
  numeric_.push_back(column);
}

void Features::add_categorical(std::uint32_t column) {
  kinds_[column] = Kind::kCategorical;
  categorical_.push_back({column, std::vector<std::int32_t>(kCodes, kUnseenSlot), {}});
}

void Features::forget_opened() {
  std::erase_if(empty_, [&](std::uint32_t column) { return kinds_[column] != Kind::kEmpty; });
}

void Features::add_slot(std::uint32_t feature, std::int32_t code) {
  Categorical& owner = categorical_[feature];
  const auto slot = static_cast<std::int32_t>(slots_.size());
  slots_.push_back({feature, static_cast<std::uint32_t>(owner.slots.size()), code});
  owner.slots.push_back(slot);
  owner.slot_of_code[code + 1] = slot;
  if (slots_.size() > slot_capacity_) slot_capacity_ += 8 + slot_capacity_ / 8;
}

std::size_t Features::bytes() const {
  // A vector that grows by doubling can hold twice its size.
  return categorical_.size() * (2 * sizeof(Categorical) + kCodes * sizeof(std::int32_t)) +
         2 * slot_capacity_ * (sizeof(Slot) + sizeof(std::int32_t)) +
         2 * (numeric_.size() + categorical_.size()) * sizeof(double);
}

}  // namespace paritree::stream
