#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "stream/input.hpp"
#include "stream/learner.hpp"

namespace paritree::stream {

// A queue of trees over tumbling windows. A window's rows are decided by the mean probability of
// the trees as they stood before it. Once it is full, it trains them and a new tree, which takes
// the place of the oldest. The methods are Learner's.
class Ensemble {
 public:
  static constexpr std::int64_t kMaxWindow = 10000000;
  static constexpr std::int64_t kMaxTrees = 1000;

  // The trees share the memory limit equally. There is no controller.
  Ensemble(const Options& options, std::int64_t window, std::int64_t trees);

  void learn(const Rows& rows, const Answers& answers = {});
  void decide(const Rows& rows, const Answers& answers) const { predict(rows, answers); }
  void observe(const Rows& rows, const std::uint8_t* /*decisions*/ = nullptr) { learn(rows); }
  void predict(const Rows& rows, const Answers& answers) const;

  bool take(const Record& record, std::uint8_t group, std::optional<std::uint8_t> label,
            bool decides, Appraisal&) {
    return take_as_batch(*this, record, group, label, decides && !label);
  }
  bool predict(const Record& record, std::uint8_t /*group*/, Appraisal& appraisal) const {
    return probability(record, appraisal) > 0.5;
  }
  double probability(const Record& record, Appraisal&) const;

  const Options& options() const { return options_; }
  std::int64_t size() const;  // in nodes
  std::size_t columns() const { return kinds_.size(); }
  const std::vector<Learner>& trees() const { return trees_; }  // the oldest first

  std::vector<std::uint8_t> save() const;
  static Ensemble restore(std::span<const std::uint8_t> snapshot);

 private:
  // The window's values of one column, in the vector of its kind.
  struct Values {
    std::vector<double> numbers;
    std::vector<std::int32_t> codes;
  };

  Options tree_options() const;
  void remember(const Rows& rows);
  void close_window();
  template <typename Archive, typename Self>
  static void transfer_window(Archive& archive, Self& self);

  Options options_;
  std::size_t window_;
  std::size_t max_trees_;
  std::vector<Learner> trees_;
  std::vector<Kind> kinds_;
  std::vector<Values> values_;
  std::vector<std::uint8_t> labels_;
  std::vector<std::uint8_t> groups_;
};

}  // namespace paritree::stream
