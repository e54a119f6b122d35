#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "stream/options.hpp"
#include "stream/rows.hpp"

namespace paritree::stream {

struct Appraisal;

// One group's decisions.
struct Outcomes {
  std::array<std::int64_t, 2> decided{};  // all of them, at [decision]
  std::array<std::int64_t, 4> scored{};   // those matched with a label, at [2 * label + decision]
};

struct Summary {
  std::int64_t rows = 0;  // learnt
  std::int64_t nodes = 0;
  std::int64_t leaves = 0;
  std::int64_t resting_leaves = 0;  // gave up their statistics to stay under the memory limit
  std::int64_t replacements = 0;    // subtrees replaced after drift
  std::int64_t bytes = 0;           // what counts against the memory limit
  std::vector<Outcomes> outcomes;   // by group, for two or more
  // As the controller counts it: over all decisions, or with drift over recent ones. NaN until two
  // groups have been seen.
  double disparity = 0;
};

// One node, for display. Parents come before their children, and siblings in order.
struct NodeView {
  std::int64_t parent = -1;
  std::int64_t column = -1;  // that the node splits on; -1 for a leaf
  bool categorical = false;
  double threshold = 0;            // the first child takes x <= threshold
  std::int32_t code = 0;           // the category that leads here from a categorical parent
  bool fallback = false;           // missing numbers, or categories without a branch, come here
  std::array<double, 2> counts{};  // a leaf's rows by label, in part estimated
};

// A fair Hoeffding tree with its controller, for two classes.
// Bad arguments throw std::invalid_argument and change nothing. Const methods may run in
// several threads at once.
class Learner {
 public:
  explicit Learner(const Options& options);
  Learner(Learner&&) noexcept;
  Learner& operator=(Learner&&) noexcept;
  ~Learner();

  // Decides each row in turn, as predict would, and counts the decision.
  void decide(const Rows& rows, const Answers& answers);
  // Learns each row. The `decisions` that the rows got, if given, are scored in the summary.
  void observe(const Rows& rows, const std::uint8_t* decisions = nullptr);
  // Decides, then observes, row by row.
  void learn(const Rows& rows, const Answers& answers = {});
  // Reads the groups only when the controller works by group, and then needs them.
  void predict(const Rows& rows, const Answers& answers) const;

  // The same for single rows, with less overhead. A record has at least columns() entries.
  // This one decides the row if asked to, and then learns it if it has a label.
  bool take(const Record& record, std::uint8_t group, std::optional<std::uint8_t> label,
            bool decides, Appraisal& appraisal);
  bool predict(const Record& record, std::uint8_t group, Appraisal& appraisal) const;
  double probability(const Record& record, Appraisal& appraisal) const;

  const Options& options() const;
  std::size_t columns() const;
  std::int64_t size() const;  // in nodes
  Summary summary() const;
  std::vector<NodeView> nodes() const;

  // A versioned, checksummed snapshot that is the same on every platform.
  std::vector<std::uint8_t> save() const;
  static Learner restore(std::span<const std::uint8_t> snapshot);

 private:
  struct State;

  void appraise(const Record& record, bool exactly, Appraisal& appraisal) const;

  std::unique_ptr<State> state_;
};

}  // namespace paritree::stream
