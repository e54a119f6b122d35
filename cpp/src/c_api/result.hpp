#pragma once

#include "paritree/paritree.h"
#include "search/search.hpp"

namespace paritree::c_api {

// The outcome's figures, recounted on the weights and costs that the problem was made from. Throws
// Failure if it has no tree or a wrong one.
paritree_result conclude(const Problem& problem, const Targets& targets, const Rules& rules,
                         const Outcome& outcome);

}  // namespace paritree::c_api
