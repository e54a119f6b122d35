/* So that <paritree.h> and <paritree/paritree.h> both work. */
#include "paritree/paritree.h"
