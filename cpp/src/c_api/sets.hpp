#pragma once

#include "core/problem.hpp"
#include "paritree/paritree.h"

namespace paritree::c_api {

// The sets that a split may test on a categorical column. The targets and rules are valid.
CategorySets read_sets(const paritree_category_sets& given, const CodedColumn& column,
                       const Targets& targets, const Rules& rules);

}  // namespace paritree::c_api
