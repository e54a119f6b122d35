// The kernels for pair tables. See table.hpp.
#pragma once

#include "simd/kernels.hpp"

namespace paritree::simd {
namespace {

// Rows of equal weight are packed into words, one bit each and one word for each test, so that a
// pair's count is an AND and a population count. The other rows go four at a time: the sums of a
// group's 16 subsets are made once, and each line adds the one that its own test picks.
template <class V, class Lane = typename V::Lane>
class PairCounts {
 public:
  PARITREE_TARGET static void count(const PairShape& shape, const WeightedRow<Lane>* rows,
                                    std::size_t n_rows, bool fresh, Lane* plane, Lane* scratch) {
    const WeightedRow<Lane>* const end = rows + n_rows;
    do {
      Batch batch;
      batch.words = scratch;
      batch.picks = scratch + kMostWords * shape.stride;
      rows = fill(batch, shape.stride, rows, end);
      std::size_t lane = 0;
      for (; lane + kBlock * kLanes <= shape.stride; lane += kBlock * kLanes)
        add_block<kBlock>(shape, batch, lane, fresh, plane);
      const std::size_t left = (shape.stride - lane) / kLanes;
      if (left == 3) add_block<3>(shape, batch, lane, fresh, plane);
      if (left == 2) add_block<2>(shape, batch, lane, fresh, plane);
      if (left == 1) add_block<1>(shape, batch, lane, fresh, plane);
      fresh = false;
    } while (rows != end);
  }

 private:
  using Vector = decltype(V::broadcast(0));
  static constexpr int kLanes = V::kLanes;
  // A block of vectors stays in registers, and a batch's share of it in the nearest cache.
  static constexpr int kBlock = 4;
  static constexpr int kMostWords = 56;  // and so that a tally fits in a byte
  static constexpr int kMostGroups = 8;
  static_assert(kMostWords + kMostGroups <= kPairScratchLines);

  struct Batch {
    Lane* words;  // a line for each word
    Lane* picks;  // a line for each group: the subset of it that passes each test
    int n_runs = 0;
    int n_words = 0;
    int n_loose = 0;
    int run_ends[kMostWords];
    Lane run_weights[kMostWords];
    WeightedRow<Lane> loose[4 * kMostGroups];
  };

  // Takes rows until the batch is full, and returns the first that it left.
  PARITREE_TARGET static const WeightedRow<Lane>* fill(Batch& batch, std::size_t stride,
                                                       const WeightedRow<Lane>* row,
                                                       const WeightedRow<Lane>* end) {
    while (row != end && batch.n_loose < 4 * kMostGroups && batch.n_words < kMostWords) {
      if constexpr (V::kWordRows > 0) {
        int run = 1;
        while (run < V::kWordRows && row + run != end && row[run].weight == row->weight) ++run;
        const bool continues =
            batch.n_runs > 0 && batch.run_weights[batch.n_runs - 1] == row->weight;
        if (continues || run >= V::kLeastWordRows) {
          pack<true>(row, run, stride, batch.words + batch.n_words++ * stride);
          batch.n_runs += !continues;
          batch.run_weights[batch.n_runs - 1] = row->weight;
          batch.run_ends[batch.n_runs - 1] = batch.n_words;
          row += run;
          continue;
        }
      }
      batch.loose[batch.n_loose++] = *row++;
    }
    while (batch.n_loose % 4 != 0) batch.loose[batch.n_loose++] = {batch.loose[0].passes, 0};
    for (int first = 0; first < batch.n_loose; first += 4)
      pack<false>(batch.loose + first, 4, stride, batch.picks + first / 4 * stride);
    return row;
  }

  template <bool kWord>
  PARITREE_TARGET static void pack(const WeightedRow<Lane>* rows, int n_rows, std::size_t stride,
                                   Lane* line) {
    for (std::size_t lane = 0; lane < stride; lane += kLanes)
      V::store(line + lane, V::broadcast(0));
    for (int i = 0; i < n_rows; ++i) {
      Lane place;
      if constexpr (kWord) {
        place = V::word_bit(i);
      } else {
        place = static_cast<Lane>(1 << i);
      }
      const Vector bit = V::broadcast(place);
      const std::int8_t* passes = rows[i].passes;
      for (std::size_t lane = 0; lane < stride; lane += kLanes)
        V::store(line + lane, V::add(V::load(line + lane), V::masked(bit, passes + lane)));
    }
  }

  template <int kVectors>
  PARITREE_TARGET static void add_block(const PairShape& shape, const Batch& batch,
                                        std::size_t lane, bool fresh, Lane* plane) {
    const std::size_t stride = shape.stride;
    const int n_groups = batch.n_loose / 4;
    const int n_runs = batch.n_runs;
    Vector subsets[kMostGroups][16][kVectors];
    for (int group = 0; group < n_groups; ++group) {
      for (int v = 0; v < kVectors; ++v) {
        subsets[group][0][v] = V::broadcast(0);
        for (int i = 0; i < 4; ++i) {
          const WeightedRow<Lane>& row = batch.loose[4 * group + i];
          const Vector own = V::masked(V::broadcast(row.weight), row.passes + lane + v * kLanes);
          for (int others = 0; others < 1 << i; ++others)
            subsets[group][others + (1 << i)][v] = V::add(subsets[group][others][v], own);
        }
      }
    }
    [[maybe_unused]] Vector words[kMostWords][kVectors];
    for (int word = 0; word < batch.n_words; ++word) {
      for (int v = 0; v < kVectors; ++v)
        words[word][v] = V::load(batch.words + word * stride + lane + v * kLanes);
    }

    const std::int32_t* const end = shape.live + shape.n_live;
    for (const std::int32_t* test = shape.live; test != end; ++test) {
      Lane* out = plane + *test * stride + lane;
      Vector sums[kVectors];
      for (int v = 0; v < kVectors; ++v)
        sums[v] = fresh ? V::broadcast(0) : V::load(out + v * kLanes);
      if constexpr (V::kWordRows > 0) {
        const Lane* own = batch.words + *test;
        for (int run = 0, word = 0; run < n_runs; ++run) {
          Vector counts[kVectors];
          for (int v = 0; v < kVectors; ++v) counts[v] = V::broadcast(0);
          for (const int last = batch.run_ends[run]; word < last; ++word, own += stride) {
            const Vector bits = V::broadcast(*own);
            for (int v = 0; v < kVectors; ++v)
              counts[v] = V::tally(counts[v], bits, words[word][v]);
          }
          const Vector weight = V::broadcast(batch.run_weights[run]);
          for (int v = 0; v < kVectors; ++v) sums[v] = V::add(sums[v], V::weigh(counts[v], weight));
        }
      }
      const Lane* pick = batch.picks + *test;
      for (int group = 0; group < n_groups; ++group, pick += stride) {
        for (int v = 0; v < kVectors; ++v) sums[v] = V::add(sums[v], subsets[group][*pick][v]);
      }
      for (int v = 0; v < kVectors; ++v) V::store(out + v * kLanes, sums[v]);
    }
  }
};

// A pair table is symmetric, so each lane can stand for a first test while the lines run through
// the second ones. Weights are as in HistogramLoops.
template <class V, class Lane = typename V::Lane>
class PairStumps {
 public:
  PARITREE_TARGET static Lane stumps(const PairShape& shape, const Lane* part, const Lane* whole,
                                     Lane split_cost, Lane* sides, Lane* costs) {
    return whole ? all_lanes<true>(shape, {part, whole}, split_cost, sides, costs)
                 : all_lanes<false>(shape, {part, whole}, split_cost, sides, costs);
  }

 private:
  using Vector = decltype(V::broadcast(0));
  static constexpr int kLanes = V::kLanes;

  template <bool kRest>
  struct Table {
    const Lane* part;
    const Lane* whole;

    PARITREE_TARGET Vector load(std::size_t at) const {
      return kRest ? V::sub(V::load(whole + at), V::load(part + at)) : V::load(part + at);
    }
  };

  template <bool kRest>
  PARITREE_TARGET static Lane all_lanes(const PairShape& shape, Table<kRest> table, Lane split_cost,
                                        Lane* sides, Lane* costs) {
    const std::size_t stride = shape.stride;
    for (int k = 0; k < shape.planes; ++k) {
      for (std::size_t lane = 0; lane < stride; lane += kLanes)
        V::store(sides + k * stride + lane, table.load(k * stride * stride + lane));
    }
    std::size_t lane = 0;
    if (shape.planes == 1) {
      for (; lane + 2 * kLanes <= stride; lane += 2 * kLanes)
        two_classes<2>(shape, table, lane, split_cost, sides, costs);
      if (lane < stride) two_classes<1>(shape, table, lane, split_cost, sides, costs);
    } else {
      for (; lane < stride; lane += kLanes)
        many_classes(shape, table, lane, split_cost, sides, costs);
    }
    Vector least = V::broadcast(0);
    for (lane = 0; lane < stride; lane += kLanes) least = V::min(least, V::load(costs + lane));
    return V::least(least);
  }

  template <int kVectors, bool kRest>
  PARITREE_TARGET static void two_classes(const PairShape& shape, Table<kRest> table,
                                          std::size_t lane, Lane split_cost, const Lane* sides,
                                          Lane* costs) {
    const Vector zero = V::broadcast(0);
    Vector in_low[kVectors], in_high[kVectors], out_low[kVectors], out_high[kVectors];
    for (int v = 0; v < kVectors; ++v) in_low[v] = in_high[v] = out_low[v] = out_high[v] = zero;
    for (std::size_t i = 1; i < shape.n_live; ++i) {
      const std::size_t second = shape.live[i];
      const Vector side = V::broadcast(sides[second]);
      for (int v = 0; v < kVectors; ++v) {
        const Vector in = table.load(second * shape.stride + lane + v * kLanes);
        const Vector out = V::sub(side, in);
        in_low[v] = V::min(in_low[v], in);
        in_high[v] = V::max(in_high[v], in);
        out_low[v] = V::min(out_low[v], out);
        out_high[v] = V::max(out_high[v], out);
      }
    }
    const Vector split = V::broadcast(split_cost);
    for (int v = 0; v < kVectors; ++v) {
      const Vector in = V::load(sides + lane + v * kLanes);
      const Vector out = V::sub(V::broadcast(sides[0]), in);
      const Vector in_stump = V::add(split, V::min(in_low[v], V::sub(in, in_high[v])));
      const Vector out_stump = V::add(split, V::min(out_low[v], V::sub(out, out_high[v])));
      V::store(costs + lane + v * kLanes,
               V::add(V::min(V::min(zero, in), in_stump), V::min(V::min(zero, out), out_stump)));
    }
  }

  template <bool kRest>
  PARITREE_TARGET static void many_classes(const PairShape& shape, Table<kRest> table,
                                           std::size_t lane, Lane split_cost, const Lane* sides,
                                           Lane* costs) {
    const std::size_t stride = shape.stride;
    const std::size_t end = stride * shape.planes;
    const Vector zero = V::broadcast(0);
    Vector in_best = zero, out_best = zero;
    for (std::size_t i = 1; i < shape.n_live; ++i) {
      const std::size_t second = shape.live[i];
      Vector both = zero, first_only = zero, second_only = zero, neither = zero;
      for (std::size_t k = 0; k < end; k += stride) {
        const Vector pair = table.load((k + second) * stride + lane);
        const Vector first = V::load(sides + k + lane);
        const Vector out = V::sub(V::broadcast(sides[k + second]), pair);
        both = V::max(both, pair);
        first_only = V::max(first_only, V::sub(first, pair));
        second_only = V::max(second_only, out);
        neither = V::max(neither, V::sub(V::sub(V::broadcast(sides[k]), first), out));
      }
      in_best = V::max(in_best, V::add(both, first_only));
      out_best = V::max(out_best, V::add(second_only, neither));
    }
    Vector in = V::sub(V::broadcast(split_cost), in_best);
    Vector out = V::sub(V::broadcast(split_cost), out_best);
    for (std::size_t k = 0; k < end; k += stride) {
      const Vector first = V::load(sides + k + lane);
      in = V::min(in, V::sub(zero, first));
      out = V::min(out, V::sub(first, V::broadcast(sides[k])));
    }
    V::store(costs + lane, V::add(in, out));
  }
};

}  // namespace
}  // namespace paritree::simd
