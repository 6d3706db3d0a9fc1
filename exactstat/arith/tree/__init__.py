"""Value, and the tree of nodes behind it."""
