#include <pybind11/stl.h>

#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string_view>

#include "stream/ensemble.hpp"
#include "stream/learner.hpp"
#include "stream/tree/criteria.hpp"
#include "stream_input.hpp"

namespace paritree::bindings {
namespace {

using namespace paritree::stream;

template <typename T>
using Vector = std::optional<py::array_t<T, py::array::c_style>>;

template <typename T>
const T* input(const Vector<T>& array, std::size_t count) {
  if (array && static_cast<std::size_t>(array->size()) != count) {
    throw py::value_error("An array must have one value for each row.");
  }
  return array ? array->data() : nullptr;
}

template <typename T>
T* output(Vector<T>& array, std::size_t count) {
  return input(array, count) ? array->mutable_data() : nullptr;
}

// Batches run without the GIL, so another thread may call meanwhile. The lock is never held while
// waiting for the GIL.
template <typename Kernel>
struct Shared {
  explicit Shared(Kernel start) : kernel(std::move(start)) {}

  template <typename Query>
  auto query(Query ask) {
    const py::gil_scoped_release release;
    const std::shared_lock lock(mutex);
    return ask(std::as_const(kernel));
  }

  Kernel kernel;
  std::shared_mutex mutex;
};

template <typename Kernel>
std::unique_ptr<Shared<Kernel>> restore(const py::bytes& snapshot) {
  const std::string_view bytes = snapshot;
  return std::make_unique<Shared<Kernel>>(
      Kernel::restore({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()}));
}

template <typename Kernel>
py::bytes save(Shared<Kernel>& self) {
  const auto bytes = self.query([](const Kernel& kernel) { return kernel.save(); });
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <typename Kernel>
void learn(Shared<Kernel>& self, std::size_t count, const py::tuple& arrays,
           const Vector<std::uint8_t>& groups, const Vector<std::uint8_t>& labels,
           Vector<std::uint8_t> decisions, Vector<std::int64_t> nodes) {
  const std::vector<Column> columns = view_columns(arrays, count);
  const Rows rows{count, columns, input(groups, count), input(labels, count)};
  const Answers answers{output(decisions, count), nullptr, output(nodes, count)};
  const py::gil_scoped_release release;
  const std::unique_lock lock(self.mutex);
  self.kernel.learn(rows, answers);
}

template <typename Kernel>
void predict(Shared<Kernel>& self, std::size_t count, const py::tuple& arrays,
             const Vector<std::uint8_t>& groups, Vector<std::uint8_t> decisions,
             Vector<double> probabilities) {
  const std::vector<Column> columns = view_columns(arrays, count);
  const Rows rows{count, columns, input(groups, count), nullptr};
  const Answers answers{output(decisions, count), output(probabilities, count), nullptr};
  self.query([&](const Kernel& kernel) { kernel.predict(rows, answers); });
}

// Single rows. One takes less time than releasing the GIL would, or than pybind11's dispatch, so
// these are plain CPython functions. A row that the reader declines gives None.
template <typename Kernel>
class RowCalls {
 public:
  static py::tuple functions(const py::object& kernel, const RowReader& reader) {
    static PyMethodDef methods[] = {method<&RowCalls::learn, 3>("learn"),
                                    method<&RowCalls::decide, 2>("decide"),
                                    method<&RowCalls::score, 1>("score")};
    const py::capsule self(new RowCalls(kernel, reader),
                           [](void* calls) { delete static_cast<RowCalls*>(calls); });
    const auto bound = [&](PyMethodDef& each) {
      return py::reinterpret_steal<py::object>(PyCFunction_New(&each, self.ptr()));
    };
    return py::make_tuple(bound(methods[0]), bound(methods[1]), bound(methods[2]));
  }

 private:
  RowCalls(const py::object& kernel, const RowReader& reader)
      : owner_(kernel), shared_(kernel.cast<Shared<Kernel>&>()), reader_(reader) {}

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

  PyObject* learn(PyObject* const* row_label_group) {
    const int label = reader_.label(row_label_group[1]);
    const int group = reader_.group(row_label_group[2]);
    if (label < 0 || group < 0 || !reader_.read(row_label_group[0], true, buffer_)) Py_RETURN_NONE;
    const std::uint8_t bits[] = {group == 1, label == 1};
    const std::unique_lock lock(shared_.mutex);
    shared_.kernel.learn({1, buffer_.columns, &bits[0], &bits[1]});
    Py_RETURN_TRUE;
  }

  PyObject* decide(PyObject* const* row_group) {
    const Options& options = shared_.kernel.options();
    const bool by_group = options.max_disparity && options.control == ControlBy::kGroup;
    const int group = by_group ? reader_.group(row_group[1]) : 0;
    if (group < 0 || !reader_.read(row_group[0], false, buffer_)) Py_RETURN_NONE;
    std::uint8_t decision = 0;
    predict(group == 1, {&decision, nullptr, nullptr});
    return PyLong_FromLong(decision);
  }

  PyObject* score(PyObject* const* row) {
    if (!reader_.read(row[0], false, buffer_)) Py_RETURN_NONE;
    double probability = 0;
    predict(0, {nullptr, &probability, nullptr});
    return PyFloat_FromDouble(probability);
  }

  void predict(std::uint8_t group, const Answers& answers) {
    const std::shared_lock lock(shared_.mutex);
    shared_.kernel.predict({1, buffer_.columns, &group, nullptr}, answers);
  }

  py::object owner_;  // keeps `shared_` alive
  Shared<Kernel>& shared_;
  RowReader reader_;
  RowReader::Buffer buffer_;  // guarded by the GIL
};

template <typename Kernel>
py::class_<Shared<Kernel>> bind_kernel(py::module_& module, const char* name) {
  using Self = Shared<Kernel>;
  // Outputs must not be converted, or the answers would go to a copy.
  const auto out = [](const char* argument) { return py::arg(argument).noconvert(); };
  return py::class_<Self>(module, name)
      .def("learn", &learn<Kernel>, py::arg("count"), py::arg("columns"), py::arg("groups"),
           py::arg("labels"), out("decisions"), out("nodes"))
      .def("predict", &predict<Kernel>, py::arg("count"), py::arg("columns"), py::arg("groups"),
           out("decisions"), out("probabilities"))
      .def("row_functions", &RowCalls<Kernel>::functions)
      .def("columns", [](Self& self) { return self.query([](auto& k) { return k.columns(); }); })
      .def("save", &save<Kernel>)
      .def_static("restore", &restore<Kernel>)
      .def(py::pickle(&save<Kernel>, &restore<Kernel>));
}

Options make_options(int criterion, int leaf, std::optional<double> max_disparity, int control,
                     bool drift, std::int64_t horizon, double memory_limit,
                     std::int64_t grace_period, double delta, double tie_threshold) {
  return {static_cast<Criterion>(criterion),
          static_cast<LeafModel>(leaf),
          max_disparity,
          static_cast<ControlBy>(control),
          drift,
          horizon,
          memory_limit,
          grace_period,
          delta,
          tie_threshold};
}

// Information gain, fairness gain and the criterion's merit.
std::array<double, 3> gains(int criterion, const std::vector<std::array<double, 4>>& counts) {
  std::vector<Cells> branches;
  Cells parent;
  for (const auto& branch : counts) parent = parent + branches.emplace_back(Cells{branch});
  const Merit merit(static_cast<Criterion>(criterion), parent);
  return {merit.information_gain(branches), merit.fairness_gain(branches), merit(branches)};
}

void bind_records(py::module_& module) {
  py::class_<Summary>(module, "Summary")
      .def_readonly("rows", &Summary::rows)
      .def_readonly("nodes", &Summary::nodes)
      .def_readonly("leaves", &Summary::leaves)
      .def_readonly("resting_leaves", &Summary::resting_leaves)
      .def_readonly("replacements", &Summary::replacements)
      .def_readonly("bytes", &Summary::bytes)
      .def_readonly("outcomes", &Summary::outcomes)
      .def_readonly("gap", &Summary::gap);
  py::class_<NodeView>(module, "NodeView")
      .def_readonly("parent", &NodeView::parent)
      .def_readonly("column", &NodeView::column)
      .def_readonly("categorical", &NodeView::categorical)
      .def_readonly("threshold", &NodeView::threshold)
      .def_readonly("code", &NodeView::code)
      .def_readonly("fallback", &NodeView::fallback)
      .def_readonly("counts", &NodeView::counts);
}

using Description = std::pair<Summary, std::vector<NodeView>>;

Description describe(const Learner& tree) { return {tree.summary(), tree.nodes()}; }

void bind(py::module_& module) {
  module.attr("MAX_CATEGORIES") = kMaxCategories;
  module.attr("MAX_MAGNITUDE") = kMaxMagnitude;
  module.def("gains", &gains);
  module.def("hoeffding_bound", &hoeffding_bound);
  module.def("order_of_appearance", &order_of_appearance);
  module.def("recode", &recode);
  bind_records(module);
  py::class_<Options>(module, "Options").def(py::init(&make_options));
  py::class_<RowReader>(module, "RowReader")
      .def(
          py::init<py::dict, const std::vector<int>&, std::vector<py::dict>, py::dict, py::dict>());
  bind_kernel<Learner>(module, "Learner")
      .def(py::init([](const Options& options) { return new Shared(Learner(options)); }))
      .def("describe", [](Shared<Learner>& self) { return std::vector{self.query(describe)}; });
  bind_kernel<Ensemble>(module, "Ensemble")
      .def(py::init([](const Options& options, std::int64_t window, std::int64_t trees) {
        return new Shared(Ensemble(options, window, trees));
      }))
      .def("describe", [](Shared<Ensemble>& self) {
        return self.query([](const Ensemble& ensemble) {
          std::vector<Description> trees;
          for (const Learner& tree : ensemble.trees()) trees.push_back(describe(tree));
          return trees;
        });
      });
}

}  // namespace
}  // namespace paritree::bindings

PYBIND11_MODULE(_stream, module) { paritree::bindings::bind(module); }
