#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace paritree {

// A borrowed column. Exactly one of the pointers is set.
struct ColumnView {
  const double* numbers = nullptr;           // NaN is missing
  const std::int32_t* categories = nullptr;  // negative only in prediction: an unseen category
};

struct CodedColumn {
  bool categorical = false;
  std::vector<double> values;       // distinct and ascending, without NaN
  std::vector<std::int32_t> ranks;  // each row's index into `values`, or missing_rank()

  std::int32_t missing_rank() const { return static_cast<std::int32_t>(values.size()); }
};

// The training columns, coded by rank. It owns its data and never changes.
class Table {
 public:
  // Throws std::invalid_argument for an empty table, an infinite value or a negative code.
  Table(std::span<const ColumnView> columns, std::size_t n_rows);

  // `column` has one rank for each row.
  void replace(std::size_t index, CodedColumn column) { columns_.at(index) = std::move(column); }

  std::size_t n_rows() const { return n_rows_; }
  std::size_t n_columns() const { return columns_.size(); }
  const CodedColumn& column(std::size_t index) const { return columns_.at(index); }

 private:
  std::size_t n_rows_;
  std::vector<CodedColumn> columns_;
};

}  // namespace paritree
