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

void Scheduler::add(std::string name, Subsolver& subsolver) {
  seats_.push_back({&subsolver, {.name = std::move(name)}});
}

Work Scheduler::next_turn(const Seat& seat) const {
  return std::max(
      {least_turn_ * runtime_.threads, seat.effort.work / kTurnsPerDoubling, seat.halted_after});
}

void Scheduler::run_turn() {
  Seat* seat = nullptr;
  double soonest = INFINITY, own_weight = 0, all_weights = 0;
  for (Seat& one : seats_) {
    const double weight = one.subsolver ? one.subsolver->weight(one.effort) : 0;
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
    seat->subsolver->take_turn();
  });

  const Work spent = runtime_.control.work() - start;
  seat->halted_after = start + spent > runtime_.cutoff ? runtime_.cutoff - start : 0;
  ++effort.turns;
  effort.work += spent;
  if (objective_() < before) ++effort.gains, effort.work_at_last_gain = effort.work;
  if (halt == Halt::limit || (halt == Halt::memory && seat == &seats_[0])) throw Stopped{halt};
  if (halt == Halt::memory) seat->subsolver = nullptr;
}

void Scheduler::add_efforts(std::vector<Effort>& totals) const {
  for (const auto& [_, effort, halted_after] : seats_) {
    if (effort.turns == 0) continue;
    auto total = std::ranges::find(totals, effort.name, &Effort::name);
    if (total == totals.end()) total = totals.insert(total, {.name = effort.name});
    total->turns += effort.turns;
    total->work += effort.work;
    total->gains += effort.gains;
  }
}

}  // namespace paritree
