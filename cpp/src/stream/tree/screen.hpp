#pragma once

#include <cstdint>
#include <vector>

#include "stream/tree/observers.hpp"

// Quick tests that no split on a feature has an information gain above `gain`. Most attempts to
// split fail, and these tell so without a logarithm or an error function. They rest on Jensen's
// inequality, by which the gain in nats is at most chi-squared over the rows.
namespace paritree::stream {

// A split whose counts are estimates, from the middle of some Gaussian, need only be below
// `gain / scale`.
bool numeric_gain_is_below(double gain, double scale, const Observers& observers,
                           std::uint32_t feature);
bool categorical_gain_is_below(double gain, const Observers& observers,
                               const std::vector<std::int32_t>& slots);

}  // namespace paritree::stream
