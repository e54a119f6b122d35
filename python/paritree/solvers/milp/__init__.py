"""The integer program: its rows, their assembly, and HiGHS in a child process."""
