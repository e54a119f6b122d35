#include "stream_input.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

namespace paritree::bindings {
namespace {

template <typename T>
const T* view(const py::array& array, std::size_t count, std::ptrdiff_t& stride) {
  if (array.ndim() != 1 || static_cast<std::size_t>(array.size()) != count) {
    throw py::value_error("A column must have one value for each row.");
  }
  const auto address = reinterpret_cast<std::uintptr_t>(array.data());
  constexpr auto kSize = static_cast<py::ssize_t>(sizeof(T));
  if (address % alignof(T) != 0 || (array.size() > 1 && array.strides(0) % kSize != 0)) {
    throw py::value_error("A column is not aligned.");
  }
  stride = array.strides(0) / kSize;
  return static_cast<const T*>(array.data());
}

const std::int32_t* view_table(py::handle item) {
  using Table = py::array_t<std::int32_t, py::array::c_style>;
  const auto valid = [](std::int32_t code) {
    return code >= stream::kMissingCode && code <= stream::kMaxCategories;
  };
  if (py::isinstance<Table>(item)) {
    const auto table = py::reinterpret_borrow<Table>(item);
    if (table.size() == 256 && std::all_of(table.data(), table.data() + 256, valid))
      return table.data();
  }
  throw py::value_error("A table must hold 256 valid codes.");
}

// Up to Python 3.11, each state of each dict has a number of its own. Later there is none, and 0
// stands for that.
std::uint64_t version_of([[maybe_unused]] PyObject* dict) {
#if PY_VERSION_HEX < 0x030C0000
  return reinterpret_cast<PyDictObject*>(dict)->ma_version_tag;
#else
  return 0;
#endif
}

// Calls visit with a view of the codes, which is a copy only if they are of an unusual type.
template <typename Visit>
auto with_codes(const py::array& codes, Visit visit) {
  if (py::isinstance<py::array_t<std::int8_t>>(codes))
    return visit(codes.unchecked<std::int8_t, 1>());
  if (py::isinstance<py::array_t<std::int32_t>>(codes))
    return visit(codes.unchecked<std::int32_t, 1>());
  return visit(py::array_t<std::int64_t>(codes).unchecked<1>());
}

}  // namespace

std::vector<stream::Column> view_columns(const py::tuple& arrays, std::size_t count) {
  std::vector<stream::Column> columns;
  for (const py::handle item : arrays) {
    stream::Column& column = columns.emplace_back();
    const bool is_keyed = py::isinstance<py::tuple>(item) && py::len(item) == 2;
    if (is_keyed) column.code_of_key = view_table(PyTuple_GET_ITEM(item.ptr(), 1));
    const auto views = [&]<typename T>(const T*& values) {
      const py::handle array = is_keyed ? PyTuple_GET_ITEM(item.ptr(), 0) : item;
      if (py::isinstance<py::array_t<T>>(array))
        values = view<T>(py::reinterpret_borrow<py::array>(array), count, column.stride);
      return values != nullptr;
    };
    if (is_keyed ? !views(column.keys)
                 : !(item.is_none() || views(column.numbers) || views(column.integers) ||
                     views(column.codes))) {
      throw py::type_error("A column must be float64, int64, int32, keys with a table, or None.");
    }
  }
  return columns;
}

std::vector<std::int64_t> order_of_appearance(const py::array& array, std::int64_t count) {
  return with_codes(array, [count](const auto codes) {
    std::vector<std::int64_t> order;
    std::vector<std::uint8_t> seen(static_cast<std::size_t>(count));
    for (py::ssize_t row = 0; row < codes.size() && order.size() < seen.size(); ++row) {
      const std::int64_t code = codes(row);
      if (code >= count) throw py::value_error("A category code is out of range.");
      if (code < 0 || seen[code]) continue;
      seen[code] = 1;
      order.push_back(code);
    }
    return order;
  });
}

py::array_t<std::int32_t> recode(const py::array& array,
                                 const py::array_t<std::int32_t, py::array::c_style>& table) {
  if (table.size() == 0) throw py::value_error("The table needs an entry for gaps.");
  return with_codes(array, [&table](const auto codes) {
    const py::ssize_t count = codes.size();
    py::array_t<std::int32_t> recoded(count);
    std::int32_t* const out = recoded.mutable_data();
    const std::int32_t* const entries = table.data();
    const auto last = static_cast<std::size_t>(table.size() - 1);
    for (py::ssize_t row = 0; row < count; ++row) {
      out[row] = entries[std::min(static_cast<std::size_t>(codes(row)), last)];
    }
    return recoded;
  });
}

RowReader::RowReader(py::dict positions, const std::vector<int>& kinds,
                     std::vector<py::dict> categories, py::dict labels, py::dict groups,
                     bool protects)
    : positions_(std::move(positions)),
      categories_(std::move(categories)),
      labels_(std::move(labels)),
      groups_(std::move(groups)),
      protects_(protects),
      usual_keys_(kinds.size()) {
  if (kinds.size() != categories_.size()) throw py::value_error("Each column needs a kind.");
  for (const int kind : kinds) kinds_.push_back(static_cast<Kind>(kind));
}

int RowReader::code_in(const py::dict& codes, py::handle value) {
  PyObject* code = PyDict_GetItemWithError(codes.ptr(), value.ptr());
  if (!code) PyErr_Clear();  // Python takes a value that cannot be hashed
  return code ? static_cast<int>(PyLong_AsLong(code)) : -1;
}

bool RowReader::read_cell(std::size_t column, PyObject* value) {
  const Kind kind = kinds_[column];
  if (value == Py_None || kind == Kind::kSensitive) return true;
  const bool is_text = PyUnicode_CheckExact(value);
  const bool is_integer = PyLong_Check(value);
  double number = 0;
  if (!is_text && !is_integer) {
    if (!PyFloat_Check(value)) return false;
    number = PyFloat_AS_DOUBLE(value);
    if (std::isnan(number)) return true;
  }
  if (kind == Kind::kNumber && !is_text) {
    if (is_integer) {
      int overflow = 0;
      number = static_cast<double>(PyLong_AsLongLongAndOverflow(value, &overflow));
      if (overflow) return false;
    }
    record_.numbers[column] = number;
    return std::abs(number) <= stream::kMaxMagnitude;
  }
  if (kind == Kind::kEmpty) {
    first_values_.push_back(py::reinterpret_borrow<py::object>(value));
    return true;
  }
  if (kind != Kind::kCategory && !(kind == Kind::kText && is_text)) return false;
  // A subclass could run Python code when it is hashed, and change the row under the loop.
  if (!is_text && !PyLong_CheckExact(value) && !PyBool_Check(value) && !PyFloat_CheckExact(value)) {
    return false;
  }
  int code = code_in(categories_[column], value);
  if (code < 0) {
    if (std::isinf(number)) return false;
    has_news_ |= PyDict_Size(categories_[column].ptr()) < stream::kMaxCategories;
    code = stream::kMaxCategories;
  }
  record_.codes[column] = code;
  return true;
}

bool RowReader::read(py::handle row) {
  if (!PyDict_Check(row.ptr())) return false;
  // A row is mostly learnt just after it was decided, and reading it is half of the work.
  const std::uint64_t version = version_of(row.ptr());
  if (version == 0 || version != version_) {
    version_ = 0;
    if (!read_cells(row.ptr())) return false;
    version_ = version;
  }
  return true;
}

bool RowReader::read(py::handle row, py::handle group) {
  if (!read(row) || has_news_) return false;
  if (first_values_.empty()) return true;
  // Only plain values are compared, since others could run Python code that reads another row.
  const auto is_plain = [](py::handle value) {
    return PyUnicode_CheckExact(value.ptr()) || PyLong_CheckExact(value.ptr()) ||
           PyBool_Check(value.ptr()) || PyFloat_CheckExact(value.ptr());
  };
  const py::tuple own = py::isinstance<py::tuple>(group) ? py::reinterpret_borrow<py::tuple>(group)
                                                         : py::make_tuple(group);
  return protects_ && std::ranges::all_of(first_values_, [&](py::handle value) {
           return is_plain(value) && std::any_of(own.begin(), own.end(), [&](py::handle other) {
                    return is_plain(other) && value.equal(other);
                  });
         });
}

bool RowReader::read_cells(PyObject* row) {
  has_news_ = false;
  first_values_.clear();
  const std::size_t width = kinds_.size();
  record_.numbers.assign(width, stream::kMissingNumber);
  record_.codes.assign(width, stream::kMissingCode);
  cells_.assign(width, Py_None);
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  Py_ssize_t cursor = 0;
  for (std::size_t column = 0; PyDict_Next(row, &cursor, &key, &value); ++column) {
    if (column >= width || usual_keys_[column].ptr() != key) {
      if (!PyUnicode_CheckExact(key) && !PyLong_CheckExact(key)) return false;
      const int position = code_in(positions_, key);
      has_news_ |= position < 0;
      if (position < 0) continue;
      if (static_cast<std::size_t>(position) >= width) return false;
      column = static_cast<std::size_t>(position);
      usual_keys_[column] = py::reinterpret_borrow<py::object>(key);
    }
    cells_[column] = value;
#ifdef __GNUC__
    // A row's values lie far apart, so all are fetched before any is read.
    __builtin_prefetch(value);
    __builtin_prefetch(reinterpret_cast<const char*>(value) + offsetof(PyFloatObject, ob_fval));
#endif
  }
  for (std::size_t column = 0; column < width; ++column) {
    PyObject* const cell = cells_[column];
    // read_cell gives the same for a plain number, but slows a wide row by up to a tenth.
    if (PyFloat_CheckExact(cell) && kinds_[column] == Kind::kNumber &&
        std::abs(PyFloat_AS_DOUBLE(cell)) <= stream::kMaxMagnitude) {
      record_.numbers[column] = PyFloat_AS_DOUBLE(cell);
    } else if (!read_cell(column, cell)) {
      return false;
    }
  }
  return true;
}

}  // namespace paritree::bindings
