"""The integer program, and the ways in which the search and HiGHS solve it together."""
