#include "search/proof/root/bounds.hpp"

#include "search/dp/watch.hpp"

namespace paritree {

RootBounds::RootBounds(const Dataset& dataset, int depth, const Runtime& runtime)
    : runtime_(runtime), depth_(depth), bounds_(dataset.root().n_bins()) {
  const std::vector<char> allowed = dataset.allowed_splits(dataset.root(), dataset.space());
  const Cost least = depth > 0 ? dataset.problem().split_cost() : kNoCost;
  for (std::size_t bin = 0; bin < bounds_.size(); ++bin)
    bounds_[bin].store(allowed[bin] ? least : kNoCost, std::memory_order_relaxed);
}

void RootBounds::serve(const Incumbent& incumbent, std::optional<SplitRange> share) {
  incumbent_ = &incumbent;
  first_ = share ? share->first : 0;
  end_ = share ? share->end : static_cast<int>(bounds_.size());
}

std::vector<Cost> RootBounds::all() const {
  std::vector<Cost> all(bounds_.size());
  for (int bin = 0; bin < std::ssize(all); ++bin) all[bin] = (*this)[bin];
  return all;
}

Cost RootBounds::least() const {
  Cost least = kNoCost;
  for (const std::atomic<Cost>& bound : bounds_) least = std::min(least, bound.load());
  return std::max<Cost>(least, floor_);
}

void RootBounds::raise(int bin, Cost bound, const char* step) {
  if (bound <= bounds_[bin]) return;
  if (runtime_.watch) runtime_.watch->check_root(bin, depth_, bound, step);
  bounds_[bin].store(bound, std::memory_order_release);
}

void RootBounds::raise(int first_bin, std::span<const Cost> bounds) {
  for (const Cost bound : bounds) raise(first_bin++, bound, "another search");
}

void RootBounds::raise_floor(Cost floor) {
  if (runtime_.watch) runtime_.watch->check_root(-1, depth_, floor, "the floor of all trees");
  floor_ = std::max(floor_.load(), floor);
}

std::vector<int> RootBounds::open_bins(Scope scope) const {
  std::vector<int> bins;
  for (int bin = first_; bin < end_; ++bin) {
    if (is_open(bin, scope)) bins.push_back(bin);
  }
  return bins;
}

bool RootBounds::has_open(Scope scope) const {
  int bin = first_;
  while (bin < end_ && !is_open(bin, scope)) ++bin;
  return bin < end_;
}

Cost RootBounds::least_open(Scope scope) const {
  Cost least = kNoCost;
  for (const int bin : open_bins(scope)) least = std::min(least, (*this)[bin]);
  return least;
}

bool RootBounds::is_proved() const {
  for (int bin = first_; bin < end_; ++bin) {
    if ((*this)[bin] < incumbent_->objective()) return false;
  }
  return true;
}

}  // namespace paritree
