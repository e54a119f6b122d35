#pragma once

#include "search/candidate.hpp"
#include "search/limits.hpp"

namespace paritree {

// Changes one node at a time, each to its best split with the rest of the tree held fixed, until
// that no longer lowers `objective + penalty * total excess`. No leaf becomes too small.
Candidate descend(const Dataset& dataset, const Limits& limits, Candidate start, int depth,
                  double penalty, Worker& worker);

}  // namespace paritree
