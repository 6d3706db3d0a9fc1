"""The base of every distribution, the families, the mixing laws, and comparisons of Beta laws."""
