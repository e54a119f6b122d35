"""HiGHS, in a process of its own."""
