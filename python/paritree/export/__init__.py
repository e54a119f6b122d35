"""A fitted tree in the forms that other tools read."""
