#include "search/runtime/scheduler.hpp"

#include <algorithm>
#include <cmath>

#include "search/runtime/routine.hpp"

namespace paritree {
namespace {

// Turns grow with the work done, so they stay few and yet none puts the others far behind.
constexpr Work kTurnsPerDoubling = 4;
// A halted task loses work, so where the others claim little it may go on for up to this many times
// its subsolver's work so far.
constexpr double kMostPatience = 4;

}  // namespace

Work Scheduler::next_turn(const Seat& seat) const {
  return std::max(
      {least_turn_ * runtime_.threads, seat.effort.work / kTurnsPerDoubling, seat.halted_after});
}

void Scheduler::run_turn(std::vector<Effort>& totals) {
  Seat* seat = nullptr;
  double soonest = INFINITY, own_weight = 0, all_weights = 0;
  for (Seat& one : seats_) {
    const double weight = one.subsolver.weight ? one.subsolver.weight(one.effort) : 0;
    if (weight <= 0) continue;
    all_weights += weight;
    const double due = static_cast<double>(one.effort.work + next_turn(one)) / weight;
    if (due < soonest) seat = &one, soonest = due, own_weight = weight;
  }
  if (!seat) throw Stopped{Halt::memory};  // the proof waits for those that ran out of it

  Effort& effort = seat->effort;
  const Work start = runtime_.control.work(), turn = next_turn(*seat);
  const double lead = own_weight / std::max(all_weights - own_weight, own_weight / kMostPatience);
  const Work patience = std::llround((lead - 1) * static_cast<double>(effort.work));
  const Override turn_end(runtime_.turn_end, start + turn);
  const Override cutoff(runtime_.cutoff, start + std::max(2 * turn, patience));
  const std::int64_t before = objective_();
  const Halt halt = run_until_halt([&] {
    runtime_.control.poll();
    seat->subsolver.take_turn();
  });

  const Work spent = runtime_.control.work() - start;
  seat->halted_after = start + spent > runtime_.cutoff ? runtime_.cutoff - start : 0;
  auto total = std::ranges::find(totals, seat->subsolver.name, &Effort::name);
  if (total == totals.end()) total = totals.insert(total, {seat->subsolver.name});
  for (Effort* one : {&effort, &*total}) one->add_turn(spent, objective_() < before);
  if (halt == Halt::limit || (halt == Halt::memory && seat == &seats_[0])) throw Stopped{halt};
  if (halt == Halt::memory) seat->subsolver = {};
}

}  // namespace paritree
