"""What is to be solved: the rows, their groups, and the rules that a tree must meet."""
