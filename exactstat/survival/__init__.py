"""The restricted Dirichlet process, and the ordered survival curves that it estimates."""
