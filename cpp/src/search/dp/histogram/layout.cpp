#include "search/dp/histogram/layout.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "search/dp/tuning.hpp"

namespace paritree {
namespace {

constexpr std::uint32_t kNowhere = ~0u;
constexpr int kMostDenseLanes = 8;

// One bit for the only class that a row favours, none if it is indifferent, else several. With two
// classes, bit 0 stands for a negative weight.
std::uint32_t leaning(const RowCosts& costs, int row) {
  const Cost* weights = costs.weights(row);
  if (costs.n_planes() == 1) return (weights[0] < 0) + 2 * (weights[0] > 0);
  std::uint32_t bits = 0;
  for (int k = 0; k < costs.n_planes(); ++k) {
    if (weights[k] != 0) bits |= k < 32 ? 1u << k : ~0u;
  }
  return bits;
}

enum class Form {
  coarse,        // lanes of coarse bins
  dense,         // direct lanes, updated through the row's mask
  categories,    // one direct lane for each run
  single,        // one direct lane, for the rarer of two runs
  closed_chain,  // a chain that skips its commonest run and returns to zero
  open_chain     // a chain that climbs from zero to the total, or falls back
};

// A column's bins, merged into runs.
struct Runs {
  int column;
  int count = 0;
  int commonest = 0;
  double share = 0;    // of the commonest
  bool skips = false;  // the commonest
  Form form = Form::open_chain;
  int first_lane = 0;
};

class Planner {
 public:
  Planner(const NodeData& node, const RowCosts& costs, int width, Worker& worker)
      : node_(node),
        costs_(costs),
        width_(width),
        worker_(worker),
        run_of_(node.n_bins()),
        first_positions_(node.n_bins()),
        second_positions_(node.n_bins()) {}

  std::vector<Runs> merge_bins();
  Layout lay_out(std::vector<Runs> block, double fineness);

 private:
  // Each names a column and gives, by bin, a position for its rows' weight.
  struct Source {
    const std::int32_t* bins;
    const std::uint32_t* positions;
    std::uint32_t shift = 0;  // of a negative weight's position
  };

  simd::Shape choose_forms(CoarseBins& coarse, double fineness);
  void place(const simd::Shape& shape);
  void write_positions(Layout& layout) const;
  void write_even_positions(Layout& layout) const;
  void write_masks(Layout& layout) const;

  const NodeData& node_;
  const RowCosts& costs_;
  int width_;
  Worker& worker_;
  Buffer<std::uint32_t> leanings_;  // by row
  Buffer<std::int32_t> run_of_;     // by bin, like the positions
  Buffer<std::uint32_t> first_positions_;
  Buffer<std::uint32_t> second_positions_;

  // The block in hand.
  std::vector<Runs> columns_;
  std::vector<Source> plus_;
  std::vector<Source> minus_;
};

// Along neighbouring bins whose rows all favour one class, a stump's cost is concave on any
// subset of the rows. So it is least at an end of the run, and the splits inside can go.
std::vector<Runs> Planner::merge_bins() {
  leanings_.resize(node_.size());
  for (int i = 0; i < node_.size(); ++i) leanings_[i] = leaning(costs_, node_.rows()[i]);
  std::vector<std::uint32_t> in_bin(node_.n_bins(), 0);
  std::vector<Runs> merged;
  for (int index = 0; index < node_.n_columns(); ++index) {
    const Column& column = node_.columns()[index];
    // With few bins for its rows, a column has next to nothing to merge.
    const bool merges =
        !column.categorical && column.n_bins > 2 && node_.size() < 256 * column.n_bins;
    const std::int32_t* bins = node_.bins_in(index);
    for (int i = 0, n = merges ? node_.size() : 0; i < n; ++i) in_bin[bins[i]] |= leanings_[i];
    Runs runs{index};
    int run = -1, size = 0, largest = 0;
    std::uint32_t seen = ~0u;
    for (int bin = column.first_bin; bin < column.end_bin(); ++bin) {
      const std::uint32_t both = seen | in_bin[bin];
      const bool starts_run = !merges || (both & (both - 1)) != 0;
      seen = starts_run ? in_bin[bin] : both;
      run_of_[bin] = run += starts_run;
      size = node_.count(bin) + (starts_run ? 0 : size);
      runs.commonest = size > largest ? run : runs.commonest;
      largest = std::max(largest, size);
    }
    runs.count = run + 1;
    runs.share = static_cast<double>(largest) / node_.size();
    if (runs.count > 1) merged.push_back(runs);
    worker_.tick(node_.size());
  }
  return merged;
}

simd::Shape Planner::choose_forms(CoarseBins& coarse, double fineness) {
  for (Runs& runs : columns_) {
    const Column& column = node_.columns()[runs.column];
    const int least = costs_.n_planes() == 1 ? tuning::dp::kLeastCoarseVectors * width_ : 0;
    if (column.categorical ||
        runs.count < worker_.kernels().size_scale * std::max(least, tuning::dp::kLeastCoarseRuns))
      continue;
    coarse.add(node_, runs.column, std::span(run_of_).subspan(column.first_bin, column.n_bins),
               width_, fineness);
    runs.form = Form::coarse;
  }
  const auto dense_size = [&](const Runs& runs) {
    return node_.columns()[runs.column].categorical && runs.count > 2 ? runs.count : runs.count - 1;
  };
  const auto suits_dense = [&](const Runs& runs) {
    return runs.form != Form::coarse && dense_size(runs) <= std::min(kMostDenseLanes, width_ / 2);
  };
  const bool use_dense = std::count_if(columns_.begin(), columns_.end(), suits_dense) >= 2;
  double saved = 0;
  for (Runs& runs : columns_) {
    if (runs.form == Form::coarse) continue;
    if (use_dense && suits_dense(runs)) runs.form = Form::dense;
    runs.skips = runs.form != Form::dense &&
                 (runs.count == 2 || runs.share > tuning::dp::kShareWorthSkipping);
    if (runs.skips) saved += runs.count == 2 ? runs.share : 2 * runs.share - 1;
  }
  for (Runs& runs : columns_) {
    if (runs.form == Form::dense || runs.form == Form::coarse) continue;
    runs.skips = runs.skips && saved > tuning::dp::kCostOfUnevenLists;
    runs.form = runs.count == 2 && runs.skips                                 ? Form::single
                : runs.count == 2 || node_.columns()[runs.column].categorical ? Form::categories
                : runs.skips                                                  ? Form::closed_chain
                                                                              : Form::open_chain;
  }
  const auto take = [&](Form form, int& next, auto lanes) {
    for (Runs& runs : columns_) {
      if (runs.form == form) runs.first_lane = std::exchange(next, next + lanes(runs));
    }
  };
  const auto every_run = [](const Runs& runs) { return runs.count; };
  int dense_lanes = 0, chain_length = 0;
  take(Form::dense, dense_lanes, dense_size);
  // A vector load would have to wait for single stores into the same vector.
  int direct_lanes = (dense_lanes + width_ - 1) / width_ * width_;
  take(Form::single, direct_lanes, [](const Runs&) { return 1; });
  take(Form::categories, direct_lanes, every_run);
  take(Form::closed_chain, chain_length, every_run);
  take(Form::open_chain, chain_length, every_run);
  const auto vectors = [&](int lanes) { return (lanes + width_ - 1) / width_; };
  return {vectors(direct_lanes), vectors(chain_length), costs_.n_planes(), vectors(dense_lanes),
          (costs_.n_planes() == 1 ? 2 : 1) * vectors(static_cast<int>(coarse.n_lanes()))};
}

// Either side of a split serves as well as the other, which the forms use to save additions.
void Planner::place(const simd::Shape& shape) {
  std::vector<std::uint32_t> link(static_cast<std::size_t>(shape.chain) * width_);
  for (int lane = 0, next = 0; lane < width_; ++lane) {
    for (int step = 0; step < shape.chain; ++step)
      link[next++] = (shape.direct + step) * width_ + lane;
  }
  plus_.clear();
  minus_.clear();
  bool climbing = true;
  for (const Runs& runs : columns_) {
    if (runs.form == Form::dense) continue;
    const Column& column = node_.columns()[runs.column];
    const Source first{node_.bins_in(runs.column), first_positions_.data()};
    const Source second{first.bins, second_positions_.data()};
    if (runs.form == Form::coarse) {
      for (int bin = column.first_bin; bin < column.end_bin(); ++bin)
        first_positions_[bin] = (shape.head() + 1) * width_ + run_of_[bin];
      plus_.push_back(first);
      if (shape.planes == 1) plus_.back().shift = shape.coarse / 2 * width_;
      continue;
    }
    if (runs.form == Form::open_chain) {
      for (int bin = column.first_bin; bin < column.end_bin(); ++bin) {
        first_positions_[bin] = link[runs.first_lane + run_of_[bin]];
      }
      (climbing ? plus_ : minus_).push_back(first);
      climbing = !climbing;
      continue;
    }

    for (int bin = column.first_bin; bin < column.end_bin(); ++bin) {
      const int run = run_of_[bin];
      std::uint32_t& one = first_positions_[bin];
      std::uint32_t& two = second_positions_[bin];
      if (runs.skips && run == runs.commonest) {
        one = two = kNowhere;
      } else if (runs.form == Form::closed_chain) {
        // The sums give the left sides up to the commonest run, and the right sides after it.
        one = link[runs.first_lane + std::min(run, runs.commonest)];
        two = link[runs.first_lane + std::max(run, runs.commonest)];
      } else {
        one = runs.first_lane + (runs.form == Form::single ? 0 : run);
        two = runs.first_lane + runs.commonest;  // its lane holds all the other categories
      }
    }
    plus_.push_back(first);
    if (runs.form == Form::closed_chain) minus_.push_back(second);
    if (runs.form == Form::categories && runs.skips) plus_.push_back(second);
  }
}

Layout Planner::lay_out(std::vector<Runs> block, double fineness) {
  columns_ = std::move(block);
  Layout layout{Reservation(worker_.control())};
  layout.shape = choose_forms(layout.coarse, fineness);
  place(layout.shape);
  write_positions(layout);
  write_masks(layout);
  const double positions = static_cast<double>(layout.positions.size()) / node_.size();
  layout.work_per_row = 3 + 2 * layout.shape.dense + positions;
  return layout;
}

void Planner::write_positions(Layout& layout) const {
  const std::size_t sources = plus_.size() + minus_.size();
  const std::size_t most = sources * node_.size() + 1;
  // Starts are 32 bits wide, so a larger node is beyond any memory limit.
  layout.memory.resize(most > UINT32_MAX
                           ? SIZE_MAX / 2
                           : 4 * most + node_.size() * (8 + width_ * layout.shape.dense));
  layout.positions.resize(most);
  if (std::ranges::none_of(columns_, &Runs::skips)) return write_even_positions(layout);
  layout.starts.resize(2 * node_.rows().size() + 1);
  layout.starts[0] = 0;
  std::uint32_t* out = layout.positions.data();
  std::uint32_t used = 0;
  const auto append = [&](const std::vector<Source>& from, std::size_t row) {
    for (const Source& source : from) {
      const std::uint32_t position = source.positions[source.bins[row]];
      out[used] = position + (source.shift & -(leanings_[row] & 1));
      used += position != kNowhere;
    }
    return used;
  };
  for (std::size_t row = 0; row < node_.rows().size(); ++row) {
    layout.starts[2 * row + 1] = append(plus_, row);
    layout.starts[2 * row + 2] = append(minus_, row);
    worker_.tick(sources);
  }
  layout.positions.resize(used);
}

// With no value skipped, every row has a position for each column.
void Planner::write_even_positions(Layout& layout) const {
  constexpr std::size_t kBlock = 256;  // rows whose positions stay in the cache
  layout.n_plus = static_cast<int>(plus_.size());
  layout.n_minus = static_cast<int>(minus_.size());
  const std::size_t sources = layout.n_plus + layout.n_minus;
  for (std::size_t begin = 0; begin < node_.rows().size(); begin += kBlock) {
    const std::size_t end = std::min(begin + kBlock, node_.rows().size());
    std::uint32_t* out = layout.positions.data();
    for (const auto* list : {&plus_, &minus_}) {
      for (const auto [bins, positions, shift] : *list) {
        for (std::size_t row = begin; row < end; ++row)
          out[row * sources] = positions[bins[row]] + (shift & -(leanings_[row] & 1));
        ++out;
      }
    }
    worker_.tick(sources * kBlock);
  }
}

void Planner::write_masks(Layout& layout) const {
  if (layout.shape.dense == 0) return;
  using Pattern = std::array<std::int8_t, kMostDenseLanes>;
  struct Dense {
    const std::int32_t* bins;
    int first_lane;
  };
  std::vector<Pattern> patterns(node_.n_bins());
  std::vector<Dense> sources;
  for (const Runs& runs : columns_) {
    if (runs.form != Form::dense) continue;
    const Column& column = node_.columns()[runs.column];
    for (int bin = column.first_bin; bin < column.end_bin(); ++bin) {
      const int run = run_of_[bin];
      const int end = column.categorical && runs.count > 2 ? run + 1 : runs.count - 1;
      for (int lane = run; lane < end; ++lane) patterns[bin][lane] = -1;
    }
    sources.push_back({node_.bins_in(runs.column), runs.first_lane});
  }
  // A pattern is zero past its own lanes, and what it spills over is written after it.
  const std::size_t stride = static_cast<std::size_t>(layout.shape.dense) * width_;
  layout.masks.assign(stride * node_.size() + sizeof(Pattern), 0);
  for (std::size_t row = 0; row < node_.rows().size(); ++row) {
    std::int8_t* mask = layout.masks.data() + row * stride;
    for (const Dense& source : sources) {
      std::memcpy(mask + source.first_lane, &patterns[source.bins[row]], sizeof(Pattern));
    }
    worker_.tick(sources.size());
  }
}

// By column, how far its best split takes the weight on one side from its share of the total.
std::vector<double> strengths(const NodeData& node, const RowCosts& costs) {
  double total = 0;
  for (const std::int32_t row : node.rows()) total += static_cast<double>(costs.weights(row)[0]);
  const double mean = total / static_cast<double>(node.sum(costs.masses()).units() + 1);
  std::vector<double> centred(costs.dataset().n_rows());
  for (const std::int32_t row : node.rows()) {
    const auto weight = static_cast<double>(costs.weights(row)[0]);
    centred[row] = weight - mean * std::abs(weight);
  }
  const std::vector<double> left = node.left_sums<double>(centred);
  std::vector<double> most(node.n_columns(), 0);
  for (int bin = 0; bin < node.n_bins(); ++bin)
    most[node.column_of(bin)] = std::max(most[node.column_of(bin)], std::abs(left[bin]));
  return most;
}

}  // namespace

std::vector<Layout> lay_out(const NodeData& node, const RowCosts& costs, int width, bool in_tiers,
                            Worker& worker) {
  Planner planner(node, costs, width, worker);
  std::vector<Runs> rest = planner.merge_bins();
  std::vector<Layout> layouts;
  const double scale = worker.kernels().size_scale;
  const auto is_long = [&](const Runs& runs) {
    return runs.count >= scale * tuning::dp::kLeastLongRuns;
  };
  if (in_tiers && costs.n_planes() == 1 && node.size() >= scale * tuning::dp::kLeastTieredRows &&
      4 * std::ranges::count_if(rest, is_long) > node.n_columns()) {
    static_assert(std::size(tuning::dp::kTiers) < kMostBlocks);
    const std::vector<double> strength = strengths(node, costs);
    for (const double share : tuning::dp::kTiers) {
      const double least = share * std::ranges::max(strength);
      const auto weak = std::stable_partition(rest.begin(), rest.end(), [&](const Runs& runs) {
        return strength[runs.column] > least;
      });
      if (weak == rest.begin() || rest.end() - weak < 2) continue;
      layouts.push_back(planner.lay_out({rest.begin(), weak}, tuning::dp::kStrongFineness));
      rest.erase(rest.begin(), weak);
    }
  }
  layouts.push_back(planner.lay_out(std::move(rest), tuning::dp::kFineness));
  return layouts;
}

}  // namespace paritree
