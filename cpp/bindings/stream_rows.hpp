#pragma once

#include "stream/appraisal.hpp"
#include "stream_input.hpp"
#include "stream_shared.hpp"

namespace paritree::bindings {

// Single rows. One takes less time than releasing the GIL would, or than pybind11's dispatch, so
// these are plain CPython functions. A row that the reader declines gives None.
template <typename Kernel>
struct RowCalls {
  // predict gives `predicted` for a rejection and a selection; decide gives 0 and 1.
  static py::dict functions(const py::object& kernel, const RowReader& reader,
                            const std::array<py::object, 2>& predicted) {
    static PyMethodDef methods[] = {
        method<&RowCalls::learn<true>, 3>("learn"), method<&RowCalls::learn<false>, 3>("observe"),
        method<&RowCalls::decide, 2>("decide"), method<&RowCalls::predict, 2>("predict"),
        method<&RowCalls::score, 1>("score")};
    const py::capsule self(
        new RowCalls{kernel, kernel.cast<Shared<Kernel>&>(), reader, predicted, {}},
        [](void* calls) { delete static_cast<RowCalls*>(calls); });
    py::dict by_name;
    for (PyMethodDef& each : methods) {
      by_name[each.ml_name] = py::reinterpret_steal<py::object>(PyCFunction_New(&each, self.ptr()));
    }
    return by_name;
  }

  template <auto kCall, Py_ssize_t kArguments>
  static PyMethodDef method(const char* name) {
    PyObject* (*const call)(PyObject*, PyObject* const*, Py_ssize_t) =
        [](PyObject* self, PyObject* const* arguments, Py_ssize_t count) -> PyObject* {
      if (count != kArguments)
        return PyErr_Format(PyExc_TypeError, "Give %zd arguments.", kArguments);
      try {
        return (static_cast<RowCalls*>(PyCapsule_GetPointer(self, nullptr))->*kCall)(arguments);
      } catch (const std::bad_alloc&) {
        return PyErr_NoMemory();
      } catch (const std::exception& error) {
        return PyErr_Format(PyExc_ValueError, "%s", error.what());
      }
    };
    return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call)), METH_FASTCALL,
            nullptr};
  }

  template <bool kDecides>
  PyObject* learn(PyObject* const* row_label_group) {
    const int label = reader.label(row_label_group[1]);
    const int group = reader.group(row_label_group[2]);
    if (label < 0 || group < 0 || !reader.read(row_label_group[0], row_label_group[2]))
      Py_RETURN_NONE;
    const std::unique_lock lock(shared.mutex);
    shared.kernel.take(reader.record(), static_cast<std::uint8_t>(group), label == 1, kDecides,
                       appraisal);
    Py_RETURN_TRUE;
  }

  PyObject* decide(PyObject* const* row_group) {
    const int group = reader.group(row_group[1]);
    if (group < 0 || !reader.read(row_group[0], row_group[1])) Py_RETURN_NONE;
    const std::unique_lock lock(shared.mutex);
    return PyLong_FromLong(
        shared.kernel.take(reader.record(), static_cast<std::uint8_t>(group), {}, true, appraisal));
  }

  PyObject* predict(PyObject* const* row_group) {
    const bool by_group = shared.kernel.options().bounds_by(stream::ControlBy::kGroup);
    const int group = by_group ? reader.group(row_group[1]) : 0;
    if (group < 0 || !reader.read(row_group[0])) Py_RETURN_NONE;
    const std::shared_lock lock(shared.mutex);
    return predicted[shared.kernel.predict(reader.record(), static_cast<std::uint8_t>(group),
                                           appraisal)]
        .inc_ref()
        .ptr();
  }

  PyObject* score(PyObject* const* row) {
    if (!reader.read(row[0])) Py_RETURN_NONE;
    const std::shared_lock lock(shared.mutex);
    return PyFloat_FromDouble(shared.kernel.probability(reader.record(), appraisal));
  }

  py::object owner;  // keeps `shared` alive
  Shared<Kernel>& shared;
  RowReader reader;
  std::array<py::object, 2> predicted;
  stream::Appraisal appraisal;  // guarded by the GIL, as the reader is
};

}  // namespace paritree::bindings
