// The kernels work in the narrowest integers that hold a node's sums.
#pragma once

#include <cstdint>

#include "search/dp/relaxed_cost.hpp"
#include "search/runtime/buffer.hpp"
#include "search/runtime/control.hpp"

namespace paritree {

// Uninitialised lanes that start on a cache line.
template <class Lane>
class Lanes {
 public:
  Lanes(Control& control, std::size_t size)
      : memory_(control, size * sizeof(Lane)), storage_(size + 64 / sizeof(Lane)) {
    const auto address = reinterpret_cast<std::uintptr_t>(storage_.data());
    data_ = storage_.data() + (64 - address % 64) % 64 / sizeof(Lane);
  }
  Lanes(const Lanes&) = delete;
  Lane* data() const { return data_; }

 private:
  Reservation memory_;
  Buffer<Lane> storage_;
  Lane* data_;
};

// Calls `use` with a value of the narrowest lane type that holds `mass`.
template <class Use>
auto with_lane_for(RelaxedCost mass, Use use) {
  if (mass.units() <= INT16_MAX) return use(std::int16_t{});
  if (mass.units() <= INT32_MAX) return use(std::int32_t{});
  return use(std::int64_t{});
}

}  // namespace paritree
