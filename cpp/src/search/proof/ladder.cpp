#include "search/proof/ladder.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace paritree {

void Ladder::let_go() {
  search_.reset();
  coarse_.reset();
  memory_.resize(0);
}

void Ladder::climb() {
  const std::optional<Rung> rung = rungs_(proof_, n_rungs_++, spent_);
  if ((is_done_ = !rung)) return;
  given_up_at_ = spent_ + rung->allowance;
  SearchOptions options;
  options.is_rung = true;
  options.max_depth = depth_ = rung->depth;
  options.columns = rung->columns ? rung->columns : proof_.options().columns;
  options.multipliers = multipliers_.empty() ? proof_.whole().multipliers() : multipliers_;
  options.cutoff = std::min(proof_.objective(), proof_.options().cutoff.value_or(kNoCost));
  options.known_lower_bound = proof_.lower_bound();
  std::shared_ptr<const Dataset> rows = proof_.whole().rows();
  if (!rung->thresholds.empty()) {
    const Table& table = proof_.problem().table();
    memory_.resize(table.n_rows() *
                   (4 * table.n_columns() + 16 * proof_.problem().cells().partitions.size()));
    coarse_ = proof_.problem().with_thresholds(rung->thresholds);
    runtime_.control.add_work(static_cast<Work>(memory_.bytes() / 4));
  }
  if (coarse_ || rung->columns || (rows && rows->is_sketch())) rows.reset();
  search_.emplace(coarse_ ? *coarse_ : proof_.problem(), options, runtime_, std::move(rows));
  search_->begin(proof_.constraints());
}

void Ladder::take_turn() {
  const Work start = runtime_.control.work();
  const Halt halt = run_until_halt([&] {
    if (!search_) climb();
    if (!search_) return;
    search_->cut_off(proof_.objective());
    search_->take_turn();
  });
  spent_ += runtime_.control.work() - start;
  if (search_) {
    const Found found = search_->best();
    proof_.offer(found);
    if (search_->is_done() && !found.tree.empty()) {
      multipliers_ = search_->whole().multipliers();
      if (search_->whole().depth() == proof_.whole().depth()) proof_.whole().suggest(multipliers_);
    }
    if (search_->is_done() || spent_ > given_up_at_) let_go();
  }
  // The proof needs the memory more.
  if (halt == Halt::memory || !runtime_.control.has_room()) is_done_ = true, let_go();
  if (halt == Halt::limit) throw Stopped{};
}

std::optional<Rung> lower_depths(ColumnSearch& proof, int number, Work) {
  if (number + 1 >= std::min(proof.whole().depth(), kMaxDepth)) return std::nullopt;
  return Rung{number + 1};
}

std::optional<Rung> coarse_grids(ColumnSearch& proof, int number, Work) {
  const Table& table = proof.problem().table();
  Rung rung{3 + number};
  if (rung.depth > std::min(proof.whole().depth(), kMaxDepth)) return std::nullopt;
  double n_values = 0, n_kept = 0;
  for (const int column : proof.columns()) {
    const auto values = static_cast<double>(table.column(column).values.size());
    const std::optional<Thresholds> grid = quantile_grid(proof.problem(), column);
    if (grid) rung.thresholds[column] = *grid;
    n_values += values - 1;
    n_kept += grid ? static_cast<double>(grid->listed.size()) : values - 1;
  }
  return n_kept < tuning::kDensestGrid * n_values ? std::optional(rung) : std::nullopt;
}

std::optional<Rung> neighbourhoods(ColumnSearch& proof, int number, Work spent) {
  std::mt19937_64 random(number);
  const Tree best = proof.best().tree;
  const std::vector<int> all = proof.columns();
  std::vector<int> columns = best.empty() ? std::vector<int>() : columns_of(best);
  // Under a budget a column of the best tree may have to make room. It does so anyway at times.
  if (!columns.empty() && random() % 2) columns.erase(columns.begin() + random() % columns.size());
  for (int more = 1 + (columns.size() < 2); more > 0 && !all.empty(); --more)
    columns.push_back(all[random() % all.size()]);
  std::ranges::sort(columns);
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());

  Rung rung{
      proof.whole().depth(), {}, columns, std::max(tuning::kLeastNeighbourhoodWork, spent / 2)};
  const double reach = std::pow(0.25, number % 4) / tuning::kGridBins;
  for (const int column : columns) {
    if (const auto grid = quantile_grid(proof.problem(), column, best, reach))
      rung.thresholds[column] = *grid;
  }
  return rung;
}

}  // namespace paritree
