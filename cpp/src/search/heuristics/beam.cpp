#include "search/heuristics/beam.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "search/driver_tuning.hpp"

namespace paritree {
namespace {

// A whole tree, in which the places not yet reached are unchanged.
struct State {
  double score;
  std::uint32_t parent;
  std::uint32_t alternative;
};

void keep_best(std::vector<State>& states, std::size_t count) {
  std::ranges::sort(states, {}, &State::score);
  states.erase(std::unique(states.begin(), states.end(),
                           [](State a, State b) { return a.score == b.score; }),
               states.end());
  states.resize(std::min(states.size(), count));
}

// As in a knapsack, the places that buy the most score for their relaxed cost come first.
template <class Score>
std::vector<std::size_t> order_places(const std::vector<Cost>& start,
                                      const std::vector<Alternatives>& places, Score score) {
  std::vector<std::tuple<double, Cost, std::size_t>> keys;
  const double first_score = score(start.data());
  std::vector<Cost> value(start.size());
  for (std::size_t place = 0; place < places.size(); ++place) {
    if (places[place].size() < 2) continue;
    double price = INFINITY;
    for (const std::vector<Cost>& change : places[place]) {
      for (std::size_t k = 0; k < value.size(); ++k) value[k] = start[k] + change[k];
      const double gain = first_score - score(value.data());
      if (gain > 0) price = std::min(price, static_cast<double>(change[kRelaxed]) / gain);
    }
    keys.emplace_back(price, places[place][1][kRelaxed], place);
  }
  std::ranges::sort(keys);
  std::vector<std::size_t> order;
  for (const auto& key : keys) order.push_back(std::get<2>(key));
  return order;
}

}  // namespace

std::optional<std::vector<std::size_t>> choose_within_constraints(
    const std::vector<Cost>& start, const std::vector<Alternatives>& places,
    const Relaxation& relaxation, const ConstraintBasis& basis, Cost limit, std::size_t width,
    Worker& worker) {
  const std::size_t size = start.size();
  const RelaxedCost allowance = relaxation.allowance(basis);
  const double penalty = tuning::kBeamPenalty * sum(relaxation.multipliers()) +
                         static_cast<double>(relaxation.dataset().sample_cost());
  const auto score = [&](const Cost* value) {
    worker.tick(4 * size + 4 * basis.n_constraints());
    return static_cast<double>(value[kObjective]) + penalty * basis.total_excess(value + kActivity);
  };
  std::optional<std::pair<std::size_t, State>> best;  // with the number of places reached
  const auto consider = [&](const std::vector<Cost>& value, std::size_t reached, State state) {
    if (state.score > static_cast<double>(limit) || value[kObjective] > limit ||
        !basis.allow(&value[kActivity]))
      return;
    best = {reached, state};
    limit = value[kObjective] - 1;
  };
  consider(start, 0, {score(start.data()), 0, 0});

  const std::vector<std::size_t> order = order_places(start, places, score);
  std::vector<std::vector<State>> beams;
  std::vector<Cost> values = start;  // of the last beam's states
  std::vector<Cost> next;
  std::vector<Cost> value(size);
  // Half of the beam goes to the cheapest states, which later places may yet bring within the
  // limits.
  std::array<std::vector<State>, 2> halves;
  for (const std::size_t place : order) {
    const Alternatives& changes = places[place];
    const auto change = [&](State state) {
      for (std::size_t k = 0; k < size; ++k)
        value[k] = values[state.parent * size + k] + changes[state.alternative][k];
    };
    for (std::uint32_t parent = 0; parent * size < values.size(); ++parent) {
      for (State state{0, parent, 0}; state.alternative < changes.size(); ++state.alternative) {
        change(state);
        if (relaxed_cost(value) > relaxation.scaled(limit) + allowance) break;
        state.score = score(value.data());
        consider(value, beams.size() + 1, state);
        halves[0].push_back(state);
        halves[1].push_back({static_cast<double>(value[kRelaxed]), parent, state.alternative});
      }
      for (auto& half : halves) {
        if (half.size() >= 8 * width) keep_best(half, width / 2);
      }
    }
    std::vector<State>& beam = beams.emplace_back();
    for (auto& half : halves) {
      keep_best(half, width / 2);
      beam.insert(beam.end(), half.begin(), half.end());
      half.clear();
    }
    next.clear();
    for (const State& state : beam) {
      change(state);
      next.insert(next.end(), value.begin(), value.end());
    }
    values.swap(next);
  }
  if (!best) return std::nullopt;

  std::vector<std::size_t> chosen(places.size(), 0);
  for (auto [reached, state] = *best; reached > 0; --reached) {
    chosen[order[reached - 1]] = state.alternative;
    if (reached > 1) state = beams[reached - 2][state.parent];
  }
  return chosen;
}

}  // namespace paritree
