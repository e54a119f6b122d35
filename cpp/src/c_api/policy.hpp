#pragma once

#include "core/rules.hpp"
#include "paritree/paritree.h"

namespace paritree::c_api {

// Adds a policy to the rules, which borrow its buffers. The data's counts are already checked.
void add_policy(Rules& rules, const paritree_policy& policy, const paritree_data& data,
                int n_classes);

}  // namespace paritree::c_api
