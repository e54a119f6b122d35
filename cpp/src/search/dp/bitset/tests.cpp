#include "search/dp/bitset/tests.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

namespace paritree {
namespace {

// For each byte, its bits as bytes of -1 or 0.
constexpr auto kSpread = [] {
  std::array<std::array<std::int8_t, 8>, 256> spread{};
  for (int byte = 0; byte < 256; ++byte) {
    for (int bit = 0; bit < 8; ++bit) spread[byte][bit] = byte >> bit & 1 ? -1 : 0;
  }
  return spread;
}();

constexpr Word kLowBits = 0x0101010101010101;

}  // namespace

void Partitions::reset(std::span<const Word> rows) {
  rows_ = rows;
  for (first_word_ = 0; rows[first_word_] == 0;) ++first_word_;
  first_bit_ = Word{1} << std::countr_zero(rows[first_word_]);
  hashes_.clear();
  distinct_.clear();
}

Partitions::Match Partitions::add(const Word* bits) {
  const Word flip = flip_of(bits);
  Word hash = 0;
  for (std::size_t i = 0; i < rows_.size(); ++i)
    hash = std::rotl(hash, 21) + ((bits[i] ^ flip) & rows_[i]) * 0x9E3779B97F4A7C15;
  for (std::size_t other = 0; other < hashes_.size(); ++other) {
    if (hashes_[other] != hash) continue;
    const Word flips = flip ^ flip_of(distinct_[other]);
    Word differences = 0;
    for (std::size_t i = 0; i < rows_.size(); ++i)
      differences |= (bits[i] ^ distinct_[other][i] ^ flips) & rows_[i];
    if (differences == 0) return {static_cast<int>(other), flips != 0};
  }
  hashes_.push_back(hash);
  distinct_.push_back(bits);
  return {static_cast<int>(distinct_.size()) - 1, false};
}

Tests::Tests(const NodeData& node, const RowCosts& costs, int width, Worker& worker)
    : words_((node.rows().size() + 63) / 64),
      memory_(worker.control(), 8 * words_ * (node.n_bins() + 1) + 8 * node.rows().size()),
      matches_(node.n_bins()) {
  write_bits(node, sort_rows(node, costs), worker);
  width = std::max(width, 8);
  stride_ = (bins_.size() + width - 1) / width * width;
  memory_.resize(memory_.bytes() + 64 * words_ * stride_);
  write_answers(worker);
}

// Returns the rows as the node's own indices.
std::vector<std::int32_t> Tests::sort_rows(const NodeData& node, const RowCosts& costs) {
  std::vector<std::pair<Word, std::int32_t>> keys(node.size());
  for (std::int32_t i = 0; i < node.size(); ++i) {
    const std::int64_t* weights = costs.weights(node.rows()[i]);
    keys[i].second = i;
    for (int k = 0; k < costs.n_planes(); ++k)
      keys[i].first = keys[i].first * 0x9E3779B97F4A7C15 + static_cast<Word>(weights[k]);
  }
  std::stable_sort(keys.begin(), keys.end(), [](auto a, auto b) { return a.first < b.first; });
  std::vector<std::int32_t> order(64 * words_, 0);
  rows_.resize(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) rows_[i] = node.rows()[order[i] = keys[i].second];
  return order;
}

void Tests::write_bits(const NodeData& node, std::span<const std::int32_t> order, Worker& worker) {
  bits_.resize(words_ * (node.n_bins() + 1));
  std::fill_n(bits_.begin(), words_, ~Word{0});
  bits_[words_ - 1] >>= 64 * words_ - rows_.size();
  Partitions partitions;
  partitions.reset({bits(0), words_});
  partitions.add(bits(0));
  bins_.assign(1, -1);
  Buffer<std::int32_t> sorted(order.size());
  for (int index = 0; index < node.n_columns(); ++index) {
    const Column& column = node.columns()[index];
    const std::int32_t* bins = node.bins_in(index);
    for (std::size_t i = 0; i < order.size(); ++i) sorted[i] = bins[order[i]];
    for (int bin = column.first_bin; bin < column.first_bin + column.n_splits(); ++bin) {
      const int low = column.categorical ? bin : 0;
      Word* out = &bits_[size() * words_];
      for (std::size_t word = 0; word < words_; ++word) {
        const std::int32_t* from = &sorted[64 * word];
        std::uint8_t passes[64];
        for (int i = 0; i < 64; ++i) passes[i] = (from[i] >= low) & (from[i] <= bin);
        Word packed = 0;
        for (int byte = 0; byte < 8; ++byte) {
          Word eight = 0;
          for (int i = 0; i < 8; ++i) eight |= Word{passes[8 * byte + i]} << 8 * i;
          packed |= eight * 0x0102040810204080 >> 56 << 8 * byte;  // gathers the bytes' low bits
        }
        out[word] = packed & bits(0)[word];
      }
      matches_[bin] = partitions.add(out);
      if (matches_[bin].index == size()) bins_.push_back(bin);
      worker.tick(order.size());
    }
  }
}

// Turns the bitsets on their side, eight tests by eight rows at a time.
void Tests::write_answers(Worker& worker) {
  answers_.resize(64 * words_ * stride_);
  for (std::size_t word = 0; word < words_; ++word) {
    for (int first = 0; first < static_cast<int>(stride_); first += 8) {
      Word eight[8] = {};
      for (int i = 0; i < std::min(8, size() - first); ++i) eight[i] = bits(first + i)[word];
      std::int8_t* out = &answers_[64 * word * stride_ + first];
      for (int bit = 0; bit < 8; ++bit) {
        Word bytes = 0;
        for (int i = 0; i < 8; ++i) bytes |= (eight[i] >> bit & kLowBits) << i;
        for (int byte = 0; byte < 8; ++byte, bytes >>= 8)
          std::memcpy(out + (8 * byte + bit) * stride_, &kSpread[bytes & 255], 8);
      }
    }
    worker.tick(16 * stride_);
  }
}

}  // namespace paritree
