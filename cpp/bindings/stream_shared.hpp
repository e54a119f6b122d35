#pragma once

#include <pybind11/pybind11.h>

#include <mutex>
#include <shared_mutex>
#include <utility>

namespace paritree::bindings {

// Batches run without the GIL, so another thread may call meanwhile. The lock is never held while
// waiting for the GIL.
template <typename Kernel>
struct Shared {
  explicit Shared(Kernel start) : kernel(std::move(start)) {}

  template <typename Query>
  auto query(Query ask) {
    const pybind11::gil_scoped_release release;
    const std::shared_lock lock(mutex);
    return ask(std::as_const(kernel));
  }

  template <typename Change>
  void change(Change make) {
    const pybind11::gil_scoped_release release;
    const std::unique_lock lock(mutex);
    make(kernel);
  }

  Kernel kernel;
  std::shared_mutex mutex;
};

}  // namespace paritree::bindings
