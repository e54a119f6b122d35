"""Where the pickles of version 0.1.0 look for `Node`."""

from paritree.tree import Node as Node
