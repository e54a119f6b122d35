#include "stream/learner.hpp"

#include <utility>

#include "stream/state.hpp"

namespace paritree::stream {
namespace {

constexpr std::int64_t kRowsBetweenReviews = 1 << 16;

// The code of the category that each branch of a categorical split was made for.
std::vector<std::int32_t> branch_codes(const Node& node, const Features& features) {
  const Split& split = node.split;
  std::vector<std::int32_t> codes(node.children.size());
  if (!split.categorical) return codes;
  const auto& slots = features.categorical()[split.feature].slots;
  for (std::size_t rank = 0; rank < split.branch_of_rank.size(); ++rank) {
    codes[split.branch_of_rank[rank]] = features.slots()[slots[rank]].code;
  }
  codes[split.fallback] = features.slots()[slots[split.fallback_rank]].code;
  return codes;
}

}  // namespace

Learner::Learner(const Options& options) {
  validate(options);
  state_ = std::make_unique<State>(Tree(options));
}

Learner::Learner(Learner&&) noexcept = default;
Learner& Learner::operator=(Learner&&) noexcept = default;
Learner::~Learner() = default;

const Options& Learner::options() const { return state_->tree.options(); }
std::size_t Learner::columns() const { return state_->tree.features().kinds().size(); }
std::int64_t Learner::size() const { return state_->tree.nodes(); }

std::size_t Learner::State::learn_some(const Rows& batch, std::size_t start,
                                       const Answers& answers) {
  const Options& options = tree.options();
  const Features& features = tree.features();
  features.read(batch, start, batch.count, block);
  features.stop_at_news(batch, start, block);
  std::array<Node*, Block::kMaxRows> nodes;
  tree.route(block, nodes);

  // A replacement frees nodes that the later rows were routed to.
  const std::int64_t replacements = tree.replacements;
  const std::size_t count = block.count;
  std::size_t at = 0;
  for (; at < count && tree.replacements == replacements; ++at) {
    const std::size_t index = start + at;
    const int label = batch.labels[index];
    const int group = batch.groups ? batch.groups[index] : 0;
    Row row = block.row(at);
    Node& node = tree.descend(*nodes[at], row);  // the leaf may have split since
    node.leaf->estimate(row, options.leaf, estimate);
    const double probability = estimate.probability;
    const bool decision = controller.decide(probability, *node.leaf, group, options);
    controller.count(group, decision, options);
    ++outcomes[4 * group + 2 * label + decision];

    if (block.ends_with_news && at + 1 == count) {
      // No split knows the new values, so the row's leaf stays the same.
      tree.admit(batch, index);
      features.read(batch, index, index + 1, block);
      row = block.row(0);
      node.leaf->estimate(row, options.leaf, estimate);
    }
    tree.learn(node, row, label, group, estimate);
    if (++rows % kRowsBetweenReviews == 0) tree.review_memory();
    write(answers, index, decision, probability, tree.nodes());
  }
  return at;
}

void Learner::learn(const Rows& rows, const Answers& answers) {
  if (rows.count == 0) return;
  check_labels(rows);
  check_groups(rows, options().max_disparity.has_value());
  check_columns(rows, state_->tree.features().kinds());
  state_->tree.widen(rows.columns.size());
  for (std::size_t start = 0; start < rows.count;)
    start += state_->learn_some(rows, start, answers);
}

void Learner::predict(const Rows& rows, const Answers& answers) const {
  if (rows.count == 0) return;
  const Tree& tree = state_->tree;
  const Options& options = tree.options();
  const bool by_group =
      answers.decisions && options.max_disparity && options.control == ControlBy::kGroup;
  if (by_group) check_groups(rows, true);
  check_columns(rows, tree.features().kinds());

  Block block;
  Estimate estimate;
  std::array<Node*, Block::kMaxRows> nodes;
  for (std::size_t start = 0; start < rows.count; start += block.count) {
    tree.features().read(rows, start, rows.count, block);
    tree.route(block, nodes);
    for (std::size_t at = 0; at < block.count; ++at) {
      const Leaf& leaf = *nodes[at]->leaf;
      leaf.estimate(block.row(at), options.leaf, estimate);
      const int group = by_group ? rows.groups[start + at] : 0;
      const bool decision = state_->controller.decide(estimate.probability, leaf, group, options);
      write(answers, start + at, decision, estimate.probability, tree.nodes());
    }
  }
}

Summary Learner::summary() const {
  const Tree& tree = state_->tree;
  Summary summary;
  summary.rows = state_->rows;
  summary.columns = static_cast<std::int64_t>(columns());
  summary.nodes = tree.nodes();
  summary.replacements = tree.replacements;
  summary.bytes = tree.bytes();
  summary.outcomes = state_->outcomes;
  summary.gap = state_->controller.gap();
  walk(tree.root(), [&](const Node& node, bool in_rival) {
    if (in_rival || !node.leaf) return;
    ++summary.leaves;
    summary.resting_leaves += !node.leaf->statistics;
  });
  return summary;
}

std::vector<NodeView> Learner::nodes() const {
  const Features& features = state_->tree.features();
  std::vector<NodeView> views;
  std::vector<std::pair<const Node*, NodeView>> pending{{&state_->tree.root(), {}}};
  while (!pending.empty()) {
    auto [node, view] = pending.back();
    pending.pop_back();
    const Split& split = node->split;
    if (node->leaf) {
      view.counts = node->leaf->counts.at;
    } else {
      view.categorical = split.categorical;
      view.column = split.categorical ? features.categorical()[split.feature].column
                                      : features.numeric()[split.feature];
      view.threshold = split.threshold;
      const std::vector<std::int32_t> codes = branch_codes(*node, features);
      for (std::size_t branch = codes.size(); branch-- > 0;) {
        NodeView child;
        child.parent = static_cast<std::int64_t>(views.size());
        child.code = codes[branch];
        child.fallback = branch == split.fallback;
        pending.emplace_back(node->children[branch].get(), child);
      }
    }
    views.push_back(view);
  }
  return views;
}

}  // namespace paritree::stream
