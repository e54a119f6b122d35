#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "search/runtime/worker.hpp"

namespace paritree {

// What one subsolver has spent, and earned.
struct Effort {
  std::string name{};
  std::int64_t turns = 0;
  Work work = 0;
  std::int64_t gains = 0;  // its turns that gave a better tree
  Work work_at_last_gain = 0;

  void add_turn(Work spent, bool has_gained) {
    ++turns;
    work += spent;
    if (has_gained) ++gains, work_at_last_gain = work;
  }
};

// One way to a better tree or bound, which can be set aside and taken up again.
struct Subsolver {
  std::string name;
  // Its claim on the work, beside the others'. With 0 it gets no turn for now.
  std::function<double(const Effort& own)> weight;
  // Runs tasks, on any number of threads, until Runtime::is_turn_over().
  std::function<void()> take_turn;
};

// Gives the next turn to the subsolver that is furthest behind its weight. It knows neither the
// clock nor the limits, so on one thread a limit only cuts short the one sequence of turns.
class Scheduler {
 public:
  // `objective` is the best tree's, by which gains are counted.
  Scheduler(Runtime& runtime, Work least_turn, std::function<std::int64_t()> objective)
      : runtime_(runtime), least_turn_(least_turn), objective_(std::move(objective)) {}

  // The first is the proof. Any other that runs out of memory just gets no more turns.
  void add(Subsolver subsolver) { seats_.push_back({std::move(subsolver)}); }
  // Adds the turn to the total of its subsolver's name. Throws Stopped if the search must end.
  void run_turn(std::vector<Effort>& totals);

 private:
  struct Seat {
    Subsolver subsolver;
    Effort effort{};
    Work halted_after = 0;  // the length of its last turn, if that ended at the cutoff
  };

  Work next_turn(const Seat& seat) const;

  Runtime& runtime_;
  Work least_turn_;
  std::function<std::int64_t()> objective_;
  std::vector<Seat> seats_;
};

}  // namespace paritree
