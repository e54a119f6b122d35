// The layout of a saved Learner.
#include "stream/saving/archive.hpp"
#include "stream/saving/migration.hpp"
#include "stream/state.hpp"

namespace paritree::stream {
namespace {

constexpr Magic kMagic{'F', 'A', 'H', 'T'};
constexpr std::size_t kMaxBranches = kMaxCategories + 2;

template <typename Archive>
void transfer_cells(Archive& archive, std::span<Lanes> cells) {
  for (std::size_t label = 0; label < 2; ++label) {
    for (Lanes& group : cells) counts(archive, group[label]);
  }
}

template <typename Archive>
void transfer(Archive& archive, Gaussians& gaussian, std::size_t lane) {
  counts(archive, gaussian.rows[lane]);
  archive.real(gaussian.mean[lane], -2 * kMaxMagnitude, 2 * kMaxMagnitude);
  archive.real(gaussian.squares[lane], 0, kMaxReal);
}

template <typename Archive>
void transfer(Archive& archive, Weight& weight) {
  archive.real(weight.value, -kMaxRows, kMaxRows);
  archive.real(weight.squares, Weight{}.squares, kMaxReal);
}

template <typename Archive>
void transfer(Archive& archive, LeafStatistics& statistics, const Features& features) {
  Observers& observers = statistics.observers;
  const std::size_t groups = observers.groups();
  transfer_cells(archive, observers.counts);
  for (std::size_t feature = 0; feature < features.numeric().size(); ++feature) {
    const std::size_t lane = feature % 2;
    for (Gaussians& gaussian : observers.by_label[feature / 2]) transfer(archive, gaussian, lane);
    for (std::size_t cell = 0; cell < 2 * groups; ++cell) {
      BoundedGaussians& gaussian =
          observers.by_cell[observers.cell_index(cell % groups, cell / groups, feature / 2)];
      transfer(archive, gaussian, lane);
      archive.real(gaussian.low[lane], -kMaxMagnitude, kMaxMagnitude);
      archive.real(gaussian.high[lane], -kMaxMagnitude, kMaxMagnitude);
    }
  }
  for (std::size_t at = 0; at < observers.categories.size(); at += groups) {
    transfer_cells(archive, std::span(observers.categories).subspan(at, groups));
  }
  transfer(archive, statistics.weights.bias);
  transfer(archive, statistics.weights.prior);
  for (Weight& weight : statistics.weights.numeric) transfer(archive, weight);
  for (Weight& weight : statistics.weights.categorical) transfer(archive, weight);
  archive.real(statistics.bayes_lead, -kMaxRows, kMaxRows);
  archive.integer(statistics.since_attempt, kMaxInteger / 2);
}

template <typename Archive>
void transfer(Archive& archive, Leaf& leaf, const Features& features, LeafModel model) {
  transfer_cells(archive, leaf.counts.rows);
  counts(archive, leaf.mistakes);
  retired(archive, 2, 16);
  bool active = leaf.statistics != nullptr;
  archive.integer(active, 1);
  if (!active) return;
  if constexpr (Archive::kReads) {
    archive.expect_fields(features.groups() *
                          (features.slot_capacity() + features.numeric().size()));
    leaf.statistics = std::make_unique<LeafStatistics>();
    leaf.statistics->extend(features, model);
  }
  transfer(archive, *leaf.statistics, features);
}

template <typename Archive>
void transfer(Archive& archive, Split& split, std::size_t branches, const Features& features) {
  archive.integer(split.categorical, 1);
  archive.integer(split.feature, kMaxColumns);
  archive.integer(split.fallback, branches - 1);
  if (!split.categorical) {
    archive.require(branches == 2 && split.feature < features.numeric().size());
    archive.real(split.threshold, -kMaxMagnitude, kMaxMagnitude);
    return;
  }
  archive.require(split.feature < features.categorical().size());
  std::size_t ranks = split.branch_of_rank.size();
  archive.integer(ranks, features.categorical()[split.feature].slots.size());
  archive.require(ranks >= branches);
  if constexpr (Archive::kReads) split.branch_of_rank.resize(ranks);
  for (std::uint32_t& branch : split.branch_of_rank) archive.integer(branch, branches - 1);
  archive.integer(split.fallback_rank, ranks - 1);
}

// Nodes come in the order of walk(), and name no other node, so no input can make a cycle.
template <typename Archive>
void transfer(Archive& archive, Node& root, const Features& features, LeafModel model) {
  std::size_t promised = 1;
  walk(root, [&](Node& node, bool in_rival) {
    std::size_t branches = node.children.size();
    bool has_rival = node.rival != nullptr;
    archive.integer(branches, kMaxBranches);
    archive.integer(has_rival, in_rival ? 0 : 1);
    promised = promised - 1 + branches + has_rival;
    archive.expect_fields(8 * promised);
    counts(archive, node.alarm.rows, node.alarm.error_rate, node.alarm.excess, node.duel.rows,
           node.duel.wins, node.duel.losses);
    if constexpr (Archive::kReads) {
      node.children.resize(branches);
      for (auto& child : node.children) child = std::make_unique<Node>();
      if (has_rival) node.rival = std::make_unique<Node>();
      if (branches == 0) node.leaf = std::make_unique<Leaf>();
    }
    if (node.leaf) {
      transfer(archive, *node.leaf, features, model);
    } else {
      transfer(archive, node.split, branches, features);
    }
  });
}

template <typename Archive>
void transfer(Archive& archive, Account& account) {
  counts(archive, account.rows);
  archive.real(account.selected, 0, account.rows);
}

template <typename Archive>
void transfer(Archive& archive, GroupModel& model, std::size_t groups) {
  const std::size_t pairs = model.rows.size();
  for (std::size_t group = 0; pairs > 0 && group < groups; ++group)
    counts(archive, model.rows[group / 2][group % 2]);
  for (auto& [rows, mean, variance] : model.moments) {
    counts(archive, rows);
    archive.real(mean, -2 * kMaxMagnitude, 2 * kMaxMagnitude);
    archive.real(variance, 0, kMaxReal);
  }
  for (auto* coefficients : {&model.numeric, &model.categorical}) {
    for (std::size_t first = 0; first < coefficients->size(); first += pairs) {
      for (std::size_t group = 0; group < groups; ++group) {
        auto& [value, squares] = (*coefficients)[first + group / 2];
        archive.real(value[group % 2], -kMaxRows, kMaxRows);
        archive.real(squares[group % 2], 0, kMaxReal);
      }
    }
  }
  archive.real(model.products, -kMaxRows, kMaxRows);
  counts(archive, model.squares);
  retired(archive, 3, 1);
}

template <typename Archive>
void transfer(Archive& archive, Multipliers& multipliers) {
  const auto signed_real = [&](double& value) { archive.real(value, -kMaxRows, kMaxRows); };
  for (Multipliers::Group& group : multipliers.groups) {
    signed_real(group.multiplier);
    signed_real(group.advantage.surplus);
    retired(archive, 3, 1);
    counts(archive, group.rows, group.selected, group.deserving, group.advantage.rows);
    retired(archive, 3, 1);
  }
  signed_real(multipliers.overall);
  signed_real(multipliers.shift);
  archive.real(multipliers.mean_probability, 0, 1);
  retired(archive, 3, 1);
  if (archive.version() >= 3) counts(archive, multipliers.age);
  archive.integer(multipliers.rows, Multipliers::kRowsPerStep - 1);
}

template <typename Archive, typename State>
void transfer_totals(Archive& archive, State& state) {
  constexpr std::uint64_t kMaxCount = kMaxInteger / (8 * kMaxGroups);
  Controller& controller = state.controller;
  std::size_t groups = state.outcomes.size();
  if (archive.version() >= 2) archive.integer(groups, kMaxGroups);
  archive.require(groups >= state.tree.features().groups());
  if constexpr (Archive::kReads) {
    if (archive.version() >= 2 && state.tree.options().bounds_by(ControlBy::kLeaf)) {
      const Features& features = state.tree.features();
      archive.expect_fields(groups * (features.slot_capacity() + features.numeric().size()));
    }
    state.extend_controller(groups);
  }
  archive.integer(state.rows, kMaxInteger / 2);
  for (Outcomes& outcomes : state.outcomes) {
    for (std::int64_t& count : outcomes.scored) archive.integer(count, kMaxCount);
  }
  archive.integer(state.tree.replacements, kMaxInteger / 2);
  for (Account& account : controller.ledger.groups) transfer(archive, account);
  if (archive.version() < 2) {
    // Every decision came with its label.
    for (auto& [decided, scored] : state.outcomes)
      decided = {scored[0] + scored[2], scored[1] + scored[3]};
    start_from_version_1(controller, state.tree);
    return;
  }
  for (Outcomes& outcomes : state.outcomes) {
    for (std::int64_t& count : outcomes.decided) archive.integer(count, kMaxCount);
  }
  transfer(archive, controller.ledger.all);
  transfer(archive, controller.multipliers);
  transfer(archive, controller.group_model, controller.groups());
}

void write_features(Writer& writer, const Features& features) {
  const auto put = [&](std::size_t value) { writer.integer(value, kMaxInteger); };
  put(features.groups());
  put(features.kinds().size());
  put(features.numeric().size());
  for (const std::uint32_t column : features.numeric()) put(column);
  put(features.categorical().size());
  for (const auto& feature : features.categorical()) put(feature.column);
  put(features.slots().size() - 1);
  for (const Features::Slot& slot : std::span(features.slots()).subspan(1)) {
    put(slot.feature);
    put(static_cast<std::size_t>(slot.code + 1));
  }
}

Features read_features(Reader& reader) {
  const auto take = [&](std::size_t most) {
    std::uint32_t value = 0;
    reader.integer(value, most);
    return value;
  };
  Features features;
  if (reader.version() >= 2) features.add_groups(take(kMaxGroups));
  const std::size_t columns = take(kMaxColumns);
  features.widen(columns);
  const auto take_column = [&] {
    const std::uint32_t column = take(columns);
    reader.require(column < columns && features.kinds()[column] == Kind::kEmpty);
    return column;
  };
  for (auto left = take(columns); left > 0; --left) features.add_numeric(take_column());
  for (auto left = take(columns); left > 0; --left) features.add_categorical(take_column());
  const auto& categorical = features.categorical();
  for (auto left = take(categorical.size() * kMaxBranches); left > 0; --left) {
    const std::uint32_t feature = take(categorical.size() - 1);
    const std::uint32_t key = take(kMaxBranches - 1);
    reader.require(categorical[feature].slot_of_code[key] == kUnseenSlot &&
                   (key == 0) == categorical[feature].slots.empty());
    features.add_slot(feature, static_cast<std::int32_t>(key) - 1);
  }
  for (const auto& feature : categorical) reader.require(!feature.slots.empty());
  features.forget_opened();
  return features;
}

}  // namespace

std::vector<std::uint8_t> Learner::save() const {
  Writer writer(kMagic);
  const Tree& tree = state_->tree;
  Options options = tree.options();
  transfer(writer, options);
  write_features(writer, tree.features());
  transfer(writer, tree.root(), tree.features(), options.leaf);
  transfer_totals(writer, *state_);
  return writer.finish();
}

Learner Learner::restore(std::span<const std::uint8_t> snapshot) {
  Reader reader(kMagic, snapshot);
  Options options;
  transfer(reader, options);
  Learner learner(options);
  Features features = read_features(reader);
  auto root = std::make_unique<Node>();
  transfer(reader, *root, features, options.leaf);
  learner.state_->tree = Tree(options, std::move(features), std::move(root));
  transfer_totals(reader, *learner.state_);
  if (reader.version() < 3) count_age(learner.state_->controller, learner.state_->outcomes);
  reader.require(reader.done());
  return learner;
}

}  // namespace paritree::stream
