"""The standard families, one to a file."""
