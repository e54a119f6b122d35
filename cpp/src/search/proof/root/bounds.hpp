#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "search/heuristics/incumbent.hpp"
#include "search/search.hpp"

namespace paritree {

// The splits that a job is for: one of them, or all, as far as they could reach `target`.
struct Scope {
  Cost target = kNoCost;
  int only = -1;
};

// For each root split, a lower bound on the objective of the feasible trees that start with it.
// Threads may raise different splits' bounds at once, and read any.
class RootBounds {
 public:
  RootBounds(const Dataset& dataset, int depth, const Runtime& runtime);

  // Only a share of the splits, if one is given, is searched from now on.
  void serve(const Incumbent& incumbent, std::optional<SplitRange> share);
  void give_up_from(int bin) { end_ = std::clamp<int>(bin, first_, end_); }
  SplitRange covered() const { return {first_, end_}; }
  bool covers_all() const { return first_ == 0 && end_ == std::ssize(bounds_); }
  bool covers(int bin, Scope scope) const {
    return bin >= first_ && bin < end_ && (scope.only < 0 || bin == scope.only);
  }

  Cost operator[](int bin) const { return std::max<Cost>(floor_, bounds_[bin]); }
  std::vector<Cost> all() const;
  Cost least() const;
  void raise(int bin, Cost bound, const char* step);
  void raise(int first_bin, std::span<const Cost> bounds);  // on trust
  void raise_floor(Cost floor);

  // The highest objective at which a tree with this split is wanted.
  Cost limit(int bin, Scope scope) const {
    return covers(bin, scope) ? std::min(scope.target, incumbent_->limit(depth_, bin)) : -1;
  }
  bool is_open(int bin, Scope scope) const { return (*this)[bin] <= limit(bin, scope); }
  std::vector<int> open_bins(Scope scope) const;
  bool has_open(Scope scope) const;
  Cost least_open(Scope scope) const;
  bool is_proved() const;  // that no covered tree beats the incumbent

 private:
  const Runtime& runtime_;
  int depth_;
  const Incumbent* incumbent_ = nullptr;
  int first_ = 0;
  std::atomic<int> end_ = 0;
  std::vector<std::atomic<Cost>> bounds_;
  std::atomic<Cost> floor_ = 0;
};

}  // namespace paritree
