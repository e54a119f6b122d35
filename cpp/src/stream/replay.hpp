#pragma once

#include <algorithm>
#include <vector>

#include "stream/input.hpp"

namespace paritree::stream {

// How the labels of a recorded stream would have come back.
struct Feedback {
  std::size_t delay = 0;       // in rows
  bool selected_only = false;  // a rejected row's label never comes
};

// Takes the steps from `start` up to `end`. Step t decides row t, then learns row t - delay, each
// if there is one. `answers` cover all the rows, and must hold the earlier steps' decisions.
template <typename Kernel>
void replay(Kernel& kernel, const Rows& rows, const Feedback& feedback, std::size_t start,
            std::size_t end, const Answers& answers) {
  std::vector<Column> columns;
  for (std::size_t step = start; step < std::min(end, rows.count + feedback.delay); ++step) {
    if (step < rows.count) kernel.decide(slice(rows, step, 1, columns), from(answers, step));
    if (step < feedback.delay) continue;
    const std::uint8_t* decision = answers.decisions + (step - feedback.delay);
    if (feedback.selected_only && !*decision) continue;
    kernel.observe(slice(rows, step - feedback.delay, 1, columns), decision);
    if (answers.nodes) answers.nodes[std::min(step, rows.count - 1)] = kernel.size();
  }
}

}  // namespace paritree::stream
