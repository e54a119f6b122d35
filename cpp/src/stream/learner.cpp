#include "stream/learner.hpp"

#include <cstring>
#include <stdexcept>
#include <utility>

#include "stream/appraisal.hpp"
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

// Writes both counts, so that no address has to wait for the decision.
void tally(std::int64_t* by_decision, bool decision) {
  by_decision[0] += !decision;
  by_decision[1] += decision;
}

// By their bits, so that gaps are equal.
template <typename T>
bool same(const std::vector<T>& one, const std::vector<T>& other) {
  return one.size() == other.size() &&
         (one.empty() || std::memcmp(one.data(), other.data(), one.size() * sizeof(T)) == 0);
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

Precision Learner::State::precision(const Answers& answers) const {
  return answers.probabilities || tree.options().is_controlled() ? Precision::kExact
                                                                 : Precision::kSide;
}

void Learner::State::extend_controller(std::size_t groups) {
  controller.extend(tree.features(), groups, tree.options());
  outcomes.resize(groups);
  tree.reserve(static_cast<std::int64_t>(controller.group_model.bytes()));
}

inline Verdict Learner::State::decide(const Row& row, double probability, int group,
                                      Guess& guessed) const {
  if (!tree.options().is_controlled()) return {probability > 0.5, probability > 0.5};
  return controller.decide(row, probability, group, tree.options(), guessed);
}

inline bool Learner::State::settle(const Row& row, double probability, int group) {
  const Options& options = tree.options();
  const Verdict verdict = decide(row, probability, group, guess);
  controller.ledger.count(group, verdict.decision, options.kept());
  if (options.is_controlled())
    controller.adapt(row, probability, group, verdict.proposed, options, guess);
  tally(outcomes[group].decided.data(), verdict.decision);
  return verdict.decision;
}

inline void Learner::State::learn(Node& node, const Row& row, int label, int group,
                                  const Estimate& estimated) {
  if (static_cast<std::size_t>(group) >= tree.features().groups()) tree.admit_group(group);
  tree.learn(node, row, label, group, estimated);
  if (++rows % kRowsBetweenReviews == 0) tree.review_memory();
  ++revision;
}

template <bool kDecides, bool kLearns>
void Learner::State::take(const Rows& batch, const Answers& answers,
                          const std::uint8_t* decisions) {
  if (batch.count == 0) return;
  const Options& options = tree.options();
  const Features& features = tree.features();
  if (kLearns) check_labels(batch);
  if (options.max_disparity) require_groups(batch);
  check_decisions(decisions, batch.count);
  check_columns(batch, features.kinds());
  tree.widen(batch.columns.size());
  ++revision;

  const Precision needed = precision(answers);
  std::array<Node*, Block::kMaxRows> nodes;
  for (std::size_t index = 0; index < batch.count;) {
    features.read(batch, index, batch.count, block);
    features.stop_at_news(batch, index, block);
    tree.route(block, nodes);
    // A replacement frees nodes that the later rows were routed to.
    const std::int64_t replacements = tree.replacements;
    const std::size_t count = block.count;
    for (std::size_t at = 0; at < count && tree.replacements == replacements; ++at, ++index) {
      const int group = batch.groups ? batch.groups[index] : 0;
      Row row = block.row(at);
      Node& node = tree.descend(*nodes[at], row);  // the leaf may have split since
      node.leaf->estimate(row, options.leaf, needed, estimate);
      const double probability = estimate.probability;
      // After the estimate, since making room can rest the leaf and the group must not decide.
      if (static_cast<std::size_t>(group) >= outcomes.size()) extend_controller(group + 1);
      const int label = kLearns ? batch.labels[index] : 0;
      const bool is_news = block.ends_with_news && at + 1 == count;
      // The controller reads nothing of the tree, so learning can fill the wait for the estimate.
      if (kLearns && !is_news) learn(node, row, label, group, estimate);
      const bool decision =
          kDecides ? settle(row, probability, group) : decisions && decisions[index];
      if (kLearns && (kDecides || decisions)) tally(&outcomes[group].scored[2 * label], decision);

      if (is_news) {
        // No split knows the new values, so the row's leaf stays the same.
        tree.admit(batch, index);
        extend_controller(outcomes.size());
        features.read(batch, index, index + 1, block);
        row = block.row(0);
        node.leaf->estimate(row, options.leaf, needed, estimate);
        if (kLearns) learn(node, row, label, group, estimate);
      }
      write(answers, index, decision, probability, tree.nodes());
    }
  }
}

void Learner::decide(const Rows& rows, const Answers& answers) {
  state_->take<true, false>(rows, answers, nullptr);
}

void Learner::observe(const Rows& rows, const std::uint8_t* decisions) {
  state_->take<false, true>(rows, {}, decisions);
}

void Learner::learn(const Rows& rows, const Answers& answers) {
  state_->take<true, true>(rows, answers, nullptr);
}

void Learner::predict(const Rows& rows, const Answers& answers) const {
  if (rows.count == 0) return;
  const Tree& tree = state_->tree;
  const Options& options = tree.options();
  const bool by_group = answers.decisions && options.bounds_by(ControlBy::kGroup);
  if (by_group) require_groups(rows);
  check_columns(rows, tree.features().kinds());

  const Precision needed = state_->precision(answers);
  Guess guess;
  Block block;
  Estimate estimate;
  std::array<Node*, Block::kMaxRows> nodes;
  for (std::size_t start = 0; start < rows.count; start += block.count) {
    tree.features().read(rows, start, rows.count, block);
    tree.route(block, nodes);
    for (std::size_t at = 0; at < block.count; ++at) {
      const Leaf& leaf = *nodes[at]->leaf;
      leaf.estimate(block.row(at), options.leaf, needed, estimate);
      const int group = by_group ? rows.groups[start + at] : 0;
      const bool decision =
          answers.decisions &&
          state_->decide(block.row(at), estimate.probability, group, guess).decision;
      write(answers, start + at, decision, estimate.probability, tree.nodes());
    }
  }
}

void Learner::appraise(const Record& record, bool exactly, Appraisal& appraisal) const {
  const Tree& tree = state_->tree;
  const Precision needed = exactly ? Precision::kExact : state_->precision({});
  if (appraisal.revision == state_->revision && appraisal.precision >= needed &&
      same(appraisal.record.numbers, record.numbers) &&
      same(appraisal.record.codes, record.codes)) {
    return;
  }
  if (record.numbers.size() < columns()) throw std::invalid_argument("The row lacks some columns.");
  appraisal.record = record;
  appraisal.known = tree.features().read(record, appraisal.block);
  const Row row = appraisal.block.row(0);
  appraisal.node = &tree.descend(tree.root(), row);
  appraisal.node->leaf->estimate(row, tree.options().leaf, needed, appraisal.estimate);
  appraisal.precision = needed;
  appraisal.revision = state_->revision;
}

bool Learner::take(const Record& record, std::uint8_t group, std::optional<std::uint8_t> label,
                   bool decides, Appraisal& appraisal) {
  appraise(record, false, appraisal);
  if (!appraisal.known || group >= state_->outcomes.size())
    return take_as_batch(*this, record, group, label, decides);
  const Row row = appraisal.block.row(0);
  const bool decision = decides && state_->settle(row, appraisal.estimate.probability, group);
  if (decides && label) tally(&state_->outcomes[group].scored[2 * *label], decision);
  if (label) state_->learn(*appraisal.node, row, *label, group, appraisal.estimate);
  return decision;
}

bool Learner::predict(const Record& record, std::uint8_t group, Appraisal& appraisal) const {
  appraise(record, false, appraisal);
  return state_
      ->decide(appraisal.block.row(0), appraisal.estimate.probability, group, appraisal.guess)
      .decision;
}

double Learner::probability(const Record& record, Appraisal& appraisal) const {
  appraise(record, true, appraisal);
  return appraisal.estimate.probability;
}

Summary Learner::summary() const {
  const Tree& tree = state_->tree;
  Summary summary;
  summary.rows = state_->rows;
  summary.nodes = tree.nodes();
  summary.replacements = tree.replacements;
  summary.bytes = tree.bytes();
  summary.outcomes = state_->outcomes;
  summary.disparity = state_->controller.ledger.disparity();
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
      node->leaf->counts.by_label().store(view.counts);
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
