#include "stream/ensemble.hpp"

#include <cmath>

#include "stream/saving/archive.hpp"

namespace paritree::stream {
namespace {

constexpr Magic kEnsembleMagic{'F', 'W', 'I', 'N'};

}  // namespace

Ensemble::Ensemble(const Options& options, std::int64_t window, std::int64_t trees)
    : options_(options),
      window_(static_cast<std::size_t>(window)),
      max_trees_(static_cast<std::size_t>(trees)) {
  validate(options);
  if (window < 1 || window > kMaxWindow || trees < 1 || trees > kMaxTrees) {
    throw std::invalid_argument("window must be from 1 to 1e7, and n_trees from 1 to 1000.");
  }
  if (options.is_controlled()) {
    throw std::invalid_argument("An ensemble takes no max_disparity or selection_rate.");
  }
  if (tree_options().memory_limit < kLeastMemory) {
    throw std::invalid_argument("memory_limit must be at least 0.01 megabytes for each tree.");
  }
}

Options Ensemble::tree_options() const {
  Options options = options_;
  options.memory_limit /= static_cast<double>(max_trees_);
  return options;
}

std::int64_t Ensemble::size() const {
  std::int64_t sum = 0;
  for (const Learner& tree : trees_) sum += tree.size();
  return sum;
}

void Ensemble::predict(const Rows& rows, const Answers& answers) const {
  if (rows.count == 0) return;
  check_columns(rows, kinds_);
  std::vector<double> sums(rows.count);
  std::vector<double> probabilities(rows.count);
  for (const Learner& tree : trees_) {
    tree.predict(rows, {nullptr, probabilities.data(), nullptr});
    for (std::size_t index = 0; index < rows.count; ++index) sums[index] += probabilities[index];
  }
  const std::int64_t nodes = size();
  for (std::size_t index = 0; index < rows.count; ++index) {
    const double mean = trees_.empty() ? 0.5 : sums[index] / static_cast<double>(trees_.size());
    write(answers, index, mean > 0.5, mean, nodes);
  }
}

void Ensemble::learn(const Rows& rows, const Answers& answers) {
  if (rows.count == 0) return;
  check_labels(rows);
  check_columns(rows, kinds_);
  std::vector<Column> columns;
  for (std::size_t start = 0; start < rows.count;) {
    const Rows part =
        slice(rows, start, std::min(rows.count - start, window_ - labels_.size()), columns);
    if (answers.decisions || answers.probabilities || answers.nodes)
      predict(part, from(answers, start));
    remember(part);
    start += part.count;
    if (labels_.size() < window_) continue;
    close_window();
    if (answers.nodes) answers.nodes[start - 1] = size();
  }
}

double Ensemble::probability(const Record& record, Appraisal&) const {
  std::vector<Column> columns;
  double mean = 0;
  predict({1, view(record, columns)}, {nullptr, &mean});
  return mean;
}

void Ensemble::remember(const Rows& rows) {
  kinds_.resize(rows.columns.size(), Kind::kEmpty);
  values_.resize(rows.columns.size());
  for (std::size_t at = 0; at < kinds_.size(); ++at) {
    const Column& column = rows.columns[at];
    auto& [numbers, codes] = values_[at];
    if (column.has_numbers()) kinds_[at] = Kind::kNumeric;
    if (column.has_codes()) kinds_[at] = Kind::kCategorical;
    if (kinds_[at] == Kind::kNumeric) {
      numbers.resize(labels_.size(), kMissingNumber);
      for (std::size_t row = 0; row < rows.count; ++row) numbers.push_back(number_at(column, row));
    } else if (kinds_[at] == Kind::kCategorical) {
      codes.resize(labels_.size(), kMissingCode);
      for (std::size_t row = 0; row < rows.count; ++row) codes.push_back(code_at(column, row));
    }
  }
  for (std::size_t row = 0; row < rows.count; ++row) {
    labels_.push_back(rows.labels[row]);
    groups_.push_back(rows.groups ? rows.groups[row] : 0);
  }
}

void Ensemble::close_window() {
  if (trees_.size() == max_trees_) trees_.erase(trees_.begin());
  trees_.emplace_back(tree_options());
  std::vector<Column> columns(kinds_.size());
  for (std::size_t at = 0; at < kinds_.size(); ++at) {
    if (kinds_[at] == Kind::kNumeric) columns[at].numbers = values_[at].numbers.data();
    if (kinds_[at] == Kind::kCategorical) columns[at].codes = values_[at].codes.data();
  }
  for (Learner& tree : trees_) tree.observe({window_, columns, groups_.data(), labels_.data()});
  for (Values& values : values_) values = {};
  labels_.clear();
  groups_.clear();
}

template <typename Archive, typename Self>
void Ensemble::transfer_window(Archive& archive, Self& self) {
  const auto resize = [&](auto& items, std::size_t size) {
    archive.expect_fields(size);
    if constexpr (Archive::kReads) items.resize(size);
  };
  std::size_t rows = self.labels_.size();
  std::size_t columns = self.kinds_.size();
  archive.integer(rows, self.window_ - 1);
  archive.integer(columns, kMaxColumns);
  for (auto* bits : {&self.labels_, &self.groups_}) {
    resize(*bits, rows);
    for (auto& bit : *bits) archive.integer(bit, bits == &self.labels_ ? 1 : kMaxGroups - 1);
  }
  resize(self.values_, columns);
  resize(self.kinds_, columns);
  for (std::size_t at = 0; at < columns; ++at) {
    auto& values = self.values_[at];
    archive.integer(self.kinds_[at], 2);
    resize(values.numbers, self.kinds_[at] == Kind::kNumeric ? rows : 0);
    resize(values.codes, self.kinds_[at] == Kind::kCategorical ? rows : 0);
    for (auto& number : values.numbers) {
      double saved = std::isnan(number) ? kMaxReal : number;
      archive.real(saved, -kMaxMagnitude, kMaxReal);
      if constexpr (Archive::kReads) number = saved > kMaxMagnitude ? kMissingNumber : saved;
    }
    for (auto& code : values.codes) {
      std::int32_t saved = code + 1;
      archive.integer(saved, kMaxCategories + 1);
      if constexpr (Archive::kReads) code = saved - 1;
    }
  }
}

std::vector<std::uint8_t> Ensemble::save() const {
  Writer writer(kEnsembleMagic);
  Options options = options_;
  transfer(writer, options);
  for (const std::size_t size : {window_, max_trees_, trees_.size()}) writer.integer(size, 0);
  transfer_window(writer, *this);
  for (const Learner& tree : trees_) writer.nested(tree.save());
  return writer.finish();
}

Ensemble Ensemble::restore(std::span<const std::uint8_t> snapshot) {
  Reader reader(kEnsembleMagic, snapshot);
  Options options;
  transfer(reader, options);
  std::int64_t window = 0;
  std::int64_t max_trees = 0;
  std::int64_t trees = 0;
  reader.integer(window, kMaxWindow);
  reader.integer(max_trees, kMaxTrees);
  reader.integer(trees, static_cast<std::uint64_t>(max_trees));
  Ensemble ensemble(options, window, max_trees);
  transfer_window(reader, ensemble);
  for (; trees > 0; --trees) ensemble.trees_.push_back(Learner::restore(reader.nested()));
  reader.require(reader.done());
  return ensemble;
}

}  // namespace paritree::stream
