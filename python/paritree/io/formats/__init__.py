"""Each format as numbered rows of text, with what it declares noted in the `Origin`."""
