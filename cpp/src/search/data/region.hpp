#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "search/data/node_data.hpp"

namespace paritree {

// The rows that reach a node, as a list into an ancestor's data. They get a copy of their own only
// once they are a small part of it, so a walk down a large table takes little memory.
class Region {
 public:
  explicit Region(const NodeData& node);

  // Bins are this node's, and the members are its indices.
  const NodeData& node() const { return *node_; }
  std::span<const std::int32_t> members() const { return members_; }
  bool is_whole() const { return std::ssize(members_) == node_->size(); }
  std::vector<std::int32_t> rows() const;  // ids in the dataset

  // One side of a split. It may be empty, and must not outlive this region.
  Region side(int bin, Side side) const;
  // Makes node() hold these rows alone, which changes the bins.
  void copy(Worker& worker);
  // The same, where searching the ancestor's bins would cost more than the copy.
  void copy_if_sparse(Worker& worker);

 private:
  Region(const NodeData& node, Path path) : node_(&node), path_(std::move(path)) {}

  const NodeData* node_;
  std::unique_ptr<NodeData> own_;
  std::vector<std::int32_t> members_;
  Path path_;
};

}  // namespace paritree
