"""The solvers, and the one way through them."""
