#include "search/enumerate/matcher.hpp"

#include <algorithm>

namespace paritree {
namespace {

using Coordinate = Axes::Coordinate;

// The first two nodes are the value of a split, and the match's extra value.
constexpr std::int32_t kSplit = 0;
constexpr std::int32_t kExtra = 1;

}  // namespace

Matcher::Matcher(const ConstraintBasis& basis, const Dataset& dataset,
                 const std::vector<Cost>& split, std::vector<Multipliers> guides, Worker& worker)
    : basis_(basis),
      dataset_(dataset),
      split_(split),
      guides_(std::move(guides)),
      worker_(worker),
      memory_(worker.control()),
      sum_(split.size()) {}

std::optional<Cost> Matcher::best_sum(Sets sets, const Cost* extra, RelaxedCost budget, Cost limit,
                                      const Filter& accepts) {
  accepts_ = accepts ? &accepts : nullptr;
  wants_best_ = true;
  return match(sets, extra, budget, limit);
}

bool Matcher::has_sum(Sets sets, const Cost* extra, RelaxedCost budget, Cost limit) {
  accepts_ = nullptr;
  wants_best_ = false;
  return match(sets, extra, budget, limit).has_value();
}

std::optional<Cost> Matcher::match(Sets sets, const Cost* extra, RelaxedCost budget, Cost limit) {
  limit_ = limit;
  best_.reset();
  RelaxedCost cheapest = relaxed_cost(extra);
  for (const ParetoPtr& set : sets) {
    if (set->empty()) return std::nullopt;
    cheapest += set->cheapest();  // it may be below 0
  }
  if (cheapest > budget) return std::nullopt;
  const ParetoSet &a = **sets.begin(), &b = **std::rbegin(sets);
  if (sets.size() == 2 && a.sums().empty() && b.sums().empty() &&
      affordable_pairs(a, b, budget - relaxed_cost(extra)) <=
          tuning::kPairsPerValue * (a.size() + b.size())) {
    try_all_pairs(a, b, extra, budget);
    return best_;
  }

  if (!axes_) {
    axes_.emplace(basis_, dataset_, guides_);
    add({.kind = Node::value, .listed = split_.data()});
    add({.kind = Node::value, .listed = split_.data()});
    branches_.resize(1);
  }
  axes_->limit_objective(limit);
  nodes_[kExtra].listed = extra;
  axes_->place(extra, corner(kExtra));
  Branch& all = branches_[0];
  all.parts.clear();
  for (const ParetoPtr& set : sets) all.parts.push_back(node_of(set));
  all.parts.push_back(kExtra);
  all.corner.assign(axes_->size(), 0);
  for (const Id part : all.parts)
    std::transform(all.corner.begin(), all.corner.end(), corner(part), all.corner.begin(),
                   std::plus());
  std::vector<Coordinate> room(axes_->size(), 0);
  room[axes_->leading()] = axes_->limits()[axes_->leading()] - all.corner[axes_->leading()];
  room_ = axes_->length(room.data());
  if (fits(all, kExtra, kExtra)) search(0);
  return best_;
}

void Matcher::try_all_pairs(const ParetoSet& a, const ParetoSet& b, const Cost* extra,
                            RelaxedCost budget) {
  for (std::size_t i = 0; i < a.size() && limit_ >= 0; ++i) {
    const RelaxedCost left = budget - relaxed_cost(extra) - relaxed_cost(a[i]);
    std::size_t j = 0;
    for (; j < b.size() && relaxed_cost(b[j]) <= left; ++j) {
      if (a[i][kObjective] + b[j][kObjective] + extra[kObjective] > limit_) continue;
      for (std::size_t k = 0; k < sum_.size(); ++k) sum_[k] = a[i][k] + b[j][k] + extra[k];
      consider(i, j);
    }
    worker_.tick(j + 1);
  }
}

// The exact test of sum_. Once any will do, a limit below 0 ends the match.
void Matcher::consider(std::size_t first, std::size_t second) {
  worker_.tick(basis_.n_constraints());
  if (sum_[kObjective] > limit_ || !basis_.allow(sum_.data() + kActivity)) return;
  if (accepts_ && !(*accepts_)(first, second)) return;
  best_ = sum_[kObjective];
  limit_ = wants_best_ ? *best_ - 1 : -1;
  if (axes_) axes_->limit_objective(limit_);
}

Matcher::Id Matcher::add(Node node) {
  const std::size_t bytes = corners_.size() * sizeof(Coordinate) + nodes_.size() * sizeof(Node);
  if (2 * bytes > memory_.bytes()) reserve_set(memory_, 2 * bytes, worker_);
  const auto id = static_cast<Id>(nodes_.size());

  nodes_.push_back(node);
  corners_.resize(corners_.size() + axes_->size());
  if (node.kind == Node::value) axes_->place(node.listed, corner(id));
  worker_.tick(4 * axes_->size());
  return id;
}

Matcher::Id Matcher::node_of(const ParetoPtr& set) {
  if (const auto known = known_.find(set); known != known_.end()) return known->second;
  std::vector<Id> members;
  for (std::size_t index = 0; index < set->size(); ++index) {
    members.push_back(
        add({.kind = Node::value, .first = static_cast<Id>(index), .listed = (*set)[index]}));
  }
  for (const auto& [left, right] : set->sums()) {
    const Id a = node_of(left);
    members.push_back(sum_of(a, node_of(right)));
  }
  const auto begin = static_cast<std::int32_t>(members_.size());
  members_.insert(members_.end(), members.begin(), members.end());
  return known_[set] = group_of(begin, static_cast<std::int32_t>(members_.size()));
}

Matcher::Id Matcher::sum_of(Id a, Id b) {
  const Id id = add({Node::sum, a, b});
  Coordinate* sum = corner(id);
  const Coordinate *first = corner(a), *second = corner(b), *split = corner(kSplit);
  for (std::size_t k = 0, n = axes_->size(); k < n; ++k) sum[k] = first[k] + second[k] + split[k];
  return id;
}

// Appends a node, in pieces that are each no looser than `most`.
void Matcher::append_pieces(Id id, float most, std::vector<Id>& pieces) {
  if (nodes_[id].kind != Node::sum) return pieces.push_back(id);
  Id loose = nodes_[id].first, other = nodes_[id].second;
  for (const Id part : {loose, other}) {
    if (nodes_[part].kind == Node::group) halve(part);
  }
  if (nodes_[other].rise > nodes_[loose].rise) std::swap(loose, other);
  const Node part = nodes_[loose];
  if (part.rise <= most) return pieces.push_back(id);
  for (const Id half : {part.first, part.second}) append_pieces(sum_of(half, other), most, pieces);
}

std::vector<Coordinate> Matcher::spread_of(Id group) {
  std::vector<Coordinate> spread(axes_->size(), 0);
  const Coordinate* least = corner(group);
  for (std::int32_t i = nodes_[group].first; i < nodes_[group].second; ++i) {
    const Coordinate* own = corner(members_[i]);
    for (std::size_t k = 0; k < spread.size(); ++k)
      spread[k] = std::max(spread[k], own[k] - least[k]);
  }
  return spread;
}

Matcher::Id Matcher::group_of(std::int32_t begin, std::int32_t end) {
  if (end - begin == 1) return members_[begin];
  const Id id = add({Node::group, begin, end});
  const std::size_t n_axes = axes_->size();
  Coordinate* least = corner(id);
  std::copy_n(corner(members_[begin]), n_axes, least);
  for (std::int32_t i = begin + 1; i < end; ++i) {
    const Coordinate* own = corner(members_[i]);
    for (std::size_t k = 0; k < n_axes; ++k) least[k] = std::min(least[k], own[k]);
  }
  worker_.tick((end - begin) * n_axes);
  return id;
}

// Across the middle of the axis along which the members lie farthest apart. A sum that spans much
// of the group would keep both halves loose, so it is first cut into pieces.
void Matcher::halve(Id id) {
  const std::size_t n_axes = axes_->size();
  std::vector<Coordinate> spread = spread_of(id);
  std::vector<Id> pieces;
  const float most = tuning::kLoosestPiece * std::max(axes_->length(spread.data()), room_);
  for (std::int32_t i = nodes_[id].first; i < nodes_[id].second; ++i)
    append_pieces(members_[i], most, pieces);
  if (std::ssize(pieces) > nodes_[id].second - nodes_[id].first) {
    nodes_[id].first = static_cast<std::int32_t>(members_.size());
    members_.insert(members_.end(), pieces.begin(), pieces.end());
    nodes_[id].second = static_cast<std::int32_t>(members_.size());
    spread = spread_of(id);
  }
  const std::int32_t begin = nodes_[id].first, end = nodes_[id].second;
  const Coordinate* least = corner(id);
  const std::size_t axis = axes_->widest(spread.data());
  const Coordinate middle = least[axis] + spread[axis] / 2;
  auto cut = static_cast<std::int32_t>(
      std::partition(members_.begin() + begin, members_.begin() + end,
                     [&](Id member) { return corner(member)[axis] <= middle; }) -
      members_.begin());
  if (cut == begin || cut == end) cut = (begin + end) / 2;
  Id first = group_of(begin, cut), second = group_of(cut, end);
  if (corner(second)[axes_->leading()] < corner(first)[axes_->leading()]) std::swap(first, second);
  for (std::size_t k = 0; k < n_axes; ++k)
    spread[k] = std::max(corner(first)[k], corner(second)[k]) - corner(id)[k];
  nodes_[id] = {Node::halved, first, second, axes_->length(spread.data())};
}

bool Matcher::fits(const Branch& branch, Id whole, Id half) {
  const Coordinate *sum = branch.corner.data(), *out = corner(whole), *in = corner(half);
  const Coordinate* limits = axes_->limits();
  Coordinate signs = 0;
  for (std::size_t k = 0, n = axes_->size(); k < n; ++k)
    signs |= limits[k] - (sum[k] - out[k] + in[k]);
  return signs >= 0;
}

void Matcher::replace(Branch& branch, std::size_t part, Id half) {
  const Coordinate *out = corner(branch.parts[part]), *in = corner(half);
  Coordinate* sum = branch.corner.data();
  for (std::size_t k = 0, n = axes_->size(); k < n; ++k) sum[k] += in[k] - out[k];
  branch.parts[part] = half;
}

// A part of which only one half fits shrinks to it. Then the part that is the loosest is branched
// on.
void Matcher::search(std::size_t level) {
  Branch& branch = branches_[level];

  std::optional<std::size_t> loosest;
  for (std::size_t part = 0; part < branch.parts.size();) {
    const Id id = branch.parts[part];
    if (nodes_[id].kind == Node::group) halve(id);
    const Node node = nodes_[id];
    if (node.kind == Node::value) {
      ++part;
    } else if (node.kind == Node::sum) {
      branch.parts[part] = node.first;
      branch.parts.insert(branch.parts.end(), {node.second, kSplit});
    } else {
      worker_.tick(16 + axes_->size());
      const bool first = fits(branch, id, node.first), second = fits(branch, id, node.second);
      if (!first && !second) return;
      if (first != second) {
        replace(branch, part, first ? node.first : node.second);
        continue;
      }
      if (!loosest || node.rise > nodes_[branch.parts[*loosest]].rise) loosest = part;
      ++part;
    }
  }
  if (!loosest) {
    std::fill(sum_.begin(), sum_.end(), 0);
    for (const Id part : branch.parts)
      std::transform(sum_.begin(), sum_.end(), nodes_[part].listed, sum_.begin(), std::plus());
    return consider(nodes_[branch.parts[0]].first, nodes_[branch.parts[1]].first);
  }
  if (branches_.size() == level + 1) branches_.emplace_back();
  const Id id = branch.parts[*loosest];
  for (const Id half : {nodes_[id].first, nodes_[id].second}) {
    if (limit_ < 0 || !fits(branch, id, half)) continue;
    replace(branches_[level + 1] = branch, *loosest, half);
    search(level + 1);
  }
}

}  // namespace paritree
