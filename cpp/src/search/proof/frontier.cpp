#include <algorithm>
#include <cmath>

#include "core/recount.hpp"
#include "search/proof/session.hpp"

namespace paritree {
namespace {

struct Point {
  Outcome outcome;
  Fraction disparity;
};

class Frontier {
 public:
  Frontier(const Problem& problem, const SearchOptions& options)
      : problem_(problem), options_(options), session_(problem, options) {}

  std::vector<Outcome> trace() {
    allow(tuning::kWalkShare);
    // Each step asks for less disparity than the last tree has, so no pair is passed over.
    Fraction below{2, 1};
    Outcome last = solve_below(below);
    while (last.status == Status::optimal && points_.back().disparity.numerator != 0) {
      below = points_.back().disparity;
      last = solve_below(below);
    }
    const bool complete = last.status == Status::optimal || last.status == Status::infeasible;
    if (last.status == Status::time_limit || last.status == Status::work_limit)
      spread(last.tree.empty() ? below : points_.back().disparity);
    if (points_.empty()) return {last};

    std::vector<Outcome> kept = non_dominated();
    const bool says_so =
        std::any_of(kept.begin(), kept.end(), [](auto& o) { return o.status != Status::optimal; });
    if (session_.control().reason() == Status::interrupted) {
      kept.back().status = Status::interrupted;
    } else if (!complete && !says_so) {
      kept.back().status = last.status;
    }
    return kept;
  }

 private:
  // Lets the next solves have a share of the time and the work that are left.
  void allow(double share) {
    Control& control = session_.control();
    const double now = control.seconds();
    if (options_.time_limit) control.set_deadline(now + share * (*options_.time_limit - now));
    if (!options_.work_limit) return;
    const auto left = static_cast<double>(*options_.work_limit - control.work());
    control.set_work_limit(control.work() + std::llround(share * left));
  }

  Outcome solve_below(const Fraction& bound) {
    std::vector<Constraint> constraints =
        disparity_below(problem_.cells(), problem_.grouping(), bound);
    constraints.insert(constraints.end(), problem_.constraints().begin(),
                       problem_.constraints().end());
    Outcome outcome = session_.solve(constraints);
    if (!outcome.tree.empty()) {
      const Recount counted = recount(problem_, outcome.tree);
      points_.push_back(
          {outcome, gaps(problem_.cells(), problem_.grouping(), counted.selected)->disparity});
    }
    return outcome;
  }

  void spread(Fraction top) {
    top = std::min(top, Fraction{1, 1});
    for (int step = tuning::kSpreadBounds; step >= 1; --step) {
      allow(1.0 / step);
      if (session_.control().should_stop()) break;
      // The last bound is just above zero, so that the list reaches equal rates.
      const double share = std::max(1e-6, top.to_double() * (step - 1) / tuning::kSpreadBounds);
      solve_below(std::min(top, nearest_fraction(share)));
    }
  }

  std::vector<Outcome> non_dominated() {
    std::stable_sort(points_.begin(), points_.end(), [](const Point& a, const Point& b) {
      if (a.outcome.objective != b.outcome.objective)
        return a.outcome.objective < b.outcome.objective;
      return a.disparity < b.disparity;
    });
    std::vector<Outcome> kept;
    const Fraction* least = nullptr;
    for (Point& point : points_) {
      if (least && !(point.disparity < *least)) continue;
      least = &point.disparity;
      kept.push_back(std::move(point.outcome));
    }
    return kept;
  }

  const Problem& problem_;
  const SearchOptions& options_;
  Session session_;
  std::vector<Point> points_;
};

}  // namespace

std::vector<Outcome> frontier(const Problem& problem, const SearchOptions& options) {
  return Frontier(problem, options).trace();
}

}  // namespace paritree
