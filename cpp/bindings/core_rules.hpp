// The keywords of _core.Problem, as the engine's targets and rules.
#pragma once

#include <pybind11/stl.h>

#include <string>

#include "core/problem.hpp"
#include "core_convert.hpp"

namespace paritree::bindings {

// Hands out a dict's entries by name, and refuses any that nobody asked for.
class Keywords {
 public:
  explicit Keywords(py::handle given) : left_(given.attr("copy")()) {}

  py::object take(const char* name) { return left_.attr("pop")(name, py::none()); }
  // None leaves the field as it is.
  template <class Field>
  void read(const char* name, Field& field) {
    if (const py::object value = take(name); !value.is_none()) field = value.cast<Field>();
  }
  void finish() const {
    if (!left_.empty())
      throw py::type_error("Unknown keywords: " + std::string(py::str(py::list(left_))));
  }

 private:
  py::dict left_;
};

// They point into arrays that this keeps alive.
class BorrowedRules {
 public:
  BorrowedRules(const Array<std::int32_t>& labels, int n_classes, const py::dict& options) {
    Keywords keywords(options);
    Parity own = read_parity(keywords);
    targets = {as_span(labels), n_classes, own.groups, own.n_groups,
               borrow<double>(keywords.take("weights"))};
    rules.fairness = own.fairness;
    rules.max_disparity = own.max_disparity;
    rules.min_ratio = own.min_ratio;
    keywords.read("positive", rules.positive);
    keywords.read("selection_rate", rules.selection_rate);
    keywords.read("class_weight", rules.class_weight);
    rules.costs = borrow<double>(keywords.take("costs"));
    keywords.read("leaf_penalty", rules.leaf_penalty);
    for_each(keywords, "parities", [&](Keywords& rule) {
      Parity& parity = rules.parities.emplace_back(read_parity(rule));
      rule.read("reference", parity.reference);
      parity.shares = borrow<double>(rule.take("shares"));
    });
    for_each(keywords, "totals", [&](Keywords& rule) {
      Total& total = rules.totals.emplace_back();
      total.values = borrow<double>(rule.take("values"));
      rule.read("mean", total.mean);
      rule.read("weighted", total.weighted);
      rule.read("at_most", total.at_most);
      rule.read("at_least", total.at_least);
    });
    read_space(keywords, rules.space);
    keywords.finish();
  }

  Targets targets;
  Rules rules;

 private:
  template <class Value>
  std::span<const Value> borrow(const py::object& values) {
    if (values.is_none()) return {};
    const Array<Value> array(values);
    arrays_.push_back(array);
    return as_span(array);
  }

  template <class Read>
  static void for_each(Keywords& keywords, const char* name, Read read) {
    std::vector<py::dict> all;
    keywords.read(name, all);
    for (const py::dict& one : all) {
      Keywords rule(one);
      read(rule);
      rule.finish();
    }
  }

  Parity read_parity(Keywords& keywords) {
    Parity parity;
    parity.groups = borrow<std::int32_t>(keywords.take("groups"));
    parity.n_groups = 1;
    keywords.read("n_groups", parity.n_groups);
    std::string fairness = "demographic_parity";
    keywords.read("fairness", fairness);
    parity.fairness = parse_fairness(fairness);
    keywords.read("min_ratio", parity.min_ratio);
    if (const py::object bound = keywords.take("max_disparity"); py::isinstance<py::tuple>(bound)) {
      const auto [numerator, denominator] = bound.cast<std::pair<py::int_, py::int_>>();
      parity.max_disparity = Fraction{from_int(numerator), from_int(denominator)};
    } else if (!bound.is_none()) {
      parity.max_disparity = bound.cast<double>();
    }
    return parity;
  }

  static void read_space(Keywords& keywords, TreeSpace& space) {
    keywords.read("min_samples_leaf", space.min_samples_leaf);
    keywords.read("max_leaves", space.max_leaves);
    keywords.read("monotone", space.monotone.directions);
    std::map<int, std::variant<double, std::vector<double>>> thresholds;
    keywords.read("thresholds", thresholds);
    for (const auto& [column, allowed] : thresholds) {
      space.thresholds[column] = allowed.index() == 0 ? Thresholds{std::get<0>(allowed), {}}
                                                      : Thresholds{0, std::get<1>(allowed)};
    }
    std::map<int, std::pair<std::vector<CategorySets::Chain>, bool>> sets;
    keywords.read("sets", sets);
    for (const auto& [column, given] : sets) space.sets[column] = {given.first, given.second};
    std::vector<std::pair<std::vector<double>, double>> budgets;
    keywords.read("column_budgets", budgets);
    for (const auto& [costs, at_most] : budgets) space.column_budgets.push_back({costs, at_most});
  }

  std::vector<py::object> arrays_;
};

}  // namespace paritree::bindings
