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

// Rows with room for their answers. It keeps the arrays alive, and converts none of them, since
// the answers would go to a copy.
struct Batch {
  Batch(std::size_t count, const py::tuple& arrays, const py::kwargs& vectors)
      : arrays(arrays),
        vectors(vectors),
        columns(view_columns(arrays, count)),
        rows{count, columns},
        answers{vector<std::uint8_t>("decisions"), vector<double>("probabilities"),
                vector<std::int64_t>("nodes")} {
    rows.groups = vector<std::uint8_t>("groups");
    rows.labels = vector<std::uint8_t>("labels");
  }
  Batch(const Batch&) = delete;

  template <typename T>
  T* vector(const char* name) const {
    using Vector = py::array_t<T, py::array::c_style>;
    const py::object given = vectors.attr("get")(name);
    if (given.is_none()) return nullptr;
    if (!py::isinstance<Vector>(given) || py::len(given) != rows.count)
      throw py::value_error("An array must have one value of its type for each row.");
    return given.cast<Vector>().mutable_data();
  }

  py::object arrays, vectors;
  std::vector<Column> columns;
  Rows rows;
  Answers answers;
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
py::class_<Shared<Kernel>> bind_kernel(py::module_& module, const char* name) {
  using Self = Shared<Kernel>;
  const auto changing = [](auto use) {
    return [use](Self& self, const Batch& batch) {
      self.change([&](Kernel& kernel) { use(kernel, batch.rows, batch.answers); });
    };
  };
  const auto predict = [](Self& self, const Batch& batch) {
    self.query([&](const Kernel& kernel) { kernel.predict(batch.rows, batch.answers); });
  };
  const auto replay_steps = [](Self& self, const Batch& batch, std::size_t delay,
                               bool selected_only, std::size_t start, std::size_t end) {
    if (!batch.answers.decisions) throw py::value_error("A replay needs room for its decisions.");
    self.change([&](Kernel& kernel) {
      replay(kernel, batch.rows, {delay, selected_only}, start, end, batch.answers);
    });
  };
  return py::class_<Self>(module, name)
      .def("learn", changing([](auto& k, auto& rows, auto& out) { k.learn(rows, out); }))
      .def("decide", changing([](auto& k, auto& rows, auto& out) { k.decide(rows, out); }))
      .def("observe",
           changing([](auto& k, auto& rows, auto& in) { k.observe(rows, in.decisions); }))
      .def("replay", replay_steps)
      .def("predict", predict)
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
  py::class_<Batch>(module, "Batch").def(py::init<std::size_t, py::tuple, py::kwargs>());
  py::class_<Options>(module, "Options").def(py::init(&make_options));
  py::class_<RowReader>(module, "RowReader")
      .def(py::init<py::dict, const std::vector<int>&, std::vector<py::dict>, py::dict, py::dict,
                    bool>());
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
