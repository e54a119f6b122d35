// The batch engine's Python face. python/paritree/_core.pyi documents it.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <exception>
#include <string>

#include "core/polish.hpp"
#include "core_rules.hpp"
#include "search/proof/session.hpp"
#include "simd/kernels.hpp"

namespace py = pybind11;
using namespace py::literals;
using namespace paritree;
using namespace paritree::bindings;

namespace {

template <class Run>
auto without_gil(Run run) {
  py::gil_scoped_release release;
  return run();
}

std::shared_ptr<Table> make_table(const py::sequence& columns, std::size_t n_rows) {
  const Columns borrowed(columns, n_rows);
  return without_gil([&] { return std::make_shared<Table>(borrowed.views, n_rows); });
}

Problem make_problem(std::shared_ptr<Table> table, const Array<std::int32_t>& labels, int n_classes,
                     const py::kwargs& options) {
  const BorrowedRules borrowed(labels, n_classes, options);
  return without_gil([&] { return Problem(table, borrowed.targets, borrowed.rules); });
}

// Runs `solve` with Ctrl-C and `progress` wired in. Ctrl-C only stops it; any other exception
// from Python stops it and is raised afterwards.
template <class Solve>
auto run_watched(SearchOptions options, const py::object& progress, Solve solve) {
  std::exception_ptr failure;
  const auto ask_python = [&](auto question) {
    py::gil_scoped_acquire acquire;
    try {
      return question();
    } catch (py::error_already_set& error) {
      if (!error.matches(PyExc_KeyboardInterrupt)) failure = std::current_exception();
      return true;
    }
  };
  options.cancelled = [&] {
    return ask_python([] {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      return false;
    });
  };
  if (!progress.is_none()) {
    options.progress = [&](const Outcome& outcome) {
      return ask_python([&] { return static_cast<bool>(py::bool_(progress(Outcome(outcome)))); });
    };
  }
  auto result = without_gil([&] { return solve(options); });
  if (failure) std::rethrow_exception(failure);
  return result;
}

SearchOptions read_options(std::optional<int> max_depth, const py::kwargs& given) {
  Keywords keywords(given);
  SearchOptions options;
  options.max_depth = max_depth;
  keywords.read("time_limit", options.time_limit);
  keywords.read("work_limit", options.work_limit);
  keywords.read("memory_limit", options.memory_limit);
  keywords.read("threads", options.threads);
  keywords.read("multipliers", options.multipliers);
  keywords.read("known_lower_bound", options.known_lower_bound);
  keywords.read("cutoff", options.cutoff);
  keywords.read("columns", options.columns);
  if (const py::object starts = keywords.take("starts"); !starts.is_none()) {
    for (const py::handle start : starts) options.starts.push_back(to_tree(start.cast<py::dict>()));
  }
  std::optional<std::string> kernels;
  keywords.read("kernels", kernels);
  for (const simd::KernelTable& table : simd::available_kernels()) {
    if (table.name == kernels) options.kernels = table;
  }
  if (kernels && !options.kernels) throw py::value_error("This processor lacks those kernels.");
  keywords.finish();
  return options;
}

template <auto kSolve>
auto run(const Problem& problem, std::optional<int> max_depth, const py::object& progress,
         const py::kwargs& given) {
  return run_watched(read_options(max_depth, given), progress,
                     [&](auto& watched) { return kSolve(problem, watched); });
}

std::unique_ptr<Session> make_session(const Problem& problem, std::optional<int> max_depth,
                                      const py::kwargs& given) {
  return std::make_unique<Session>(problem, read_options(max_depth, given));
}

Outcome resume_session(Session& session, std::optional<std::pair<int, int>> splits,
                       std::optional<double> time_limit, const py::object& progress) {
  SearchOptions turn;
  turn.time_limit = time_limit;
  if (splits) turn.splits = {splits->first, splits->second};
  return run_watched(turn, progress, [&](auto& watched) { return session.resume(watched); });
}

template <class Source>
Array<std::int32_t> find_leaves(const py::dict& nodes, const Source& source, std::size_t n_rows) {
  const Tree tree = to_tree(nodes);
  Array<std::int32_t> leaves(static_cast<py::ssize_t>(n_rows));
  const std::span<std::int32_t> out(leaves.mutable_data(), n_rows);
  without_gil([&] { paritree::apply(tree, source, out); });
  return leaves;
}

template <class Value>
Array<std::int32_t> apply_typed_matrix(const py::dict& nodes, py::array matrix) {
  constexpr auto kSize = static_cast<py::ssize_t>(sizeof(Value));
  if (!matrix.attr("flags").attr("aligned").cast<bool>()) matrix = matrix.attr("copy")();
  const MatrixView<Value> view{static_cast<const Value*>(matrix.data()),
                               static_cast<std::size_t>(matrix.shape(1)), matrix.strides(0) / kSize,
                               matrix.strides(1) / kSize};
  return find_leaves(nodes, view, matrix.shape(0));
}

Array<std::int32_t> apply_matrix(const py::dict& nodes, const py::array& matrix) {
  if (matrix.ndim() != 2) throw py::value_error("The matrix must have two dimensions.");
  if (py::isinstance<py::array_t<float>>(matrix)) return apply_typed_matrix<float>(nodes, matrix);
  return apply_typed_matrix<double>(nodes, py::array_t<double>(matrix));
}

void bind_problem(py::module_& module) {
  py::class_<Table, std::shared_ptr<Table>>(module, "Table")
      .def(py::init(&make_table), "columns"_a, "n_rows"_a)
      .def_property_readonly("n_rows", &Table::n_rows)
      .def_property_readonly("n_columns", &Table::n_columns)
      .def("values", [](const Table& t, std::size_t j) { return to_array(t.column(j).values); })
      .def("ranks", [](const Table& t, std::size_t j) { return to_array(t.column(j).ranks); });

  py::class_<Constraint>(module, "Constraint")
      .def_readonly("cells", &Constraint::cells)
      .def_readonly("coefficients", &Constraint::coefficients)
      .def_property_readonly("upper", [](const Constraint& c) { return to_int(c.upper); });

  py::class_<Problem>(module, "Problem")
      .def(py::init(&make_problem), "table"_a, "labels"_a, "n_classes"_a)
      .def_property_readonly("table",
                             [](const Problem& p) { return std::make_shared<Table>(p.table()); })
      .def_property_readonly("weights", [](const Problem& p) { return to_array(p.weights()); })
      .def_property_readonly("split_cost", &Problem::split_cost)
      .def_property_readonly("cost_unit", [](const Problem& p) { return p.objective().unit; })
      .def_property_readonly("cost_offset", [](const Problem& p) { return p.objective().offset; })
      .def_property_readonly("split_cell", [](const Problem& p) { return p.cells().split_cell; })
      .def_property_readonly(
          "cell_costs",
          [](const Problem& p) { return to_array(p.cells().costs).reshape({-1, p.n_classes()}); })
      .def_property_readonly(
          "partitions",
          [](const Problem& p) {
            py::list partitions;
            for (const Partition& one : p.cells().partitions)
              partitions.append(py::make_tuple(to_array(one.cells), to_array(one.amounts)));
            return partitions;
          })
      .def_property_readonly("constraints", &Problem::constraints);
}

void bind_search(py::module_& module) {
  py::class_<Outcome>(module, "Outcome")
      .def_property_readonly("status", [](const Outcome& o) { return status_name(o.status); })
      .def_property_readonly("nodes",
                             [](const Outcome& o) {
                               return o.tree.empty() ? py::object(py::none()) : to_nodes(o.tree);
                             })
      .def_property_readonly("objective",
                             [](const Outcome& o) {
                               return o.tree.empty() ? std::nullopt : std::optional(o.objective);
                             })
      .def_readonly("lower_bound", &Outcome::lower_bound)
      .def_readonly("seconds", &Outcome::seconds)
      .def_readonly("multipliers", &Outcome::multipliers)
      .def_readonly("tie_key", &Outcome::tie_key)
      .def_readonly("work", &Outcome::work)
      .def_readonly("kernels", &Outcome::kernels)
      .def_property_readonly("efforts",
                             [](const Outcome& o) {
                               py::list efforts;
                               for (const Effort& e : o.efforts)
                                 efforts.append(py::make_tuple(e.name, e.turns, e.work, e.gains));
                               return efforts;
                             })
      .def_readonly("subproblems", &Outcome::subproblems)
      .def_readonly("prices_tried", &Outcome::relaxations);

  py::class_<Session>(module, "Session")
      .def(py::init(&make_session), py::keep_alive<1, 2>(), "problem"_a, "max_depth"_a)
      .def("search", &resume_session, py::kw_only(), "splits"_a = py::none(),
           "time_limit"_a = py::none(), "progress"_a = py::none())
      .def_property_readonly("is_divisible", &Session::is_divisible)
      .def_property_readonly("max_depth", &Session::max_depth)
      .def("split_work", [](Session& s) { return to_array(s.split_work()); })
      .def("bounds", [](Session& s) { return to_array(s.bounds()); })
      .def("offer", [](Session& s, const py::dict& nodes) { s.offer(to_tree(nodes)); })
      .def("raise_bounds",
           [](Session& s, int first, const Array<Cost>& bounds) {
             s.raise_bounds(first, as_span(bounds));
           })
      .def("give_up_from", &Session::give_up_from);

  module.def("search", &run<search>, "problem"_a, "max_depth"_a, "progress"_a = py::none());
  module.def("frontier", &run<frontier>, "problem"_a, "max_depth"_a, "progress"_a = py::none());
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  module.attr("MAX_DEPTH") = kMaxDepth;
  module.attr("MAX_CLASSES") = kMaxClasses;
  module.attr("MAX_GROUPS") = kMaxGroups;
  module.attr("NO_COST") = kNoCost;
  bind_problem(module);
  bind_search(module);

  module.def("polish", [](const Problem& problem, const py::dict& nodes) {
    const Tree tree = to_tree(nodes);
    return to_nodes(without_gil([&] { return polish(problem, tree); }));
  });
  module.def("apply_columns",
             [](const py::dict& nodes, const py::sequence& columns, std::size_t n_rows) {
               const Columns borrowed(columns, n_rows);
               return find_leaves(nodes, std::span<const ColumnView>(borrowed.views), n_rows);
             });
  module.def("apply_matrix", &apply_matrix);
  module.def("nearest_fraction", [](double value) {
    const Fraction fraction = nearest_fraction(value);
    return std::pair(fraction.numerator.to_int64(), fraction.denominator.to_int64());
  });
  module.def("kernel_names", [] {
    std::vector<std::string> names;
    for (const simd::KernelTable& table : simd::available_kernels()) names.emplace_back(table.name);
    return names;
  });
}
