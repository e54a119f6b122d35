#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "search/dp/histogram/buckets.hpp"
#include "search/dp/histogram/layout.hpp"
#include "search/dp/lanes.hpp"
#include "search/dp/tuning.hpp"

namespace paritree {

// One block's histograms of the rows in hand: of them all, and of either side of any split. Each is
// made only when it is asked for. `Lane` must hold the node's mass.
template <class Lane>
class Block {
 public:
  // If the rows will be one side after another, tables follow them: for each cut, a histogram
  // of the left side's rows beside it. A side then seldom visits its own rows.
  Block(const NodeData& node, const Layout& layout, const Lane* weights,
        std::span<const std::int32_t> everyone, Buckets& buckets, TakenRows& taken, bool follows,
        Worker& worker)
      : node_(node),
        layout_(layout),
        buckets_(buckets),
        taken_(taken),
        follows_(follows),
        worker_(worker),
        kernels_(worker.kernels().get<Lane>()),
        rows_{weights,
              layout.starts.data(),
              layout.positions.data(),
              layout.masks.data(),
              layout.n_plus,
              layout.n_minus,
              layout.work_per_row * node.size() > tuning::dp::kLeastScatteredWork},
        work_per_row_(static_cast<std::size_t>(layout.work_per_row)),
        vectors_(layout.shape.vectors()),
        size_(vectors_ * kernels_.width),
        lanes_(worker.control(), (6 + most_sums()) * size_),
        tables_(node.n_columns()),
        bytes_left_(std::min(tuning::dp::kMostDepthThreeBytes, worker.control().bytes_free() / 8)) {
    Lane* next = lanes_.data();
    for (Lane** one : {&all_, &left_, &right_, &accumulated_, &part_, &spare_, &sums_})
      *one = std::exchange(next, next + size_);
    std::fill_n(all_, size_, 0);
    move(everyone, 1, all_);
  }

  // All the rows in hand, with the chains summed.
  const Lane* accumulated() {
    if (std::exchange(count_, taken_.count) == taken_.count) return accumulated_;
    column_ = -1;
    whole_ = taken_.bin < 0 ? all_ : taken_.side == kLeft ? left_ : right_;
    if (taken_.bin >= 0) {
      cursor_.seek(
          node_, taken_.bin, [&](bool full) { restart(left_, full ? all_ : nullptr, 1); },
          [&](std::span<const std::int32_t> rows, int sign) { move(rows, sign, left_); });
    }
    if (whole_ == right_) kernels_.subtract(right_, all_, left_, vectors_);
    kernels_.accumulate(layout_.shape, whole_, accumulated_);
    return accumulated_;
  }

  // These three follow accumulated(), and their result lasts until the next call.
  const Lane* whole() const { return whole_; }

  // The side of a cut that lacks the skipped bucket.
  const Lane* beside(int column, int cut) {
    const Slice& slice = turn_to(column);
    const bool rising = cut < slice.skipped;
    if (!table_) {
      table_ = table_for(!slice.chain ? n_counted()
                         : rising     ? buckets_.range(column, 0, cut).size()
                                      : buckets_.range(column, cut + 1, slice.n_cuts).size());
    }
    if (table_) return read(*table_, cut);
    if (!slice.chain) {
      restart(part_, nullptr, 1);
      const bool others = cut == slice.skipped;
      for (int bucket = others ? 0 : cut; bucket < (others ? slice.n_cuts : cut + 1); ++bucket) {
        if (bucket != slice.skipped) move(taken_.members(column, bucket), 1, part_);
      }
      return part_;
    }
    while (cut >= low_ && cut < high_) {
      const int next = rising ? low_++ : --high_;
      sum_up(slice, next, taken_.members(column, slice.bucket_beside(next)), sums_);
    }
    return sums_ + cut * size_;
  }

  // The earlier buckets, and so many of this one's members.
  const Lane* below(int column, int bucket, int n_members) {
    const Slice& slice = turn_to(column);
    if (bucket_ != bucket) {
      members_ = taken_.members(column, bucket);
      const bool from_above = 2 * n_members > std::ssize(members_);
      const int cut = from_above ? bucket : bucket - 1;
      if (cut < 0 || cut == slice.n_cuts) {
        restart(part_, from_above ? whole_ : nullptr, 1);
      } else if (slice.holds_right(cut)) {
        kernels_.subtract(part_, whole_, beside(column, cut), vectors_);
      } else {
        restart(part_, beside(column, cut), 1);
      }
      bucket_ = bucket;
      n_moved_ = from_above ? static_cast<int>(members_.size()) : 0;
    }
    move(members_.subspan(std::min(n_moved_, n_members), std::abs(n_members - n_moved_)),
         n_members > n_moved_ ? 1 : -1, part_);
    n_moved_ = n_members;
    return part_;
  }

 private:
  // What beside() gives for each cut: of all the rows, and of those left of the cursor's split.
  struct Table {
    std::unique_ptr<Lanes<Lane>> lanes;
    Lane* all = nullptr;
    Lane* left = nullptr;
    Cursor cursor;
  };

  bool fits(const Slice& slice) const {
    return slice.n_cuts <= INT16_MAX &&
           slice.n_cuts * size_ * sizeof(Lane) <= tuning::dp::kMostTableBytes;
  }

  int most_sums() const {
    int most = 1;
    for (int column = 0; column < node_.n_columns(); ++column) {
      const Slice& slice = buckets_.slice(column);
      if (slice.chain || (!follows_ && fits(slice))) most = std::max(most, slice.n_cuts);
    }
    return most;
  }

  const Slice& turn_to(int column) {
    const Slice& slice = buckets_.slice(column);
    if (std::exchange(column_, column) == column) return slice;
    if (!follows_) tables_[column].all = nullptr;
    table_ = nullptr;
    low_ = 0;
    high_ = slice.n_cuts;
    bucket_ = -1;
    return slice;
  }

  void restart(Lane* histograms, const Lane* from, int count) const {
    from ? std::copy_n(from, count * size_, histograms) : std::fill_n(histograms, count * size_, 0);
    worker_.tick(count * vectors_);
  }

  void move(std::span<const std::int32_t> rows, int sign, Lane* histogram) const {
    while (!rows.empty()) {  // in pieces, so that a stop is noticed
      const std::size_t n = std::min(tuning::dp::kMovedAtOnce, rows.size());
      kernels_.move(layout_.shape, rows_, rows.first(n), sign, histogram);
      worker_.tick(8 + n * work_per_row_);
      rows = rows.subspan(n);
    }
  }

  // Makes a cut's histogram from its bucket's rows and, in a chain, the next cut outwards.
  void sum_up(const Slice& slice, int cut, std::span<const std::int32_t> rows, Lane* table) const {
    const int outer = cut < slice.skipped ? cut - 1 : cut + 1;
    const bool extends = slice.chain && outer >= 0 && outer < slice.n_cuts;
    restart(table + cut * size_, extends ? table + outer * size_ : nullptr, 1);
    if (slice.chain || cut != slice.skipped) move(rows, 1, table + cut * size_);
  }

  void add(Lane* to, const Lane* histogram) const {
    kernels_.add(to, to, histogram, vectors_);
    worker_.tick(4 + 2 * vectors_);
  }

  void sum_categories(const Slice& slice, Lane* table) const {
    Lane* sum = table + slice.skipped * size_;
    restart(sum, nullptr, 1);
    for (int cut = 0; cut < slice.n_cuts; ++cut) {
      if (cut != slice.skipped) add(sum, table + cut * size_);
    }
  }

  const Lane* read(const Table& table, int cut) const {
    const std::size_t at = cut * size_;
    if (taken_.bin < 0) return table.all + at;
    if (taken_.side == kLeft) return table.left + at;
    kernels_.subtract(spare_, table.all + at, table.left + at, vectors_);
    worker_.tick(2 * vectors_);
    return spare_;
  }

  int n_counted() const {
    const int skipped = buckets_.slice(column_).skipped;
    return node_.size() - buckets_.range(column_, skipped, skipped).size();
  }

  // The column's table, brought up to date; or null if it is quicker to visit so many rows.
  const Table* table_for(int n_visited) {
    const Slice& slice = buckets_.slice(column_);
    Table& table = tables_[column_];
    if (table.all && (taken_.bin < 0 || table.cursor.distance_to(node_, taken_.bin) == 0))
      return &table;
    const double n_followed = static_cast<double>(taken_.step) * n_counted() / node_.size();
    if (follows_ ? n_visited < n_followed : slice.chain) return nullptr;
    if (!table.all && !count(table, slice)) return nullptr;
    if (taken_.bin >= 0) follow(table.cursor);
    return &table;
  }

  // Fills a table from all the rows, if there is room for it.
  bool count(Table& table, const Slice& slice) {
    const std::size_t size = slice.n_cuts * size_;
    if (!fits(slice)) return false;
    if (follows_) {
      if (2 * size * sizeof(Lane) > bytes_left_ || !worker_.control().has_room()) return false;
      bytes_left_ -= 2 * size * sizeof(Lane);
      table.lanes = std::make_unique<Lanes<Lane>>(worker_.control(), 2 * size);
      table.left = table.lanes->data() + size;
    }
    table.all = follows_ ? table.lanes->data() : sums_;
    for (int i = 0; i < slice.n_cuts; ++i) {
      const int cut = i < slice.skipped ? i : slice.n_cuts - 1 - i + slice.skipped;
      const Range range =
          buckets_.range(column_, slice.bucket_beside(cut), slice.bucket_beside(cut));
      sum_up(slice, cut, std::span(node_.sorted(column_) + range.begin, range.size()), table.all);
    }
    if (!slice.chain) sum_categories(slice, table.all);
    return true;
  }

  // Brings the column's table to the split. Many rows do not stay in the cache, so then the other
  // tables that would move the same rows come along, a few rows at a time.
  void follow(Cursor cursor) {
    const int distance = cursor.distance_to(node_, taken_.bin);
    company_.assign(1, column_);
    const bool together = taken_.step * layout_.work_per_row > tuning::dp::kMostCachedWork;
    for (int column = 0; together && column < node_.n_columns(); ++column) {
      const Table& other = tables_[column];
      if (column != column_ && other.all &&
          (other.cursor == cursor ||
           std::min(distance, other.cursor.distance_to(node_, taken_.bin)) == INT_MAX))
        company_.push_back(column);
    }
    const auto reset = [&](bool full) {
      for (const int column : company_) {
        const Table& table = tables_[column];
        restart(table.left, full ? table.all : nullptr, buckets_.slice(column).n_cuts);
      }
    };
    cursor.seek(node_, taken_.bin, reset, [&](std::span<const std::int32_t> rows, int sign) {
      const std::size_t at_once = company_.size() > 1 ? tuning::dp::kMovedAtOnce : rows.size();
      for (std::size_t begin = 0; begin < rows.size(); begin += at_once) {
        const auto some = rows.subspan(begin, std::min(at_once, rows.size() - begin));
        for (const int column : company_) update(column, some, sign);
      }
    });
    for (const int column : company_) {
      const Slice& slice = buckets_.slice(column);
      tables_[column].cursor = cursor;
      if (!slice.chain) sum_categories(slice, tables_[column].left);
    }
  }

  // Taken by bucket, the rows gather in one histogram that stays in the cache.
  void update(int column, std::span<const std::int32_t> rows, int sign) {
    const Slice& slice = buckets_.slice(column);
    Lane* table = tables_[column].left;
    buckets_.sort(column, rows);
    worker_.tick(2 * rows.size());
    if (!slice.chain) {
      for (int cut = 0; cut < slice.n_cuts; ++cut)
        move(buckets_.sorted(cut), sign, table + cut * size_);
      return;
    }
    const auto sweep = [&](int cut, int end, int step) {
      while (cut != end && buckets_.sorted(cut).empty()) cut += step;
      // The innermost cut has no other to pass its rows on to.
      if (cut + step == end) return move(buckets_.sorted(cut), sign, table + cut * size_);
      if (cut != end) restart(spare_, nullptr, 1);
      for (; cut != end; cut += step) {
        move(buckets_.sorted(cut), sign, spare_);
        add(table + cut * size_, spare_);
      }
    };
    sweep(0, slice.skipped, 1);
    sweep(slice.n_cuts - 1, slice.skipped - 1, -1);
  }

  const NodeData& node_;
  const Layout& layout_;
  Buckets& buckets_;
  TakenRows& taken_;
  bool follows_;
  Worker& worker_;
  const simd::Kernels<Lane>& kernels_;
  simd::Rows<Lane> rows_;
  std::size_t work_per_row_;
  std::size_t vectors_;
  std::size_t size_;  // of one histogram, in lanes
  Lanes<Lane> lanes_;
  Lane *all_, *left_, *right_, *accumulated_, *part_, *spare_, *sums_;
  Cursor cursor_;              // of left_
  std::vector<Table> tables_;  // by column
  std::size_t bytes_left_;     // for them
  std::vector<int> company_;

  std::int64_t count_ = -1;  // of the rows in hand, when they were last summed
  const Lane* whole_ = nullptr;
  // The column in hand has a table, or else its sums for the cuts below low_, and from high_ on.
  int column_ = -1;
  const Table* table_ = nullptr;
  int low_ = 0;
  int high_ = 0;
  // The bucket in hand has so many of its members in part_.
  int bucket_ = -1;
  std::span<const std::int32_t> members_;
  int n_moved_ = 0;
};

}  // namespace paritree
