#include "search/data/region.hpp"

#include <numeric>

namespace paritree {

Region::Region(const NodeData& node) : node_(&node), members_(node.size()), path_(node.path()) {
  std::iota(members_.begin(), members_.end(), 0);
}

std::vector<std::int32_t> Region::rows() const {
  std::vector<std::int32_t> rows = members_;
  for (std::int32_t& row : rows) row = node_->rows()[row];
  return rows;
}

Region Region::side(int bin, Side side) const {
  const Column& column = node_->columns()[node_->column_of(bin)];
  Region part(*node_, path_.with(node_->split_at(bin), column.categorical, side));
  part.members_.resize(members_.size());
  const std::int32_t* bins = node_->bins_in(node_->column_of(bin));
  const int low = column.categorical ? bin : column.first_bin;
  std::size_t taken = 0;
  for (const std::int32_t member : members_) {
    part.members_[taken] = member;
    taken += ((bins[member] >= low) & (bins[member] <= bin)) == (side == kLeft);
  }
  part.members_.resize(taken);
  part.members_.shrink_to_fit();
  return part;
}

void Region::copy(Worker& worker) {
  own_ = std::make_unique<NodeData>(node_->subset(members_, path_, worker));
  node_ = own_.get();
  std::iota(members_.begin(), members_.end(), 0);
}

void Region::copy_if_sparse(Worker& worker) {
  if (tuning::kSparseRegion * std::ssize(members_) <= node_->size()) copy(worker);
}

}  // namespace paritree
