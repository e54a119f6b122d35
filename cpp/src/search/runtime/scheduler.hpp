#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "search/runtime/worker.hpp"

namespace paritree {

// What one subsolver has spent, and earned.
struct Effort {
  std::string name;
  std::int64_t turns = 0;
  Work work = 0;
  std::int64_t gains = 0;  // its turns that gave a better tree
  Work work_at_last_gain = 0;
};

// One way to a better tree or bound, which can be set aside and taken up again.
class Subsolver {
 public:
  virtual ~Subsolver() = default;
  // Its claim on the work, beside the others'. With 0 it gets no turn for now.
  virtual double weight(const Effort& own) const = 0;
  // Runs tasks, on any number of threads, until Runtime::is_turn_over().
  virtual void take_turn() = 0;
};

// Gives the next turn to the subsolver that is furthest behind its weight. It knows neither the
// clock nor the limits, so on one thread a limit only cuts short the one sequence of turns.
class Scheduler {
 public:
  // `objective` is the best tree's, by which gains are counted.
  Scheduler(Runtime& runtime, Work least_turn, std::function<std::int64_t()> objective)
      : runtime_(runtime), least_turn_(least_turn), objective_(std::move(objective)) {}

  // The first is the proof. Any other that runs out of memory just gets no more turns.
  void add(std::string name, Subsolver& subsolver);
  // Throws Stopped if the search must end.
  void run_turn();
  // Adds the effort of each that had a turn to that of its name.
  void add_efforts(std::vector<Effort>& totals) const;

 private:
  struct Seat {
    Subsolver* subsolver;
    Effort effort;
    Work halted_after = 0;  // the length of its last turn, if that ended at the cutoff
  };

  Work next_turn(const Seat& seat) const;

  Runtime& runtime_;
  Work least_turn_;
  std::function<std::int64_t()> objective_;
  std::vector<Seat> seats_;
};

}  // namespace paritree
