#include "search/dp/sparse/packed_rows.hpp"

#include <algorithm>

namespace paritree::sparse {

PackedRows::PackedRows(const RowCosts& costs, Worker& worker)
    : n_classes_(costs.dataset().n_classes()), n_planes_(n_classes_), memory_(worker.control()) {
  const NodeData& root = costs.dataset().root();
  memory_.resize(std::size_t{48} * root.size() * (n_classes_ + 1) + 16 * root.n_bins());
  order_rows(costs, worker);
  list_terms();
  pack_splits(root, worker);
  mark_repeats(root, worker);
}

void PackedRows::order_rows(const RowCosts& costs, Worker& worker) {
  const int n_rows = costs.dataset().n_rows();
  const std::size_t width = n_classes_ + 1;
  Buffer<std::int64_t> by_row(n_rows * width);
  for (int row = 0; row < n_rows; ++row) {
    const std::int64_t mass = costs.masses()[row].units();
    if (mass == 0) continue;
    rows_.push_back(row);
    std::int64_t* out = &by_row[row * width];
    std::copy_n(costs.weights(row), n_classes_, out);
    if (n_classes_ == 2) {
      out[1] = std::max<std::int64_t>(0, -out[0]);
      out[0] = mass - out[1];
    }
    out[n_classes_] = mass;
    if (std::count(out, out + n_classes_, 0) + 1 < n_classes_) n_planes_ = n_classes_ + 1;
  }
  std::stable_sort(rows_.begin(), rows_.end(), [&](int a, int b) {
    worker.tick(width);
    const std::int64_t *first = &by_row[a * width], *second = &by_row[b * width];
    return std::lexicographical_compare(first, first + width, second, second + width);
  });
  positions_.assign(n_rows, -1);
  planes_.resize(rows_.size() * n_planes_);
  for (std::size_t position = 0; position < rows_.size(); ++position) {
    positions_[rows_[position]] = static_cast<std::int32_t>(position);
    std::copy_n(&by_row[rows_[position] * width], n_planes_, &planes_[position * n_planes_]);
  }
}

void PackedRows::list_terms() {
  terms_.resize(n_planes_);
  for (int plane = 0; plane < n_planes_; ++plane) {
    std::vector<simd::WeightedBits>& terms = terms_[plane];
    for (std::size_t position = 0; position < rows_.size(); ++position) {
      const std::int64_t weight = planes(position)[plane];
      if (weight == 0) continue;
      if (terms.empty() || terms.back().word != position / 64 || terms.back().weight != weight)
        terms.push_back({0, weight, position / 64});
      terms.back().bits |= Word{1} << position % 64;
    }
    n_terms_ += terms.size();
  }
}

// A bitset costs a step for each split and term, and a histogram about one for each row.
void PackedRows::pack_splits(const NodeData& root, Worker& worker) {
  mask_starts_.assign(root.n_bins(), 0);
  std::size_t size = 0;
  for (const Column& column : root.columns()) {
    is_packed_.push_back(column.n_splits() == 1 || column.n_splits() * n_terms_ <= rows_.size());
    if (!is_packed_.back()) continue;
    for (int bin = column.first_bin; bin < column.end_bin(); ++bin, size += n_words())
      mask_starts_[bin] = size;
  }
  memory_.resize(memory_.bytes() + size * sizeof(Word));
  masks_.assign(size, 0);
  const std::size_t words = n_words();
  for (const Column& column : root.columns()) {
    if (!is_packed(column.feature)) continue;
    const std::int32_t* bins = root.bins_in(column.feature);
    Word* masks = masks_.data() + mask_starts_[column.first_bin];
    for (std::size_t position = 0; position < rows_.size(); ++position) {
      const std::size_t code = bins[rows_[position]] - column.first_bin;
      masks[code * words + position / 64] |= Word{1} << position % 64;
    }
    for (std::size_t i = words; !column.categorical && i < column.n_bins * words; ++i)
      masks[i] |= masks[i - words];
    worker.tick(rows_.size());
  }
}

void PackedRows::mark_repeats(const NodeData& root, Worker& worker) {
  is_repeat_.assign(root.n_bins(), false);
  if (rows_.empty()) return;
  std::vector<Word> all(n_words(), ~Word{0});
  all.back() >>= 64 * n_words() - rows_.size();
  Partitions partitions;
  partitions.reset(all);
  int n_distinct = 0;
  for (const Column& column : root.columns()) {
    if (!is_packed(column.feature)) continue;
    const int n_earlier = n_distinct;
    for (int bin = column.first_bin; bin < column.first_bin + column.n_splits(); ++bin) {
      const int match = partitions.add(left_of(bin)).index;
      is_repeat_[bin] = match < n_earlier;
      n_distinct += match == n_distinct;
    }
    worker.tick(column.n_bins * (n_words() + n_distinct));
  }
}

}  // namespace paritree::sparse
