#include "search/dp/histogram/layout.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace paritree {
namespace {

constexpr std::uint32_t kNowhere = ~0u;
constexpr int kMostDenseLanes = 8;

// One bit for the only class that a row favours, none if it is indifferent, else several.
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

}  // namespace

struct Layout::Plan {
  std::vector<Runs> columns;
  std::vector<std::int32_t> run_of;  // by bin
  int dense_lanes = 0;
  int direct_lanes = 0;
  int chain_length = 0;

  // Each names a column and gives, by bin, a position for its rows' weight.
  struct Source {
    const std::int32_t* bins;
    const std::uint32_t* positions;
  };
  std::vector<std::uint32_t> first_positions;
  std::vector<std::uint32_t> second_positions;
  std::vector<Source> plus;
  std::vector<Source> minus;

  void merge_bins(const NodeData& node, const RowCosts& costs, Worker& worker);
  void choose_forms(const NodeData& node, int width);
  void place(const NodeData& node, const simd::Shape& shape, int width);
};

// Along neighbouring bins whose rows all favour one class, a stump's cost is concave on any
// subset of the rows. So it is least at an end of the run, and the splits inside can go.
void Layout::Plan::merge_bins(const NodeData& node, const RowCosts& costs, Worker& worker) {
  std::vector<std::uint32_t> leanings(node.size());
  for (int i = 0; i < node.size(); ++i) leanings[i] = leaning(costs, node.rows()[i]);
  std::vector<std::uint32_t> in_bin(node.n_bins(), 0);
  run_of.resize(node.n_bins());
  columns.reserve(node.n_columns());
  for (int index = 0; index < node.n_columns(); ++index) {
    const Column& column = node.columns()[index];
    // With few bins for its rows, a column has next to nothing to merge.
    const bool merges =
        !column.categorical && column.n_bins > 2 && node.size() < 256 * column.n_bins;
    const std::int32_t* bins = node.bins_in(index);
    for (int i = 0, n = merges ? node.size() : 0; i < n; ++i) in_bin[bins[i]] |= leanings[i];
    Runs runs{index};
    int run = -1, size = 0, largest = 0;
    std::uint32_t seen = ~0u;
    for (int bin = column.first_bin; bin < column.end_bin(); ++bin) {
      const std::uint32_t both = seen | in_bin[bin];
      const bool starts_run = !merges || (both & (both - 1)) != 0;
      seen = starts_run ? in_bin[bin] : both;
      run_of[bin] = run += starts_run;
      size = node.count(bin) + (starts_run ? 0 : size);
      runs.commonest = size > largest ? run : runs.commonest;
      largest = std::max(largest, size);
    }
    runs.count = run + 1;
    runs.share = static_cast<double>(largest) / node.size();
    if (runs.count > 1) columns.push_back(runs);
    worker.tick(node.size());
  }
}

void Layout::Plan::choose_forms(const NodeData& node, int width) {
  const auto dense_size = [&](const Runs& runs) {
    return node.columns()[runs.column].categorical && runs.count > 2 ? runs.count : runs.count - 1;
  };
  const auto suits_dense = [&](const Runs& runs) {
    return dense_size(runs) <= std::min(kMostDenseLanes, width / 2);
  };
  const bool use_dense = std::count_if(columns.begin(), columns.end(), suits_dense) >= 2;
  double saved = 0;
  for (Runs& runs : columns) {
    if (use_dense && suits_dense(runs)) runs.form = Form::dense;
    runs.skips = runs.form != Form::dense &&
                 (runs.count == 2 || runs.share > tuning::dp::kShareWorthSkipping);
    if (runs.skips) saved += runs.count == 2 ? runs.share : 2 * runs.share - 1;
  }
  for (Runs& runs : columns) {
    if (runs.form == Form::dense) continue;
    runs.skips = runs.skips && saved > tuning::dp::kCostOfUnevenLists;
    runs.form = runs.count == 2 && runs.skips                                ? Form::single
                : runs.count == 2 || node.columns()[runs.column].categorical ? Form::categories
                : runs.skips                                                 ? Form::closed_chain
                                                                             : Form::open_chain;
  }
  const auto take = [&](Form form, int& next, auto lanes) {
    for (Runs& runs : columns) {
      if (runs.form == form) runs.first_lane = std::exchange(next, next + lanes(runs));
    }
  };
  const auto every_run = [](const Runs& runs) { return runs.count; };
  take(Form::dense, dense_lanes, dense_size);
  // A vector load would have to wait for single stores into the same vector.
  direct_lanes = (dense_lanes + width - 1) / width * width;
  take(Form::single, direct_lanes, [](const Runs&) { return 1; });
  take(Form::categories, direct_lanes, every_run);
  take(Form::closed_chain, chain_length, every_run);
  take(Form::open_chain, chain_length, every_run);
}

// Either side of a split serves as well as the other, which the forms use to save additions.
void Layout::Plan::place(const NodeData& node, const simd::Shape& shape, int width) {
  std::vector<std::uint32_t> link(static_cast<std::size_t>(shape.chain) * width);
  for (int lane = 0, next = 0; lane < width; ++lane) {
    for (int step = 0; step < shape.chain; ++step)
      link[next++] = (shape.direct + step) * width + lane;
  }
  first_positions.resize(node.n_bins());
  second_positions.resize(node.n_bins());
  bool climbing = true;
  for (const Runs& runs : columns) {
    if (runs.form == Form::dense) continue;
    const Column& column = node.columns()[runs.column];
    const Source first{node.bins_in(runs.column), first_positions.data()};
    const Source second{first.bins, second_positions.data()};
    if (runs.form == Form::open_chain) {
      for (int bin = column.first_bin; bin < column.end_bin(); ++bin) {
        first_positions[bin] = link[runs.first_lane + run_of[bin]];
      }
      (climbing ? plus : minus).push_back(first);
      climbing = !climbing;
      continue;
    }

    for (int bin = column.first_bin; bin < column.end_bin(); ++bin) {
      const int run = run_of[bin];
      std::uint32_t& one = first_positions[bin];
      std::uint32_t& two = second_positions[bin];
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
    plus.push_back(first);
    if (runs.form == Form::closed_chain) minus.push_back(second);
    if (runs.form == Form::categories && runs.skips) plus.push_back(second);
  }
}

Layout::Layout(const NodeData& node, const RowCosts& costs, int width, Worker& worker)
    : memory_(worker.control()) {
  const auto vectors = [&](int lanes) { return (lanes + width - 1) / width; };
  Plan plan;
  plan.merge_bins(node, costs, worker);
  plan.choose_forms(node, width);
  shape_ = {vectors(plan.direct_lanes), vectors(plan.chain_length), costs.n_planes(),
            vectors(plan.dense_lanes)};
  plan.place(node, shape_, width);
  write_positions(node, plan, width, worker);
  write_masks(node, plan, width, worker);
  work_per_row_ = 4 + 2 * shape_.dense + static_cast<double>(positions_.size()) / node.size();
}

void Layout::write_positions(const NodeData& node, const Plan& plan, int width, Worker& worker) {
  const std::size_t sources = plan.plus.size() + plan.minus.size();
  const std::size_t most = sources * node.size() + 1;
  // Starts are 32 bits wide, so a larger node is beyond any memory limit.
  memory_.resize(most > UINT32_MAX ? SIZE_MAX / 2
                                   : 4 * most + node.size() * (8 + width * shape_.dense));
  positions_.resize(most);
  if (std::ranges::none_of(plan.columns, &Runs::skips))
    return write_even_positions(node, plan, worker);
  starts_.resize(2 * node.rows().size() + 1);
  starts_[0] = 0;
  std::uint32_t* out = positions_.data();
  std::uint32_t used = 0;
  const auto append = [&](const std::vector<Plan::Source>& from, std::size_t row) {
    for (const Plan::Source& source : from) {
      const std::uint32_t position = source.positions[source.bins[row]];
      out[used] = position;
      used += position != kNowhere;
    }
    return used;
  };
  for (std::size_t row = 0; row < node.rows().size(); ++row) {
    starts_[2 * row + 1] = append(plan.plus, row);
    starts_[2 * row + 2] = append(plan.minus, row);
    worker.tick(sources);
  }
  positions_.resize(used);
}

// With no value skipped, every row has a position for each column.
void Layout::write_even_positions(const NodeData& node, const Plan& plan, Worker& worker) {
  constexpr std::size_t kBlock = 256;  // rows whose positions stay in the cache
  n_plus_ = static_cast<int>(plan.plus.size());
  n_minus_ = static_cast<int>(plan.minus.size());
  const std::size_t sources = n_plus_ + n_minus_;
  for (std::size_t begin = 0; begin < node.rows().size(); begin += kBlock) {
    const std::size_t end = std::min(begin + kBlock, node.rows().size());
    std::uint32_t* out = positions_.data();
    for (const auto* list : {&plan.plus, &plan.minus}) {
      for (const auto [bins, positions] : *list) {
        for (std::size_t row = begin; row < end; ++row) out[row * sources] = positions[bins[row]];
        ++out;
      }
    }
    worker.tick(sources * kBlock);
  }
}

void Layout::write_masks(const NodeData& node, const Plan& plan, int width, Worker& worker) {
  if (shape_.dense == 0) return;
  using Pattern = std::array<std::int8_t, kMostDenseLanes>;
  struct Source {
    const std::int32_t* bins;
    int first_lane;
  };
  std::vector<Pattern> patterns(node.n_bins());
  std::vector<Source> sources;
  for (const Runs& runs : plan.columns) {
    if (runs.form != Form::dense) continue;
    const Column& column = node.columns()[runs.column];
    for (int bin = column.first_bin; bin < column.end_bin(); ++bin) {
      const int run = plan.run_of[bin];
      const int end = column.categorical && runs.count > 2 ? run + 1 : runs.count - 1;
      for (int lane = run; lane < end; ++lane) patterns[bin][lane] = -1;
    }
    sources.push_back({node.bins_in(runs.column), runs.first_lane});
  }
  // A pattern is zero past its own lanes, and what it spills over is written after it.
  const std::size_t stride = static_cast<std::size_t>(shape_.dense) * width;
  masks_.assign(stride * node.size() + sizeof(Pattern), 0);
  for (std::size_t row = 0; row < node.rows().size(); ++row) {
    std::int8_t* mask = masks_.data() + row * stride;
    for (const Source& source : sources) {
      std::memcpy(mask + source.first_lane, &patterns[source.bins[row]], sizeof(Pattern));
    }
    worker.tick(sources.size());
  }
}

}  // namespace paritree
