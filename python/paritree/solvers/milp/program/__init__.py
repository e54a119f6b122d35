"""The program itself: its variables, its rows, and the trees that its solutions stand for."""
