// The steps of a fit that have files of their own.
#pragma once

#include "paritree/paritree.h"
#include "search/search.hpp"

namespace paritree::c_api {

// Adds a policy to the rules, which borrow its buffers. The data's counts are already checked.
void add_policy(Rules& rules, const paritree_policy& policy, const paritree_data& data,
                int n_classes);

// Adds its sets of categories. They are chosen from the rows, which a Problem must have checked.
void add_sets(Rules& rules, const paritree_policy& policy, const Table& table,
              const Targets& targets);
CategorySets read_sets(const paritree_category_sets& given, const CodedColumn& column,
                       const Targets& targets, const Rules& rules);

// The outcome's figures, recounted on the weights and costs that the problem was made from. Throws
// Failure if it has no tree or a wrong one.
paritree_result conclude(const Problem& problem, const Targets& targets, const Rules& rules,
                         const Outcome& outcome);

}  // namespace paritree::c_api
