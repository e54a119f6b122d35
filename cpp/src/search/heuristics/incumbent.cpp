#include "search/heuristics/incumbent.hpp"

#include <algorithm>

#include "search/enumerate/sieve.hpp"

namespace paritree {

bool Incumbent::is_feasible(const Candidate& candidate) const {
  const TreeSpace& space = dataset_.space();
  return space.allows_leaf(candidate.smallest_leaf) &&
         basis_.allow(basis_.activity(candidate.selected).data()) &&
         (space.monotone.is_empty() || space.monotone.holds(dataset_.to_tree(candidate.tree))) &&
         (!keeps_column_budgets(dataset_) ||
          space.affords(columns_of(dataset_.to_tree(candidate.tree))));
}

bool Incumbent::offer(CandidatePtr candidate, bool replace_equal) {
  if (candidate->objective > objective_ || !is_feasible(*candidate)) return false;
  const std::pair key(candidate->objective,
                      rank_of(candidate->tree.depth(), root_bin(candidate->tree)));
  const TreeSpace& space = dataset_.space();
  const bool overspends = !space.column_budgets.empty() &&
                          !space.affords(columns_of(dataset_.to_tree(candidate->tree)));
  const std::lock_guard lock(mutex_);
  const std::pair held(objective_.load(), rank_.load());
  if (key > held || (key == held && !replace_equal)) return false;
  if (key <= overspent_key_) {
    overspent_ = overspends ? candidate : nullptr;
    overspent_key_ = key;
  }
  if (overspends) return false;
  best_ = std::move(candidate);
  rank_ = key.second;
  objective_ = key.first;
  return key.first < held.first;
}

bool Incumbent::cut_off(Cost cutoff) {
  if (cutoff >= objective_) return false;
  if (cutoff <= overspent_key_.first) overspent_ = nullptr;
  best_ = nullptr;
  rank_ = -1;
  objective_ = cutoff;
  return true;
}

bool Incumbent::submit(Candidate candidate) {
  const auto shared = std::make_shared<const Candidate>(std::move(candidate));
  const auto is_same = [&](const CandidatePtr& other) {
    return other->objective == shared->objective && other->selected == shared->selected &&
           root_bin(other->tree) == root_bin(shared->tree);
  };
  const std::size_t room = room_for(shared->tree);
  {
    const std::lock_guard lock(mutex_);
    if (!shared->tree.is_split()) {
      if (std::none_of(constants_.begin(), constants_.end(), is_same)) constants_.push_back(shared);
    } else {
      std::erase_if(recent_, is_same);
      recent_.push_back(shared);
      while (recent_.size() > room) recent_.pop_front();
    }
  }
  return offer(shared);
}

CandidatePtr Incumbent::best() const {
  const std::lock_guard lock(mutex_);
  return best_;
}

CandidatePtr Incumbent::overspent() const {
  const std::lock_guard lock(mutex_);
  return overspent_;
}

std::vector<CandidatePtr> Incumbent::pool() const {
  const std::lock_guard lock(mutex_);
  std::vector<CandidatePtr> pool = constants_;
  pool.insert(pool.end(), recent_.begin(), recent_.end());
  if (best_) pool.push_back(best_);
  return pool;
}

}  // namespace paritree
