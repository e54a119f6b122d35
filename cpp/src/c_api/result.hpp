#pragma once

#include "paritree/paritree.h"
#include "search/search.hpp"

namespace paritree::c_api {

// The outcome's figures, recounted on the rows. Throws Failure if it has no tree or a wrong one.
paritree_result conclude(const Problem& problem, const Outcome& outcome);

}  // namespace paritree::c_api
