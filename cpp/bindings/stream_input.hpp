#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <cstdint>
#include <vector>

#include "stream/rows.hpp"

namespace paritree::bindings {

namespace py = pybind11;

// Views of a tuple of columns, each `count` long: float64 or int64 numbers, int32 codes, a pair of
// uint8 keys and their 256 codes, or None.
std::vector<stream::Column> view_columns(const py::tuple& arrays, std::size_t count);

// The codes from 0 up that occur in an array of integers below `count`, in order of appearance.
std::vector<std::int64_t> order_of_appearance(const py::array& codes, std::int64_t count);

// table[codes], where a code of -1 takes the table's last entry.
py::array_t<std::int32_t> recode(const py::array& codes,
                                 const py::array_t<std::int32_t, py::array::c_style>& table);

// Turns the usual dict into a row without running Python code. It declines anything else, which
// Python then converts or refuses.
class RowReader {
 public:
  enum class Kind : int { kEmpty, kNumber, kDate, kText, kCategory, kSensitive };

  // If it `protects` the groups, a value that is the row's group is a gap in an empty column.
  RowReader(py::dict positions, const std::vector<int>& kinds, std::vector<py::dict> categories,
            py::dict labels, py::dict groups, bool protects);

  // Fills record(), without any column or category that is new.
  bool read(py::handle row);
  // The same for a row to learn from, which is declined if it brings one.
  bool read(py::handle row, py::handle group);
  const stream::Record& record() const { return record_; }
  // A code, or -1 if the value is not known.
  int label(py::handle value) const { return code_in(labels_, value); }
  int group(py::handle value) const { return code_in(groups_, value); }

 private:
  static int code_in(const py::dict& codes, py::handle value);
  bool read_cells(PyObject* row);
  bool read_cell(std::size_t column, PyObject* value);

  py::dict positions_;
  std::vector<Kind> kinds_;
  std::vector<py::dict> categories_;
  py::dict labels_;
  py::dict groups_;
  bool protects_;
  // The key that last stood at each column's place. Rows mostly share their key objects.
  std::vector<py::object> usual_keys_;
  std::vector<PyObject*> cells_;          // borrowed from the row being read
  std::vector<py::object> first_values_;  // of the columns that were empty
  stream::Record record_;
  bool has_news_ = false;      // the record leaves out a new column or category
  std::uint64_t version_ = 0;  // of the dict that the record was read from
};

}  // namespace paritree::bindings
