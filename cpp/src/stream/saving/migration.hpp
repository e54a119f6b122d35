#pragma once

#include "stream/control/controller.hpp"
#include "stream/tree/tree.hpp"

namespace paritree::stream {

// Version 1 saved only each group's counts, and worked its price out from them. This starts the
// prices at that one, and the group model at what the leaves know, so that the bound stays in
// force.
void start_from_version_1(Controller& controller, const Tree& tree);

}  // namespace paritree::stream
