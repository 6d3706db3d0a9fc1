"""The entries of the catalogue, by subject, and the plain routes that check them."""
