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

struct Summary {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t nodes = 0;
  std::int64_t leaves = 0;
  std::int64_t resting_leaves = 0;  // gave up their statistics to stay under the memory limit
  std::int64_t replacements = 0;    // subtrees replaced after drift
  std::int64_t bytes = 0;           // what counts against the memory limit
  // Every decision made while learning, at [4 * group + 2 * label + decision].
  std::array<std::int64_t, 8> outcomes{};
  // Group 0's selection rate minus group 1's, as the controller counts them: over all rows, or
  // with drift over recent ones. NaN until both groups have been seen.
  double gap = 0;
};

// One node, for display. Parents come before their children, and siblings in order.
struct NodeView {
  std::int64_t parent = -1;
  std::int64_t column = -1;  // that the node splits on; -1 for a leaf
  bool categorical = false;
  double threshold = 0;            // the first child takes x <= threshold
  std::int32_t code = 0;           // the category that leads here from a categorical parent
  bool fallback = false;           // missing numbers, or categories without a branch, come here
  std::array<double, 4> counts{};  // a leaf's rows at [2 * label + group], in part estimated
};

// A fair Hoeffding tree with its disparity controller, for two classes and two groups.
// Bad arguments throw std::invalid_argument and change nothing. Const methods may run in
// several threads at once.
class Learner {
 public:
  explicit Learner(const Options& options);
  Learner(Learner&&) noexcept;
  Learner& operator=(Learner&&) noexcept;
  ~Learner();

  // Takes each row in turn: decides it as predict would, counts the decision, then learns.
  void learn(const Rows& rows, const Answers& answers = {});
  // Reads the groups only when the controller works by group, and then needs them.
  void predict(const Rows& rows, const Answers& answers) const;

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
  std::unique_ptr<State> state_;
};

}  // namespace paritree::stream
