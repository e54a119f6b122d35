#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "search/dp/bitset/tests.hpp"

namespace paritree::sparse {

// Calls `visit(position)` for each bit that is set.
template <class Visit>
void for_each_bit(std::span<const Word> words, Visit visit) {
  for (std::size_t word = 0; word < words.size(); ++word) {
    for (Word bits = words[word]; bits != 0; bits &= bits - 1)
      visit(64 * word + std::countr_zero(bits));
  }
}

// The rows whose decision matters, each at a position in a bitset. Rows of equal costs are
// neighbours, so that a population count weighs a word of them at once.
//
// A row has a plane for each class: what that class saves on the row's dearest. Their sum is its
// mass, unless some row saves by several classes. Then a last plane holds the mass.
class PackedRows {
 public:
  PackedRows(const RowCosts& costs, Worker& worker);

  std::size_t n_positions() const { return rows_.size(); }
  std::size_t n_words() const { return (rows_.size() + 63) / 64; }
  int n_classes() const { return n_classes_; }
  int n_planes() const { return n_planes_; }
  int position_of(int row) const { return positions_[row]; }  // -1 for a row of no mass
  const std::int64_t* planes(std::size_t position) const { return &planes_[position * n_planes_]; }
  std::span<const simd::WeightedBits> terms(int plane) const { return terms_[plane]; }
  std::size_t n_terms() const { return n_terms_; }

  // A feature with few splits has a bitset for the left of each. The others go by histograms.
  bool is_packed(int feature) const { return is_packed_[feature]; }
  const Word* left_of(int root_bin) const { return masks_.data() + mask_starts_[root_bin]; }
  // Whether a split of an earlier feature divides these rows alike.
  bool is_repeat(int root_bin) const { return is_repeat_[root_bin]; }

 private:
  void order_rows(const RowCosts& costs, Worker& worker);
  void list_terms();
  void pack_splits(const NodeData& root, Worker& worker);
  void mark_repeats(const NodeData& root, Worker& worker);

  int n_classes_;
  int n_planes_;
  std::vector<std::int32_t> rows_;       // by position
  std::vector<std::int32_t> positions_;  // by row
  Buffer<std::int64_t> planes_;
  std::vector<std::vector<simd::WeightedBits>> terms_;
  std::size_t n_terms_ = 0;
  std::vector<char> is_packed_;
  std::vector<char> is_repeat_;
  std::vector<std::size_t> mask_starts_;
  Buffer<Word> masks_;
  Reservation memory_;
};

}  // namespace paritree::sparse
