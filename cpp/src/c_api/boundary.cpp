#include "c_api/boundary.hpp"

#include <cstdio>
#include <new>

namespace paritree::c_api {
namespace {

// A fixed buffer, so that reporting a lack of memory needs none.
thread_local char last_error[512] = "";

paritree_code report(paritree_code code, const char* message) noexcept {
  std::snprintf(last_error, sizeof last_error, "%s", message);
  return code;
}

}  // namespace

paritree_code report_exception() noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    return report(failure.code, failure.what());
  } catch (const std::invalid_argument& error) {
    return report(PARITREE_INVALID_ARGUMENT, error.what());
  } catch (const std::bad_alloc&) {
    return report(PARITREE_OUT_OF_MEMORY, "Out of memory. Lower memory_limit, or use fewer rows.");
  } catch (const std::exception& error) {
    return report(PARITREE_INTERNAL_ERROR, error.what());
  } catch (...) {
    return report(PARITREE_INTERNAL_ERROR, "An exception of an unknown type was thrown.");
  }
}

std::optional<double> unless_none(double value) {
  return value == PARITREE_NONE ? std::nullopt : std::optional(value);
}

void check_count(std::size_t count, const std::string& name) {
  if (count < INT32_MAX) return;
  throw std::invalid_argument(name + " is " + std::to_string(count) +
                              ", but the limit is 2^31 - 2.");
}

std::span<const paritree_column> columns_of(const paritree_data* data) {
  check_count(read(data, "data").n_rows, "n_rows");
  check_count(data->n_columns, "n_columns");
  require(data->n_columns > 0, "The data has no columns.");
  return {&required(data->columns, "columns"), data->n_columns};
}

}  // namespace paritree::c_api

const char* paritree_version(void) { return PARITREE_VERSION; }

const char* paritree_last_error(void) { return paritree::c_api::last_error; }
