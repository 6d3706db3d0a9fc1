"""The mixing laws other than Beta, one to a file."""
