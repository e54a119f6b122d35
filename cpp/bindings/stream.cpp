#include <pybind11/stl.h>

#include <functional>
#include <optional>
#include <string_view>

#include "stream/ensemble.hpp"
#include "stream/learner.hpp"
#include "stream/replay.hpp"
#include "stream/tree/criteria.hpp"
#include "stream_input.hpp"
#include "stream_rows.hpp"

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
  self.change([&](Kernel& kernel) { kernel.learn(rows, answers); });
}

template <typename Kernel>
void decide(Shared<Kernel>& self, std::size_t count, const py::tuple& arrays,
            const Vector<std::uint8_t>& groups, Vector<std::uint8_t> decisions) {
  const std::vector<Column> columns = view_columns(arrays, count);
  const Rows rows{count, columns, input(groups, count)};
  const Answers answers{output(decisions, count)};
  self.change([&](Kernel& kernel) { kernel.decide(rows, answers); });
}

template <typename Kernel>
void observe(Shared<Kernel>& self, std::size_t count, const py::tuple& arrays,
             const Vector<std::uint8_t>& groups, const Vector<std::uint8_t>& labels,
             const Vector<std::uint8_t>& decisions) {
  const std::vector<Column> columns = view_columns(arrays, count);
  const Rows rows{count, columns, input(groups, count), input(labels, count)};
  const std::uint8_t* const decided = input(decisions, count);
  self.change([&](Kernel& kernel) { kernel.observe(rows, decided); });
}

template <typename Kernel>
void replay_steps(Shared<Kernel>& self, std::size_t count, const py::tuple& arrays,
                  const Vector<std::uint8_t>& groups, const Vector<std::uint8_t>& labels,
                  Vector<std::uint8_t> decisions, Vector<std::int64_t> nodes, std::size_t delay,
                  bool selected_only, std::size_t start, std::size_t end) {
  if (!decisions) throw py::value_error("A replay needs room for its decisions.");
  const std::vector<Column> columns = view_columns(arrays, count);
  const Rows rows{count, columns, input(groups, count), input(labels, count)};
  const Answers answers{output(decisions, count), nullptr, output(nodes, count)};
  self.change(
      [&](Kernel& kernel) { replay(kernel, rows, {delay, selected_only}, start, end, answers); });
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

template <typename Kernel>
py::class_<Shared<Kernel>> bind_kernel(py::module_& module, const char* name) {
  using Self = Shared<Kernel>;
  // Outputs must not be converted, or the answers would go to a copy.
  const auto out = [](const char* argument) { return py::arg(argument).noconvert(); };
  return py::class_<Self>(module, name)
      .def("learn", &learn<Kernel>, py::arg("count"), py::arg("columns"), py::arg("groups"),
           py::arg("labels"), out("decisions"), out("nodes"))
      .def("decide", &decide<Kernel>, py::arg("count"), py::arg("columns"), py::arg("groups"),
           out("decisions"))
      .def("observe", &observe<Kernel>)
      .def("replay", &replay_steps<Kernel>, py::arg("count"), py::arg("columns"), py::arg("groups"),
           py::arg("labels"), out("decisions"), out("nodes"), py::arg("delay"),
           py::arg("selected_only"), py::arg("start"), py::arg("end"))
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
                     std::int64_t grace_period, double delta, double tie_threshold,
                     std::optional<std::array<double, 2>> rate) {
  return {static_cast<Criterion>(criterion),
          static_cast<LeafModel>(leaf),
          max_disparity,
          static_cast<ControlBy>(control),
          drift,
          horizon,
          memory_limit,
          grace_period,
          delta,
          tie_threshold,
          rate ? std::optional(Range{(*rate)[0], (*rate)[1]}) : std::nullopt};
}

// Information gain, fairness gain and the criterion's merit.
std::array<double, 3> gains(int criterion, const std::vector<std::vector<Lanes>>& counts) {
  Branches branches(counts.at(0).size());
  std::vector<Lanes> parent(counts[0].size());
  for (const auto& branch : counts) {
    if (branch.size() != parent.size()) throw py::value_error("The branches' groups differ.");
    branches.append(branch);
    for (std::size_t at = 0; at < parent.size(); ++at)
      (Pair(parent[at]) + branch[at]).store(parent[at]);
  }
  const Merit merit(static_cast<Criterion>(criterion), parent);
  return {merit.information_gain(branches), merit.fairness_gain(branches), merit(branches)};
}

void bind_records(py::module_& module) {
  py::class_<Outcomes>(module, "Outcomes")
      .def_readonly("decided", &Outcomes::decided)
      .def_readonly("scored", &Outcomes::scored);
  py::class_<Summary>(module, "Summary")
      .def_readonly("rows", &Summary::rows)
      .def_readonly("nodes", &Summary::nodes)
      .def_readonly("leaves", &Summary::leaves)
      .def_readonly("resting_leaves", &Summary::resting_leaves)
      .def_readonly("replacements", &Summary::replacements)
      .def_readonly("bytes", &Summary::bytes)
      .def_readonly("outcomes", &Summary::outcomes)
      .def_readonly("disparity", &Summary::disparity);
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
  module.attr("MAX_GROUPS") = kMaxGroups;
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
      .def("summary",
           [](Shared<Learner>& self) { return self.query(std::mem_fn(&Learner::summary)); })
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
