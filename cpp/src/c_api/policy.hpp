#pragma once

#include "core/problem.hpp"
#include "paritree/paritree.h"

namespace paritree::c_api {

// Adds a policy to the rules, which borrow its buffers. The data's counts are already checked.
void add_policy(Rules& rules, const paritree_policy& policy, const paritree_data& data,
                int n_classes);

// Adds its sets of categories. They are chosen from the rows, which a Problem must have checked.
void add_sets(Rules& rules, const paritree_policy& policy, const Table& table,
              const Targets& targets);

}  // namespace paritree::c_api
