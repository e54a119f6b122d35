#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "search/dp/row_costs.hpp"

namespace paritree {

using Word = std::uint64_t;

// Finds the bitsets that divide some rows as an earlier one did, or as its complement.
class Partitions {
 public:
  struct Match {
    int index;  // among the distinct ones so far
    bool flipped;
  };

  // `rows` is not empty. It and the bitsets that are added must outlive the use of this.
  void reset(std::span<const Word> rows);
  // The first bitset that matches, which is this one if none does.
  Match add(const Word* bits);

 private:
  Word flip_of(const Word* bits) const { return bits[first_word_] & first_bit_ ? ~Word{0} : 0; }

  std::span<const Word> rows_;
  std::size_t first_word_ = 0;
  Word first_bit_ = 0;
  std::vector<Word> hashes_;
  std::vector<const Word*> distinct_;
};

// A node's splits as yes-or-no tests. Splits that divide its rows alike, such as those of duplicate
// or complementary columns, are one test. Test 0 passes every row. Rows are in order of their
// weights, so that equal ones can be counted together.
class Tests {
 public:
  // Each row's answers are padded to a multiple of `width`.
  Tests(const NodeData& node, const RowCosts& costs, int width, Worker& worker);

  int size() const { return static_cast<int>(bins_.size()); }
  std::size_t words() const { return words_; }
  std::size_t stride() const { return stride_; }
  std::span<const std::int32_t> rows() const { return rows_; }  // ids in the dataset

  // A test passes the rows on the left of its split.
  int bin_of(int test) const { return bins_[test]; }
  Partitions::Match test_of(int bin) const { return matches_[bin]; }
  const Word* bits(int test) const { return &bits_[test * words_]; }
  // -1 or 0 for each test.
  const std::int8_t* answers(std::size_t row) const { return &answers_[row * stride_]; }

 private:
  std::vector<std::int32_t> sort_rows(const NodeData& node, const RowCosts& costs);
  void write_bits(const NodeData& node, std::span<const std::int32_t> order, Worker& worker);
  void write_answers(Worker& worker);

  std::size_t words_;
  std::size_t stride_ = 0;
  Reservation memory_;
  std::vector<std::int32_t> rows_;
  std::vector<int> bins_;
  std::vector<Partitions::Match> matches_;
  Buffer<Word> bits_;
  Buffer<std::int8_t> answers_;
};

}  // namespace paritree
