"""One module for each command but `stream`, which has a package of its own."""
