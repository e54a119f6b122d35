// Conversions between numpy and the batch engine's types.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <map>
#include <span>
#include <vector>

#include "core/exact/big_int.hpp"
#include "core/tree.hpp"

namespace paritree::bindings {

namespace py = pybind11;

template <class Value>
using Array = py::array_t<Value, py::array::c_style | py::array::forcecast>;

template <class Value>
std::span<const Value> as_span(const Array<Value>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

template <class Value>
Array<Value> to_array(const std::vector<Value>& values) {
  return Array<Value>(static_cast<py::ssize_t>(values.size()), values.data());
}

inline py::object to_int(const BigInt& value) {
  if (value.fits_int64()) return py::int_(value.to_int64());
  const BigInt high = floor_div(value, BigInt(1) << 32);
  return (to_int(high) << py::int_(32)) + to_int(value - (high << 32));
}

// For a number from 0 to 2^128.
inline BigInt from_int(const py::object& value) {
  if (value < py::int_(0) || value.attr("bit_length")().cast<int>() > 128)
    throw py::value_error("A fraction's terms must be from 0 to 2^128.");
  BigInt sum;
  for (int bit = 0; bit < 128; bit += 32)
    sum += BigInt(((value >> py::int_(bit)) & py::int_(0xFFFFFFFFu)).cast<std::int64_t>()) << bit;
  return sum;
}

// Views of a list of numpy columns, with the arrays that keep them alive.
struct Columns {
  Columns(const py::sequence& columns, std::size_t n_rows) {
    for (const py::object column : columns) {
      if (py::isinstance<py::array_t<std::int32_t>>(column)) {
        views.push_back({nullptr, keep<std::int32_t>(column, n_rows)});
      } else {
        views.push_back({keep<double>(column, n_rows), nullptr});
      }
    }
  }

  template <class Value>
  const Value* keep(const py::object& column, std::size_t n_rows) {
    const Array<Value> array(column);
    if (array.ndim() != 1 || as_span(array).size() != n_rows) {
      throw py::value_error("Each column must have one value for each row.");
    }
    arrays.push_back(array);
    return array.data();
  }

  std::vector<py::object> arrays;
  std::vector<ColumnView> views;
};

template <class Visit>
void for_each_field(Visit visit) {
  visit("feature", &Node::feature);
  visit("threshold", &Node::threshold);
  visit("category", &Node::category);
  visit("missing_left", &Node::missing_left);
  visit("left", &Node::left);
  visit("right", &Node::right);
  visit("decision", &Node::decision);
}

inline Tree to_tree(const py::dict& nodes) {
  Tree tree(py::len(nodes["feature"]));
  for_each_field([&]<class Value>(const char* name, Value Node::* field) {
    const Array<Value> array{py::object(nodes[name])};
    const std::span<const Value> values = as_span(array);
    if (values.size() != tree.size()) throw py::value_error("The node arrays differ in length.");
    for (std::size_t i = 0; i < tree.size(); ++i) tree[i].*field = values[i];
  });
  if (nodes.contains("sets")) {
    for (auto& [index, set] :
         nodes["sets"].cast<std::map<std::size_t, std::vector<std::int32_t>>>())
      tree.at(index).set_members(std::move(set));
  }
  return tree;
}

inline py::object to_nodes(const Tree& tree) {
  py::dict nodes;
  for_each_field([&]<class Value>(const char* name, Value Node::* field) {
    Array<Value> array(static_cast<py::ssize_t>(tree.size()));
    for (std::size_t i = 0; i < tree.size(); ++i) array.mutable_data()[i] = tree[i].*field;
    nodes[name] = array;
  });
  std::map<std::size_t, std::vector<std::int32_t>> sets;
  for (std::size_t i = 0; i < tree.size(); ++i) {
    if (!tree[i].categories.empty()) sets[i] = tree[i].categories;
  }
  if (!sets.empty()) nodes["sets"] = sets;
  return nodes;
}

}  // namespace paritree::bindings
