"""The asv suites. They need only the installed package, so asv can run them on any commit."""
