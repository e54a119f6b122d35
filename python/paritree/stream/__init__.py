"""The fair Hoeffding tree: a user's rows and labels on one side, the native kernel on the other."""
